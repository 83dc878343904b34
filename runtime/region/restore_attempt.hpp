// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/region_attempt.hpp>
#include <weir/runtime/region/source_task.hpp>
#include <weir/runtime/region/state_delivery.hpp>

namespace weir::detail {

/// One try at giving the tasks the state of the partitions that are wanted: it takes them from the store, learns from
/// the group's commits which checkpoints count, loads what the local backends lack of those, and hands them to the
/// tasks.
///
/// The attempt finishes early, with the partitions still wanted, if it had to open the producer or to settle prepared
/// checkpoints first. The next attempt then takes them.
class restore_attempt final : public region_attempt {
public:
  restore_attempt(setup given, partition_table& partitions, region_reporter& reporter)
      : region_attempt{std::move(given)}, partitions_{&partitions}, reporter_{&reporter} {}

  /// Begins an attempt that only opens the region's producer.
  void open_output();
  /// Begins an attempt by taking the wanted partitions from the store.
  void take_partitions();

  /// Kafka may take as long as a transaction to give the commits, and loading or sending state any time. The attempt
  /// does not count as waiting meanwhile, so that the other partitions go on and are checkpointed, and revocations are
  /// answered. The owner makes the next three calls only in that time.
  [[nodiscard]] instant next_commit_query() const { return query_at_; }
  void query_commits_if_due();
  /// Goes on if the commits have arrived or the state is loaded or sent, and returns whether it has.
  bool proceed();

  void handle(source_events::commits& answer);

  /// Whether the partitions are adopted, so that the owner must start the tasks and call `send_state`.
  [[nodiscard]] bool has_state_to_send() const { return phase_ == phase::adopted; }
  /// `begins_epoch` says that the tasks have just started, and have no state of other partitions.
  void send_state(const source_task& source, bool begins_epoch);
  /// Sends the next pages once all tasks have answered. It may fail the attempt.
  void handle(task_id from, const restored_state& answer);

  [[nodiscard]] bool is_restored() const { return phase_ == phase::restoring && awaited_.empty(); }
  [[nodiscard]] const partition_list& adopted() const { return adopted_; }
  [[nodiscard]] instant begun() const { return begun_; }

  [[nodiscard]] fault timeout_fault() const override;

private:
  enum class phase : std::uint8_t { taking, reading_commits, settling, loading, loaded, adopted, restoring, sending };

  void handle_taken();
  /// Returns null unless the region has had the partition ever since this attempt took it.
  [[nodiscard]] owned_partition* find_taken(const topic_partition& source) const;
  [[nodiscard]] std::optional<fault> check_logs();
  void judge_prepared(const commit_map& commits);
  void settle(owner_map dropped, owner_map counted);
  void begin_load();
  void load_more();
  void note_progress(const state_load::progress& made);
  void adopt();
  void send_pages();
  void end_sending();
  [[nodiscard]] expected<void> read_assignment(const state_lease& global);
  void fail_on_contradiction(const topic_partition& source, owner_number owner, std::optional<checkpoint_name> named,
                             const error& reason);

  partition_table* partitions_;
  region_reporter* reporter_;
  phase phase_ = phase::taking;
  instant begun_;
  std::map<topic_partition, restored_partition> taken_;
  /// Tells a partition that was taken from one that has been revoked and assigned again since.
  std::map<topic_partition, std::shared_ptr<state_lease>> leases_;
  std::shared_ptr<state_load> load_; ///< The background uses it until it has finished.
  instant logged_at_;
  std::uint64_t read_bytes_ = 0;
  instant query_at_ = never;
  std::optional<commit_map> commits_;
  partition_list adopted_;
  const source_task* source_ = nullptr;
  std::multiset<task_id> awaited_; ///< Each message that has no answer yet.
  state_pages pages_;
  std::uint64_t sent_bytes_ = 0;
  bool begins_epoch_ = false;
};

} // namespace weir::detail
