// SPDX-License-Identifier: Apache-2.0
/// \file
/// The queries of expected.cpp on Weir. No event is late, so none is dropped; the checksum would show it.

#include "queries.hpp"

#include "events.hpp"

#include <weir/config/values.hpp>
#include <weir/weir.hpp>

namespace weir::bench::nexmark {

/// What a person has done in a window of q8. The name is empty unless the person has joined in it.
struct activity {
  bool has_sold = false;
  std::string name{};
};

// NOLINTBEGIN(misc-use-anonymous-namespace): they are found in the namespace of their types.
template <class Inspector>
static auto inspect(Inspector& f, activity& x) {
  return f.object(x).fields(f.field("has_sold", x.has_sold), f.field("name", x.name));
}

template <class Inspector>
static auto inspect(Inspector& f, candidate& x) {
  return f.object(x).fields(f.field("score", x.score), f.field("auction", x.auction), f.field("bidder", x.bidder));
}

template <class Inspector>
static auto inspect(Inspector& f, bid& x) {
  return f.object(x).fields(f.field("auction", x.auction), f.field("time", x.time), f.field("bidder", x.bidder),
                            f.field("price", x.price), f.field("extra", x.extra));
}

template <class Inspector>
static auto inspect(Inspector& f, auction& x) {
  return f.object(x).fields(f.field("id", x.id), f.field("time", x.time), f.field("seller", x.seller),
                            f.field("category", x.category), f.field("initial_bid", x.initial_bid),
                            f.field("reserve", x.reserve), f.field("expires", x.expires), f.field("item", x.item),
                            f.field("description", x.description), f.field("extra", x.extra));
}
// NOLINTEND(misc-use-anonymous-namespace)

namespace {

std::atomic<bool> has_begun; // An engine runs one job at a time.

} // namespace

} // namespace weir::bench::nexmark

template <weir::bench::nexmark::has_fields T>
struct weir::codec<T> {
  static weir::expected<void> decode(std::string_view bytes, T& out) {
    using weir::bench::nexmark::has_begun;
    if (!has_begun.load(std::memory_order_relaxed) && !has_begun.exchange(true))
      std::cout << "first\n" << std::flush;
    if (!take(bytes, out) || !bytes.empty())
      return weir::fail(weir::errc::malformed_record, "its size does not fit its fields");
    return {};
  }

  static weir::expected<void> encode(const T& value, std::string& out) {
    put(out, value);
    return {};
  }
};

namespace weir::bench::nexmark {

namespace {

using id = std::int64_t;

constexpr auto without_limit = within(longest_duration, longest_duration);

// Each record of these queries has a key and a value.
// NOLINTBEGIN(bugprone-unchecked-optional-access)

constexpr auto is_wanted = [](const auto& next) { return next.value->is_wanted(); };
constexpr auto count_one = [](const auto& /*next*/, std::int64_t& count) { ++count; };

void keep_best(const record<id, candidate>& next, candidate& best) {
  best = std::max(best, *next.value);
}

std::int64_t millis(timestamp time) {
  return time.time_since_epoch().count();
}

class query_stages {
public:
  query_stages(const region& graph, const job& task) : graph_{&graph}, task_{&task} {}

  void q3() const {
    const auto sellers = events<person>(task_->persons).filter(is_wanted).map([](const auto& next) {
      return encoded(next.value->name, next.value->city, next.value->state);
    });
    events<auction>(task_->auctions)
        .filter(is_wanted)
        .map([](const auto& next) { return std::pair{next.value->seller, next.value->id}; })
        .rekey("by-seller", [](const auto& next) { return next.value->first; })
        .join(
            {.name = "offers", .workers = workers()}, sellers, without_limit,
            [](const std::pair<id, id>& offer, const std::string& address) { return std::pair{offer.second, address}; })
        .drop_late()
        .key_by([](const auto& next) { return next.value->first; })
        .map([](const auto& next) { return next.value->second; })
        .to_topic(task_->output);
  }

