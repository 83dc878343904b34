// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/traffic.hpp>

namespace weir::detail {

/// Sends one task's batches and barriers to its successors in one epoch, and collects their acknowledgements.
class task_output {
public:
  using on_handled = std::function<void(std::vector<record_failure> notes)>;

  task_output(task_id self, region_epoch epoch, topology shape, post_function post, bool drops_malformed = false);

  /// Gives each successor its records. `then` runs when all have answered, with `notes` and theirs.
  /// If some successors buffer their records, `on_room` runs before that, once all have room for more.
  ///
  /// If a successor rejects a record that has left state or output elsewhere, the coordinator gets a fault in place
  /// of that answer. So the notes that reach the coordinator name only records that have had no effect.
  void send(const packed_batch& batch, std::vector<record_failure> notes, on_handled then,
            std::function<void()> on_room = {});
  /// The same for one successor, which has one worker.
  void send_to_stage(std::uint32_t stage, const packed_batch& batch, on_handled then);
  /// Each edge gives the barrier a sequence number of its own.
  void send_barrier(const barrier& next);
  void acknowledge(task_id from, edge_ack ack);

  /// The number of sent batches that have no acknowledgement yet, not even an interim one.
  [[nodiscard]] std::size_t queued() const { return queued_.size(); }
  [[nodiscard]] const topology& shape() const { return shape_; }

private:
  struct sent_batch {
    std::size_t open = 0;
    std::vector<record_failure> notes;
    on_handled then;
    std::function<void()> on_room;
    std::size_t queued = 0;
    topic_partition source{};
    std::shared_ptr<const record_block> records{};
    std::vector<record_failure> answers{}; ///< The successors' notes.
  };

  void send_to(task_id to, packed_batch batch, const std::shared_ptr<sent_batch>& sent);
  void finish(sent_batch& sent) const;
  [[nodiscard]] const record_failure* find_side_effect(const sent_batch& sent) const;

  task_id self_;
  region_epoch epoch_;
  topology shape_;
  post_function post_;
  bool drops_malformed_;
  std::vector<std::uint32_t> successors_;
  std::map<task_id, std::uint64_t> sequences_;
  std::map<std::pair<task_id, std::uint64_t>, std::shared_ptr<sent_batch>> unanswered_;
  std::set<std::pair<task_id, std::uint64_t>> queued_;
};

} // namespace weir::detail
