// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/holding_work.hpp>
#include <weir/runtime/region/task_output.hpp>

namespace weir::detail {

/// Stands around a member's work. It drops what is of another epoch, takes a gap in a sequence for a failure, and
/// passes the marker on once every input has brought it and the work is done. After a failure it waits for the next
/// epoch.
class task_input {
public:
  /// `source_policy` is for the records that come from Kafka.
  task_input(task_id self, task_work& work, ack_state::policy source_policy, post_function post);
  task_input(const task_input&) = delete;
  task_input& operator=(const task_input&) = delete;
  ~task_input() = default;

  void take(envelope message);

  /// For work that holds records, it must follow each `take`. Returns when it is due again.
  instant step(instant now);

  void report(fault problem);

  /// Drops all until the next epoch.
  void end_run();

private:
  /// All that ends with an epoch. The work's late answers hold it weakly.
  struct run {
    task_output edges;
    std::size_t input_count = 0;
    std::map<task_id, std::uint64_t> expected{};
    std::set<std::shared_ptr<ack_state>> in_progress{};
    std::vector<std::pair<task_id, std::uint64_t>> held{}; ///< Batches whose senders have not heard of room yet.
    std::size_t barriers = 0;
    std::optional<barrier> drained{}; ///< The work has been told, and has answered.
  };

  template <class T, class Then>
  task_work::answer<T> in_this_epoch(Then then);

  void begin(region_epoch epoch, const topology& shape);
  bool is_next(task_id from, std::uint64_t sequence);
  void handle(task_id from, edge_batch message);
  void forward_result(task_id from, std::uint64_t sequence, packed_batch batch, record_block derived);
  void handle(task_id from, barrier arrived);
  void capture_if_drained();
  void emit(const packed_batch& part, std::function<void()> then);
  void offer_room(task_id to, std::uint64_t sequence) const;
  void offer_room_for_held();
  void restore(restore_request request);

  task_id self_;
  task_work* work_;
  holding_work* holding_; ///< The work, if it is of that kind.
  ack_state::policy source_policy_;
  post_function post_;
  region_epoch epoch_{};
  std::shared_ptr<run> run_;
};

} // namespace weir::detail