  void q5() const {
    write_leaders(events<bid>(task_->bids)
                      .per_window<std::int64_t>({.name = "counts", .workers = workers()},
                                                hopping(window_size, window_hop), count_one)
                      .drop_late()
                      .results()
                      .map([](const auto& next) { return candidate{*next.value, *next.key->key}; }),
                  window_hop);
  }

  void q7() const {
    write_leaders(
        events<bid>(task_->bids)
            .map([](const auto& next) { return candidate{next.value->price, next.value->auction, next.value->bidder}; })
            .per_window<candidate>({.name = "highest", .workers = workers()}, tumbling(window_size), keep_best)
            .drop_late()
            .results(),
        window_size);
  }

  void q8() const {
    const auto sold = events<auction>(task_->auctions)
                          .map([](const auto& next) { return next.value->seller; })
                          .rekey("by-seller", [](const auto& next) { return *next.value; })
                          .map([](const auto& /*next*/) { return activity{.has_sold = true}; });
    events<person>(task_->persons)
        .map([](const auto& next) { return activity{.name = next.value->name}; })
        .merge(sold)
        .per_window<activity>({.name = "activities", .workers = workers()}, tumbling(window_size),
                              [](const auto& next, activity& sum) {
                                sum.has_sold |= next.value->has_sold;
                                sum.name += next.value->name;
                              })
        .drop_late()
        .results()
        .filter([](const auto& next) { return next.value->has_sold && !next.value->name.empty(); })
        .key_by([](const auto& next) { return encoded(*next.key->key, millis(next.key->start)); })
        .map([](const auto& next) { return encoded(next.value->name); })
        .to_topic(task_->output);
  }

  void q11() const {
    events<bid>(task_->bids)
        .map([](const auto& next) { return next.value->bidder; })
        .rekey("by-bidder", [](const auto& next) { return *next.value; })
        .per_window<std::int64_t>({.name = "sessions", .workers = workers()}, session(window_size), count_one,
                                  std::plus{})
        .drop_late()
        .results()
        .key_by(
            [](const auto& next) { return encoded(*next.key->key, millis(next.key->start), millis(next.key->end)); })
        .to_topic(task_->output);
  }

  void q20() const {
    events<bid>(task_->bids)
        .join({.name = "lots", .workers = workers()}, events<auction>(task_->auctions).filter(is_wanted), without_limit,
              [](const bid& next, const auction& lot) { return encoded(next, lot); })
        .drop_late()
        .to_topic(task_->output);
  }

private:
  [[nodiscard]] std::uint32_t workers() const { return static_cast<std::uint32_t>(task_->threads); }

  template <class Event>
  [[nodiscard]] timed_stream<id, Event> events(const std::string& topic) const {
    return graph_->stream_of<id, Event>(topic, {.max_delay = max_delay});
  }

  /// The second level of q5 and q7. The candidates of a window all have its last millisecond as their time.
  void write_leaders(const timed_stream<windowed<id>, candidate>& candidates, std::chrono::milliseconds hop) const {
    candidates.rekey("by-window", [](const auto& next) { return millis(next.key->start); })
        .per_window<candidate>({.name = "leaders", .workers = workers()}, tumbling(hop), keep_best)
        .drop_late()
        .results()
        .key_by([](const auto& next) { return *next.key->key; })
        .to_topic(task_->output);
  }

  const region* graph_;
  const job* task_;
};

// NOLINTEND(bugprone-unchecked-optional-access)

} // namespace

void add_query(const region& graph, const job& task) {
  const std::map<std::string, void (query_stages::*)() const> queries{
      {"q3", &query_stages::q3}, {"q5", &query_stages::q5},   {"q7", &query_stages::q7},
      {"q8", &query_stages::q8}, {"q11", &query_stages::q11}, {"q20", &query_stages::q20}};
  has_begun = false;
  std::invoke(queries.at(task.query), query_stages{graph, task});
}

} // namespace weir::bench::nexmark
