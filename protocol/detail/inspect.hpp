// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/batch.hpp>
#include <weir/protocol/detail/caf_seam.hpp>
#include <weir/protocol/detail/figures.hpp>
#include <weir/protocol/messages.hpp>
#include <weir/protocol/status.hpp>

/// How CAF serialises batches, status and events.
namespace weir {

namespace detail {

template <class Member>
std::pair<const char*, Member*> field(const char* name, Member& member) {
  return {name, &member};
}

template <class Inspector, class Enum>
auto inspect_enum(Inspector& f, Enum& x, Enum first, Enum last) {
  return seam::converted(
      f, [&x] { return static_cast<std::uint8_t>(x); },
      [&x, first, last](std::uint8_t number) {
        x = static_cast<Enum>(number);
        return x >= first && x <= last;
      });
}

template <class Inspector>
auto inspect(Inspector& f, packed_batch& x) {
  return seam::converted(
      f, [&x] { return seam::is_printer<Inspector> ? "a batch of " + to_string(x.source) : to_wire(x); },
      [&x](const std::string& bytes) {
        return from_wire(bytes).map([&x](auto parsed) { x = std::move(parsed); }).has_value();
      });
}

} // namespace detail

template <class Inspector, class Key, class Value>
auto inspect(Inspector& f, batch<Key, Value>& x) {
  return inspect(f, detail::batch_access::packed(x));
}

template <detail::seam::enum_inspector Inspector>
auto inspect(Inspector& f, errc& x) {
  return detail::inspect_enum(f, x, errc::invalid_option, detail::last_errc);
}

template <detail::seam::enum_inspector Inspector>
auto inspect(Inspector& f, partition_state& x) {
  return detail::inspect_enum(f, x, partition_state::starting, partition_state::waiting_for_transaction);
}

template <detail::seam::enum_inspector Inspector>
auto inspect(Inspector& f, consumer_state& x) {
  return detail::inspect_enum(f, x, consumer_state::reading, consumer_state::ended);
}

template <detail::seam::enum_inspector Inspector>
auto inspect(Inspector& f, assignment_change& x) {
  return detail::inspect_enum(f, x, assignment_change::assigned, assignment_change::deleted);
}

template <class Inspector>
auto inspect(Inspector& f, offset& x) {
  return detail::seam::fields(f, x, detail::field("value", x.value));
}

template <class Inspector>
auto inspect(Inspector& f, topic_partition& x) {
  return detail::seam::fields(f, x, detail::field("topic", x.topic), detail::field("partition", x.partition));
}

template <class Inspector>
auto inspect(Inspector& f, partition_status& x) {
  using detail::field;
  return detail::seam::fields(f, x, field("source", x.source), field("state", x.state), field("detail", x.detail),
                              field("position", x.position), field("done", x.done), field("committed", x.committed),
                              field("lag", x.lag), field("bytes", x.bytes), field("checkpointed", x.checkpointed),
                              field("pending", x.pending), field("until", x.until), field("is_stalled", x.is_stalled));
}

namespace detail {

auto inspect_figures(auto& f, auto& x, const auto& figures) {
  return std::apply([&](const auto&... each) { return seam::fields(f, x, field(each.name, x.*each.member)...); },
                    figures);
}

} // namespace detail

template <class Inspector>
auto inspect(Inspector& f, consumer_counters& x) {
  return detail::inspect_figures(f, x, detail::counter_figures);
}

template <class Inspector>
auto inspect(Inspector& f, consumer_gauges& x) {
  return detail::inspect_figures(f, x, detail::gauge_figures);
}

template <class Inspector>
auto inspect(Inspector& f, producer_status& x) {
  return detail::inspect_figures(f, x, detail::producer_figures);
}

template <class Inspector>
auto inspect(Inspector& f, node_status& x) {
  using detail::field;
  return detail::seam::fields(f, x, field("name", x.name), field("workers", x.workers),
                              field("busy_workers", x.busy_workers), field("calls", x.calls), field("errors", x.errors),
                              field("is_set_aside", x.is_set_aside), field("last_error", x.last_error));
}

namespace detail {

/// CAF 0.17 does not know `std::optional`, so a time that may be absent crosses as a number.
struct optional_time {
  std::optional<timestamp>* value;
};

template <class Inspector>
auto inspect(Inspector& f, optional_time& x) {
  return seam::converted(
      f, [&x] { return std::int64_t{x.value->value_or(timestamp::min()).time_since_epoch().count()}; },
      [&x](std::int64_t count) {
        const timestamp time{std::chrono::milliseconds{count}};
        *x.value = time == timestamp::min() ? std::nullopt : std::optional{time};
        return true;
      });
}

} // namespace detail

template <class Inspector>
auto inspect(Inspector& f, task_status& x) {
  using detail::field;
  detail::optional_time watermark{&x.watermark};
  return detail::seam::fields(f, x, field("source", x.source), field("watermark", watermark), field("timers", x.timers),
                              field("awaited", x.awaited), field("detail", x.detail));
}

template <class Inspector>
auto inspect(Inspector& f, consumer_status& x) {
  using detail::field;
  return detail::seam::fields(
      f, x, field("group_id", x.group_id), field("partitions", x.partitions), field("counters", x.counters),
      field("state", x.state), field("detail", x.detail), field("rate_limit", x.rate_limit),
      field("priorities", x.priorities), field("acknowledged_by_priority", x.acknowledged_by_priority),
      field("gauges", x.gauges), field("output", x.output), field("fetcher", x.fetcher),
      field("fetcher_reason", x.fetcher_reason), field("nodes", x.nodes), field("tasks", x.tasks));
}

template <class Inspector>
auto inspect(Inspector& f, commit_request& x) {
  return detail::seam::fields(f, x, detail::field("timeout", x.timeout));
}

template <class Inspector>
auto inspect(Inspector& f, stop_request& x) {
  return detail::seam::fields(f, x, detail::field("timeout", x.timeout));
}

template <class Inspector>
auto inspect(Inspector& f, status_request& x) {
  return detail::seam::fields(f, x);
}

template <class Inspector>
auto inspect(Inspector& f, assignment_event& x) {
  return detail::seam::fields(f, x, detail::field("change", x.change), detail::field("partitions", x.partitions));
}

template <class Inspector>
auto inspect(Inspector& f, start_offsets& x) {
  return detail::seam::fields(f, x, detail::field("offsets", x.offsets));
}

} // namespace weir
