// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/desired_state.hpp>

namespace weir::detail {

using seek_map = std::map<topic_partition, expected<partition_seek>>;

/// A command that has been checked and resolved, and is ready to apply. Making a preparation changes nothing.
struct preparation {
  desired_state next;
  cluster_snapshot added{}; ///< The partitions to add to the plan.
  special_starts starts{};  ///< The starts to add to the plan.
  seek_map seeks{};         ///< A seek counts only if its partition is held.
  partition_list targets{}; ///< The consumer must hold a partition of each target.
  std::optional<source_events::region_request> region_request{};
  std::optional<skip_request> skip{};
  bool commits_first = false;
  bool replaces_pollers = false;
  std::string summary{}; ///< For the log.
};

/// The most topics or partitions in one command.
inline constexpr std::size_t max_targets = 10'000;

/// Checks a command against the present desired state, and asks Kafka what it needs to. The call blocks.
expected<preparation> prepare(const command& wanted, const desired_state& present);

// The parts of `prepare`.
expected<preparation> prepare_one(const subscribe_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const unsubscribe_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const assign_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const unassign_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const pause_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const resume_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const seek_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const replay_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const rate_limit_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const set_weights_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const skip_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const update_brokers_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const update_credentials_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const checkpoint_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const reset_request& wanted, const desired_state& present);
expected<preparation> prepare_one(const reset_to_initial_request& wanted, const desired_state& present);

} // namespace weir::detail
