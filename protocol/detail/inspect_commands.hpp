// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/commands.hpp>
#include <weir/protocol/detail/inspect.hpp>

/// How CAF serialises commands.
namespace weir {

template <detail::seam::enum_inspector Inspector>
auto inspect(Inspector& f, place_kind& x) {
  return detail::inspect_enum(f, x, place_kind::unchanged, place_kind::time);
}

template <class Inspector>
auto inspect(Inspector& f, place& x) {
  return detail::seam::fields(f, x, detail::field("kind", x.kind), detail::field("value", x.value));
}

template <class Inspector>
auto inspect(Inspector& f, partition_place& x) {
  return detail::seam::fields(f, x, detail::field("target", x.target), detail::field("at", x.at));
}

template <class Inspector>
auto inspect(Inspector& f, partition_range& x) {
  using detail::field;
  return detail::seam::fields(f, x, field("target", x.target), field("from", x.from), field("until", x.until));
}

template <class Inspector>
auto inspect(Inspector& f, subscribe_request& x) {
  using detail::field;
  return detail::seam::fields(f, x, field("topics", x.topics), field("pattern", x.pattern),
                              field("weights", x.weights));
}

template <class Inspector>
auto inspect(Inspector& f, unsubscribe_request& x) {
  return detail::seam::fields(f, x, detail::field("topics", x.topics), detail::field("pattern", x.pattern));
}

template <class Inspector>
auto inspect(Inspector& f, assign_request& x) {
  return detail::seam::fields(f, x, detail::field("partitions", x.partitions));
}

template <class Inspector>
auto inspect(Inspector& f, unassign_request& x) {
  return detail::seam::fields(f, x, detail::field("partitions", x.partitions));
}

template <class Inspector>
auto inspect(Inspector& f, pause_request& x) {
  return detail::seam::fields(f, x, detail::field("targets", x.targets));
}

template <class Inspector>
auto inspect(Inspector& f, resume_request& x) {
  return detail::seam::fields(f, x, detail::field("targets", x.targets));
}

template <class Inspector>
auto inspect(Inspector& f, seek_request& x) {
  return detail::seam::fields(f, x, detail::field("targets", x.targets));
}

template <class Inspector>
auto inspect(Inspector& f, replay_request& x) {
  return detail::seam::fields(f, x, detail::field("ranges", x.ranges));
}

template <class Inspector>
auto inspect(Inspector& f, rate_limit_request& x) {
  return detail::seam::fields(f, x, detail::field("records_per_second", x.records_per_second));
}

template <class Inspector>
auto inspect(Inspector& f, set_weights_request& x) {
  return detail::seam::fields(f, x, detail::field("weights", x.weights));
}

template <class Inspector>
auto inspect(Inspector& f, skip_request& x) {
  return detail::seam::fields(f, x, detail::field("source", x.source), detail::field("at", x.at));
}

template <class Inspector>
auto inspect(Inspector& f, update_brokers_request& x) {
  return detail::seam::fields(f, x, detail::field("brokers", x.brokers), detail::field("start", x.start));
}

template <class Inspector>
auto inspect(Inspector& f, update_credentials_request& x) {
  return detail::seam::secret_fields(f, x, detail::field("properties", x.properties));
}

template <class Inspector>
auto inspect(Inspector& f, checkpoint_request& x) {
  return detail::seam::fields(f, x);
}

template <class Inspector>
auto inspect(Inspector& f, reset_request& x) {
  return detail::seam::fields(f, x);
}

template <class Inspector>
auto inspect(Inspector& f, reset_to_initial_request& x) {
  return detail::seam::fields(f, x);
}

template <class Inspector>
auto inspect(Inspector& f, brokers_request& x) {
  return detail::seam::fields(f, x);
}

template <class Inspector>
auto inspect(Inspector& f, broker_list& x) {
  return detail::seam::fields(f, x, detail::field("brokers", x.brokers), detail::field("cluster_id", x.cluster_id));
}

template <class Inspector>
auto inspect(Inspector& f, json_request& x) {
  return detail::seam::secret_fields(f, x, detail::field("text", x.text));
}

template <class Inspector>
auto inspect(Inspector& f, json_reply& x) {
  return detail::seam::fields(f, x, detail::field("ok", x.ok), detail::field("text", x.text));
}

} // namespace weir
