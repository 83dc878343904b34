// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/weir.hpp>

#include <spdlog/fmt/fmt.h>

namespace campaign {

/// Adds the stages of the job `join`. A value of its inputs is `ITEM ID PADDING`, and join_model.py has the same
/// durations. Each handler calls `work`, and gives its verdict.
inline void add_windowed_join(const weir::region& graph, bool rekeys_both, weir::verdict (*work)()) {
  using namespace std::chrono_literals;
  using text_record = weir::record<std::string, std::string>;
  static constexpr auto id_of = [](const std::string& value) { return std::stoll(value.substr(value.find(' '))); };
  const auto item_of = [](const text_record& next) { return next.value.value().substr(0, next.value->find(' ')); };
  const auto read = [&](const std::string& topic, std::chrono::milliseconds max_delay) {
    return graph.stream_of<std::string, std::string>(topic, {.max_delay = max_delay})
        .transform({.name = topic + "-work", .workers = 2}, [work](const text_record& next, auto& out) {
          out.emit(next.key, next.value);
          return work();
        });
  };

  // The last input by name leads a task. So a rekey topic does, and the other input follows it.
  const auto views = read("views", 400ms).rekey("views-by-item", item_of);
  const auto clicks = read("clicks", 200ms);
  const auto pairs =
      views.left_join({.name = "pairs", .workers = 2}, rekeys_both ? clicks.rekey("clicks-by-item", item_of) : clicks,
                      weir::within(300ms, 500ms).grace(100ms), [](const std::string& view, const std::string* click) {
                        return fmt::format("{} {}", id_of(view), click ? id_of(*click) : 0);
                      });
  pairs.to_topic("pairs");
  pairs.late().merge(pairs.other_late()).to_topic("late");

  // Any loss, repeat or swap of a window's pairs changes its digest.
  pairs
      .per_window<std::int64_t>({"digests"}, weir::hopping(3s, 2s),
                                [work](const text_record& next, std::int64_t& digest) {
                                  const auto& pair = next.value.value();
                                  digest = ((digest * 31 + std::stoll(pair)) * 31 + id_of(pair)) % 1'000'000'007;
                                  return work();
                                })
      .results()
      .map([](const auto& window) { return std::to_string(window.value.value()); })
      .to_topic("windows");
}

} // namespace campaign
