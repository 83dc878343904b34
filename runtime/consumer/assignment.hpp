// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/handover.hpp>
#include <weir/runtime/consumer/locator.hpp>
#include <weir/runtime/consumer/steering.hpp>

namespace weir::detail {

/// The partitions that a poller owns, from taking them to giving them up.
class assignment {
public:
  /// Gets the outcome of a handover, and its partitions as they were at the end of it.
  using release_handler = std::function<void(const expected<void>&, std::vector<partition_status>)>;

  explicit assignment(poller_context& context);
  assignment(const assignment&) = delete;
  assignment& operator=(const assignment&) = delete;
  ~assignment() = default;

  void take(const partition_list& sources);

  /// Drains, commits and releases. It replaces a handover that is under way, whose handler then never runs.
  void give_up(const partition_list& sources, instant deadline, release_handler then, milliseconds patience = ages);

  /// Gives up the partitions that are no longer selected, once no other handover is under way. Returns whether there
  /// are none left.
  bool shed();
  [[nodiscard]] bool is_shed() const { return shed_for_ == context_->options; }

  /// Likewise for these.
  bool let_go(const partition_list& sources);

  void report_release(const partition_list& sources, const expected<void>& outcome) const;

  /// Returns false if the partition is not held.
  bool move(const topic_partition& source, const jump& wanted);

  /// For a region, which opens and closes the partitions that it has been granted. One that is leaving does not start.
  bool start_reading(const topic_partition& source, offset at);
  void stop_reading(const topic_partition& source);

  /// Releases at once, and commits nothing.
  void lose(const partition_list& sources);

  /// Ends a handover that is under way, without running its handler.
  void abandon_handover() { handover_.reset(); }

  /// Stops fetching a partition until Kafka has said whether `wanted` is still in its log.
  void relocate(const topic_partition& source, offset wanted);

  /// Returns when the next step is due.
  instant step();

  [[nodiscard]] committer& commits() { return committer_; }
  [[nodiscard]] partition_list owned() const;

  /// Whether a partition is open, and not being given up.
  [[nodiscard]] bool holds(const topic_partition& source) const;

  /// Whether every partition is open, and none is being given up.
  [[nodiscard]] bool is_steady() const;
  [[nodiscard]] std::vector<partition_status> describe() const;

private:
  /// One period of owning a partition.
  struct tenure {
    std::uint64_t id = 0;
    bool is_leaving = false;
    bool is_announced = true; ///< The listener was told `assigned` last.
    bool is_granted = false;  ///< To the region.
  };

  void start(const partition_list& sources, std::uint64_t id, const expected<start_offsets>& supplied);
  void open(const topic_partition& source, const location& found);
  void note_vanished_commit(const topic_partition& source);
  void go_on(const topic_partition& source, offset wanted, offset next);
  void close(const topic_partition& source);

  void note_end_of_replay(const topic_partition& source) const;
  void notify(assignment_change change, partition_list sources);

  poller_context* context_;
  committer committer_;
  locator locator_;
  std::map<topic_partition, tenure> tenures_;
  std::shared_ptr<const settings> shed_for_; ///< Every partition owned is one that these select.
  std::uint64_t last_id_ = 0;
  std::optional<handover> handover_;
  release_handler on_released_;
};

} // namespace weir::detail
