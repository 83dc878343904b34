// SPDX-License-Identifier: Apache-2.0
// A `timed_rig` for records of text, and the stages that its tests share, so that each template is compiled once.
//
// A list of records is written as `a=x@5, b=null@7/1`: the key, the value, the time in milliseconds, and perhaps the
// partition.
#pragma once

#include "support/checks.hpp"

#include <weir/testing/timed_rig.hpp>

namespace weir::test {

using text = std::string;
using text_record = record<text, text>;
using text_stream = timed_stream<text, text>;
using text_output = timed_output<text, text>;
using text_windows = window_stream<text, text, text>;
using text_table = table<text, text>;
using testing::timed_rig_options;

constexpr timestamp time_at(std::int64_t milliseconds) {
  return timestamp{std::chrono::milliseconds{milliseconds}};
}

inline constexpr auto wall_start = time_at(10'000'000);

enum class dead_letters : std::uint8_t { to_topic, nowhere };

/// Its wall clock begins at `wall_start`, and its dead letters go to the topic `dead`.
class text_rig : public testing::timed_rig {
public:
  explicit text_rig(const region& graph, timed_rig_options options = {}, dead_letters letters = dead_letters::to_topic);

  void add(const text& topic, std::string_view records);
  /// Adds records, and settles.
  void put(const text& topic, std::string_view records);
  void move_to(std::int64_t watermark) { advance_watermark(time_at(watermark)); }

  /// The records of a topic that no earlier call has given.
  text news(const text& topic = "out");
  /// The same in the order of their keys, for the output of several tasks.
  text news_by_key(const text& topic = "out");
  /// The dead letters, without times.
  [[nodiscard]] text letters() const;
  /// The headers of a dead letter, as `name=value;`.
  [[nodiscard]] text letter_headers(std::size_t index) const;
  /// The states of a stage that keeps text, without times.
  [[nodiscard]] text texts_of(const text& stage) const;
  /// The watermark of the first task.
  [[nodiscard]] std::int64_t watermark() const;

private:
  std::vector<text_record> take_news(const text& topic);

  std::map<text, std::ptrdiff_t> given_;
};

/// Runs a test without a seed, and then with a few. Killed members forget their counters, so it cannot check those.
void with_seeds(const region& graph, timed_rig_options options, const std::function<void(text_rig&)>& test,
                std::uint64_t seeds = 2);

/// Gives the message of the exception, or says that there was none.
text error_of(const std::function<void()>& action);
text refusal_of(const region& graph, const timed_rig_options& options = {},
                dead_letters letters = dead_letters::to_topic);

text_stream texts(const region& graph, const text& topic = "in", const stream_options<text, text>& options = {});

/// Appends a record's value to a window's state. It then rejects the value `reject`, and throws at `throw`.
verdict append_value(const text_record& next, text& state);
text_windows collect(const text_stream& input, const time_windows& windows, const stage<text>& about = {"windows"});
text_windows collect(const text_stream& input, const session_windows& windows, const stage<text>& about = {"windows"});
text_stream without_windows(const timed_stream<windowed<text>, text>& input);

/// Writes the three streams of a window to the topics `out`, `updates` and `late`.
region windows_to_topics(const auto& sizes) {
  const region graph;
  const text_windows windows = collect(texts(graph), sizes);
  windows.results().to_topic("out");
  windows.updates().to_topic("updates");
  windows.late().to_topic("late");
  return graph;
}

/// These give `left+right`, or `left+none`.
text pair_up(const text& left, const text& right);
text pair_or_none(const text& left, const text* right);

std::optional<text> own_key(const text_record& next);
std::optional<text> value_as_key(const text_record& next);

/// Does what each word of the value says: `set:T`, `cancel:T`, `wall:T` and `unwall:T` for timers, whose wall times
/// count from `wall_start`; `show` and `show:T` to emit the state; `clock` to emit the watermark; `forget`, `reject`
/// and `throw`. It appends any other word to the state.
verdict obey_words(const text_record& next, text& state, text_output& out);
/// Emits `timer(STATE)` or `wall(STATE)`. It then rejects if the state is `?`, and throws if it is `!`.
verdict report_timer(const timer<text>& due, text& state, text_output& out);
text_stream obey(const text_stream& input, const stage<text>& about = {"words"});

} // namespace weir::test
