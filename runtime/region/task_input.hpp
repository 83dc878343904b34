// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/holding_work.hpp>
#include <weir/runtime/region/node_state.hpp>
#include <weir/runtime/region/task_output.hpp>

namespace weir::detail {

/// Gives the fault that resets or stops a region when a record has failed.
fault fault_of(const topic_partition& source, const record_failure& cause, bool is_derived);

/// Passes a task's messages to its work. It drops the messages of other epochs, reports a gap in a sequence as a
/// failure, and forwards a barrier once every input has delivered it and the work is done. After a failure it drops all
/// messages until the next epoch.
class task_input final : public task_runner {
public:
  /// `source_policy` is for the records that come from Kafka. A remote task keeps its state in `node`.
  task_input(task_id self, task_work& work, ack_state::policy source_policy, post_function post,
             std::shared_ptr<node_state> node = std::make_shared<node_state>());

  bool take(envelope message) override;
  /// Only a `holding_work` needs it.
  instant step(instant now) override;
  void report(fault problem) override;

  /// Drops all messages until the next epoch.
  void end_run();

private:
  /// The state of one epoch. The work's answers hold it weakly, so that a late one is dropped.
  struct run {
    task_output edges;
    std::size_t input_count = 0;
    std::map<task_id, std::uint64_t> expected{};
    std::set<std::shared_ptr<ack_state>> in_progress{};
    std::vector<std::pair<task_id, std::uint64_t>> held{}; ///< Batches with no interim acknowledgement yet.
    std::size_t barriers = 0;
    std::optional<barrier> drained{}; ///< Set once the work has drained for this barrier.
    bool has_asked = false;           ///< It has asked for a checkpoint since its last capture.
    std::map<topic_partition, std::shared_ptr<sent_state>> sent{}; ///< The state of a remote task.
  };

  template <class T, class Then>
  task_work::answer<T> in_this_epoch(Then then);

  void begin(region_epoch epoch, const topology& shape);
  bool is_next(task_id from, std::uint64_t sequence);
  void handle(task_id from, edge_batch message);
  void forward_result(task_id from, std::uint64_t sequence, packed_batch batch, record_block derived);
  void handle(task_id from, barrier arrived);
  void capture_if_drained();
  void send_captured(const barrier& arrived, const stage_states& changed);
  void emit(const packed_batch& part, std::function<void()> then);
  void offer_room(task_id to, std::uint64_t sequence) const;
  void offer_room_for_held();
  void restore(restore_request request);
  void handle(const state_page& page);

  task_id self_;
  task_work* work_;
  holding_work* holding_; ///< Null unless the work is a `holding_work`.
  ack_state::policy source_policy_;
  post_function post_;
  std::shared_ptr<node_state> node_;
  region_epoch epoch_{};
  std::shared_ptr<run> run_;
};

} // namespace weir::detail
