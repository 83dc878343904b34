// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/stage_state.hpp>
#include <weir/config/windows.hpp>

namespace weir::detail {

/// The times of the records that one side of a join has for a key.
struct side_summary {
  event_time oldest = end_of_time; ///< As it stays while the side has no record.
  event_time newest = no_time;
  /// The arrival of its only record, which a lookup finds for much less than a scan.
  std::optional<std::uint64_t> only_arrival{};
};

template <bool Loads>
auto inspect(state_inspector<Loads>& f, side_summary& x) {
  return f(x.oldest, x.newest, x.only_arrival);
}

struct join_summary {
  std::array<side_summary, 2> sides{};
  std::uint64_t arrivals = 0;
};

template <bool Loads>
auto inspect(state_inspector<Loads>& f, join_summary& x) {
  return f(x.sides[0], x.sides[1], x.arrivals);
}

/// The records that a join of two streams keeps, as bytes. Each has an entry, in the order of key, side, time and
/// arrival. Each key and side has a timer that is not after the end of its oldest record.
class join_buffer {
public:
  enum side : std::uint8_t { left, right };

  using record_handler = std::function<void(event_time time, std::string_view bytes)>;
  /// Gets a left record that has ended without a match. It is empty in an inner join.
  using unmatched_handler =
      std::function<void(std::optional<std::string_view> key, event_time time, std::string_view bytes)>;

  join_buffer(stage_context& context, const join_window& window, unmatched_handler on_unmatched);

  /// Calls `on_match` for the other side's records that a record matches, and then keeps the record.
  void join(std::string_view key, side own, event_time time, std::string_view bytes, const record_handler& on_match);

private:
  /// The watermark at which a record can have no more matches.
  [[nodiscard]] event_time end_of(side own, event_time time) const { return time + reach_.at(own) + grace_ + 1; }
  void set_entry(std::string& out, std::optional<std::string_view> key, side own, event_time time) const;
  bool match_only(std::string_view key, side other, const side_summary& known, const record_handler& on_match);
  bool match(std::string_view key, side other, event_time from, event_time to, const record_handler& on_match);
  void expire(event_time at, std::optional<std::string_view> key);
  event_time expire_side(event_time at, std::optional<std::string_view> key, side own, const side_summary& known);

  stage_context* context_;
  std::array<event_time, 2> reach_; ///< How much later than a record of each side its matches may be.
  event_time grace_;
  unmatched_handler on_unmatched_;
  key_index<join_summary> index_;
  task_entries records_;
  stage_context::timers* timers_;
  std::string from_;
  std::string until_;
  std::string value_;
};

} // namespace weir::detail
