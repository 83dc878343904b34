// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/batch.hpp>
#include <weir/protocol/caf_seam.hpp>
#include <weir/protocol/messages.hpp>
#include <weir/protocol/status.hpp>

namespace weir {

namespace detail {

/// Asks a poller for a turn.
struct wake {};

/// Work for one of Weir's own actors, which never leaves the process. `actors/` defines it.
struct errand;

struct errand_message {
  std::shared_ptr<errand> content;
};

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
      f, [&x] { return to_wire(x); },
      [&x](const std::string& bytes) {
        return from_wire(bytes).map([&x](auto parsed) { x = std::move(parsed); }).has_value();
      });
}

template <class Inspector>
auto inspect(Inspector& f, wake& x) {
  return seam::fields(f, x);
}

} // namespace detail

template <class Inspector, class Key, class Value>
auto inspect(Inspector& f, batch<Key, Value>& x) {
  return inspect(f, detail::batch_access::packed(x));
}

template <detail::seam::enum_inspector Inspector>
auto inspect(Inspector& f, errc& x) {
  return detail::inspect_enum(f, x, errc::invalid_option, errc::stopped);
}

template <detail::seam::enum_inspector Inspector>
auto inspect(Inspector& f, partition_state& x) {
  return detail::inspect_enum(f, x, partition_state::starting, partition_state::finished);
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
                              field("lag", x.lag), field("bytes", x.bytes));
}

template <class Inspector>
auto inspect(Inspector& f, consumer_counters& x) {
  using detail::field;
  return detail::seam::fields(f, x, field("acknowledged", x.acknowledged), field("malformed", x.malformed),
                              field("skipped", x.skipped), field("failed_batches", x.failed_batches),
                              field("pauses", x.pauses), field("commits", x.commits),
                              field("failed_commits", x.failed_commits), field("rebalances", x.rebalances),
                              field("replaced_logs", x.replaced_logs));
}

template <class Inspector>
auto inspect(Inspector& f, consumer_status& x) {
  using detail::field;
  return detail::seam::fields(f, x, field("group_id", x.group_id), field("partitions", x.partitions),
                              field("counters", x.counters));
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

/// Makes Weir's messages known to CAF. Call it before the actor system is made.
void register_types(caf::actor_system_config& config);

/// Turns Weir's errors into CAF's, for replies and exit reasons, and back. Any other becomes `errc::actor_failed`.
caf::error to_caf(const error& reason);
error from_caf(const caf::actor_system& system, const caf::error& reason);

} // namespace weir

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::detail::errand_message)

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define WEIR_ADD_BATCH_TYPE_IDS(key)                                                                                   \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, std::string>))                                                               \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, std::int32_t>))                                                              \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, std::int64_t>))                                                              \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, std::uint32_t>))                                                             \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, std::uint64_t>))                                                             \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, float>))                                                                     \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, double>))                                                                    \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, weir::blob>))
// NOLINTEND(bugprone-macro-parentheses)

// Weir keeps 256 ids from WEIR_FIRST_TYPE_ID, a CMake option. Ids cross the wire, so new types go last.
CAF_BEGIN_TYPE_ID_BLOCK(weir, WEIR_FIRST_TYPE_ID)
CAF_ADD_TYPE_ID(weir, (weir::errc))
CAF_ADD_TYPE_ID(weir, (weir::detail::wake))
CAF_ADD_TYPE_ID(weir, (weir::detail::errand_message))
CAF_ADD_TYPE_ID(weir, (weir::detail::packed_batch))
CAF_ADD_TYPE_ID(weir, (weir::commit_request))
CAF_ADD_TYPE_ID(weir, (weir::stop_request))
CAF_ADD_TYPE_ID(weir, (weir::status_request))
CAF_ADD_TYPE_ID(weir, (weir::consumer_status))
CAF_ADD_TYPE_ID(weir, (weir::assignment_event))
CAF_ADD_TYPE_ID(weir, (weir::start_offsets))
WEIR_ADD_BATCH_TYPE_IDS(std::string)
WEIR_ADD_BATCH_TYPE_IDS(std::int32_t)
WEIR_ADD_BATCH_TYPE_IDS(std::int64_t)
WEIR_ADD_BATCH_TYPE_IDS(std::uint32_t)
WEIR_ADD_BATCH_TYPE_IDS(std::uint64_t)
WEIR_ADD_BATCH_TYPE_IDS(float)
WEIR_ADD_BATCH_TYPE_IDS(double)
WEIR_ADD_BATCH_TYPE_IDS(weir::blob)
CAF_END_TYPE_ID_BLOCK(weir)

#undef WEIR_ADD_BATCH_TYPE_IDS
