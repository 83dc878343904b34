// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/assignment.hpp>
#include <weir/runtime/consumer/metadata_limit.hpp>
#include <weir/runtime/consumer/offset_policy.hpp>

namespace weir::detail {

/// Keeps a poller's progress in the group's commits. A partition opens as soon as its start is committed, and is
/// released only after its last commit. The poller itself recovers from a truncated log or a replaced topic.
class group_policy final : public offset_policy {
public:
  group_policy(poller_context& context, assignment& partitions, policy_effects& effects)
      : context_{&context}, partitions_{&partitions}, effects_{&effects} {}

  [[nodiscard]] std::shared_ptr<const location_search>
  make_search(std::shared_ptr<commit_permit> permit) const override;
  void apply_locations(const location_map& found) override;
  void confirm_position(const topic_partition& /*source*/) override {}
  [[nodiscard]] bool are_starts_confirmed() const override { return true; }

  void deliver(receiver_id receiver, request_id sent, const packed_batch& batch) override;
  void handle_failure(const topic_partition& source, const record_failure& failure) override;

  void commit(instant deadline, completion then) override;
  [[nodiscard]] stored_commit commit_target(const topic_partition& source, const stored_commit& stored) const override;
  void note_metadata_taken(std::size_t bytes) override { limit_.note_taken(bytes); }
  bool shrink_metadata(std::size_t bytes) override;
  void note_missing_commit(const topic_partition& source) override;
  void note_expired_commit(const topic_partition& /*source*/) override {}

  drain_check begin_drain(const partition_list& sources) override;
  void commit_revoked(instant deadline, milliseconds patience, completion then) override;
  bool prepare_release(const partition_list& sources) override;
  void release(const topic_partition& source) override { replaced_.erase(source); }

  void note_topics(const kafka::topic_map& /*topics*/) override {}
  void handle_replaced_topic(const topic_partition& source) override;
  void note_truncated_log(const topic_partition& source, const log_identity& log) override;
  void handle_truncation(const topic_partition& source, offset intact_to, offset refilled_to) override;
  [[nodiscard]] std::string advise_skip(const topic_partition& /*source*/) const override {
    return "give the group an offset";
  }

  void apply_change(const desired_state_change& wanted, const settings& before, const change_handler& then) override;
  [[nodiscard]] expected<void> skip_change() const override { return {}; }
  [[nodiscard]] bool awaits_starts() const override { return false; }
  void obey(const source_command& /*next*/) override {}

  void step() override;
  [[nodiscard]] bool is_finished() const override { return context_->records->is_finished(); }
  void close() override {}
  [[nodiscard]] bool can_restart_after(const error& /*failure*/) const override { return true; }

  void add_figures(consumer_status& /*status*/) const override {}
  void describe(partition_status& /*status*/) const override {}
  [[nodiscard]] std::string problem() const override { return {}; }

private:
  void open(const topic_partition& source, const location& found);

  /// Returns false if the partition is not held.
  bool seek(const topic_partition& source, const partition_seek& wanted);
  expected<void> skip(const skip_request& wanted);
  void report_replacement(const topic_partition& source);
  void report_truncation(const topic_partition& source, offset reached, offset needed, offset next);
  [[nodiscard]] bool is_drained(const partition_list& sources) const;
  [[nodiscard]] error report_late_receivers(const partition_list& sources) const;

  poller_context* context_;
  assignment* partitions_;
  policy_effects* effects_;
  /// Partitions that wait to start in a topic whose replacement has been reported.
  std::set<topic_partition> replaced_;
  metadata_limit limit_;
  std::string longest_marker_;
  std::optional<topic_partition> padded_; ///< The partition whose commit tries the limit.
  instant next_search_;
};

} // namespace weir::detail
