// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/partition_table.hpp>
#include <weir/runtime/region/region_reporter.hpp>

namespace weir::detail {

/// The part of a `source_task` that serves the workers of a region with time. It tells them about their inputs, sends
/// their output, and reports their clocks.
///
/// Such a worker keeps the batches that wait in its merge, and goes on by itself when a timer falls due. So it says at
/// a barrier how far it has come, and then waits for `resume`.
class timed_link {
public:
  timed_link(const region_rules& rules, region_effects& effects, partition_table& partitions, region_reporter& reporter,
             region_epoch epoch, const topology& shape);

  void deliver(const source_events::batch& next) const;
  void note_opened(const topic_partition& source) const;
  void note_end(const timed_messages::end_changed& change) const;
  void resume() const;
  void receive(task_id from, timed_message message);

  /// Whether Kafka has yet to confirm some output. Output that has failed is never confirmed.
  [[nodiscard]] bool is_writing() const { return *unconfirmed_ > 0; }

  /// A checkpoint with these tasks is stored.
  void note_stored(const std::vector<task_capture>& tasks);

private:
  /// A task whose clock stands still.
  struct standstill {
    task_status status;
    instant since;
    bool is_logged = false;
  };

  [[nodiscard]] task_id worker_of(const topic_partition& source) const;
  void post(task_id to, timed_message message) const {
    effects_->post({epoch_, source_task_id, to, std::move(message)});
  }
  void write(task_id from, timed_messages::write request);
  void note_report(const timed_messages::task_report& report);

  const region_rules* rules_;
  region_effects* effects_;
  partition_table* partitions_;
  region_reporter* reporter_;
  region_epoch epoch_;
  const topology* shape_;
  std::map<std::string, std::uint32_t, std::less<>> stages_; ///< By the topics that they read.
  /// The producer's answers hold this weakly, and so can tell that the epoch has ended.
  std::shared_ptr<std::size_t> unconfirmed_ = std::make_shared<std::size_t>();
  std::map<topic_partition, standstill> standstills_;
};

} // namespace weir::detail
