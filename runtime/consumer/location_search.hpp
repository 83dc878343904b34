// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/commit_permit.hpp>
#include <weir/runtime/consumer/log_inspection.hpp>
#include <weir/runtime/consumer/poller_context.hpp>

namespace weir::detail {

enum class query_kind : std::uint8_t {
  start,          ///< Where does the partition start?
  resume,         ///< It is open but suspended. Can it resume at `wanted`?
  check,          ///< It is open. Is its log still the one that was read?
  missing_commit, ///< As `check`, after Kafka has lost the partition's commit.
};

/// The answer to a `location_query`.
struct location {
  query_kind kind = query_kind::start;
  start_choice choice{};               ///< For `start`. A region's may be `no_offset`, since its store comes first.
  offset position = no_offset;         ///< As in the query.
  offset wanted = no_offset;           ///< As in the query.
  offset next = no_offset;             ///< For `resume`: the offset at which the partition resumes.
  bool is_new_log = false;             ///< The topic was deleted, and may have been created again.
  bool has_expired = false;            ///< The commit is gone, but the topic is the same.
  std::optional<offset> cut_from{};    ///< For `start`: where it would have started, had the log not been truncated.
  stored_commit stored{no_offset, {}}; ///< What the group had.
  log_state log{};
  offset beginning = no_offset;
  std::int32_t partition_count = 0;
  done_set done{};            ///< For `start`: the records beyond it that need no delivery.
  std::string done_problem{}; ///< Why the commit's done set is not used.
};

using location_map = std::map<topic_partition, location>;

/// A question about one partition, for a `location_search`.
struct location_query {
  query_kind kind = query_kind::start;
  offset position = no_offset; ///< Of an open partition.
  offset wanted = no_offset;
  std::optional<offset> supplied{};  ///< A start from the listener.
  std::optional<location> attempt{}; ///< An earlier answer whose commit failed, and may have been stored all the same.
};

using query_map = std::map<topic_partition, location_query>;

/// What a `location_search` has found, and for which partitions it has failed.
struct search_result {
  location_map found;
  std::map<topic_partition, error> failures;
  location_map attempts; ///< See `location_query::attempt`.
  std::optional<error> fatal;
};

/// The blocking half of `offset_resolver`. It owns all that it uses, so it may run on a side thread and outlive its
/// poller. Each `offset_policy` has a subclass that makes the choices.
class location_search {
public:
  explicit location_search(const poller_context& context)
      : options_{context.options}, plan_{context.plan}, cluster_{context.cluster} {}
  virtual ~location_search() = default;

  /// Answers queries of any kind.
  [[nodiscard]] search_result locate(const query_map& asked) const;

  /// Takes fewer requests for queries of the kind `check`, as long as it finds no change. `topics` may be old, or null.
  [[nodiscard]] search_result check(const query_map& asked,
                                    const std::shared_ptr<const kafka::topic_map>& topics) const;

protected:
  /// Sets `is_new_log` and `has_expired` of a partition that has been read up to `position`.
  expected<void> compare_log(const topic_partition& source, const partition_past& past, offset position,
                             bool has_commit, location& found) const;

  [[nodiscard]] const settings& options() const { return *options_; }
  [[nodiscard]] const start_plan& plan() const { return *plan_; }
  [[nodiscard]] const kafka::cluster& cluster() const { return cluster_; }

private:
  /// What Kafka has answered during one search.
  struct facts {
    kafka::topic_map topics;
    past_map pasts; ///< Of the partitions that can be read.
    log_states logs;
    offset_map beginnings;
    commit_map commits;
  };

  expected<void> look_up(const query_map& asked, facts& known, search_result& result) const;
  [[nodiscard]] expected<location> evaluate(const topic_partition& source, const location_query& query,
                                            const facts& known) const;
  [[nodiscard]] expected<offset> find_resume_offset(const topic_partition& source, const location& found) const;

  /// Chooses where a partition starts. `found` has what Kafka said of it.
  [[nodiscard]] virtual expected<location> find_start(const topic_partition& source, const location_query& query,
                                                      const partition_past& past, location found,
                                                      bool has_commit) const = 0;

  /// Chooses where an open partition goes on when `wanted` is outside its log.
  [[nodiscard]] virtual expected<offset> reset_offset(const topic_partition& source, offset wanted,
                                                      const location& found) const = 0;

  /// Commits the starts that were found, and turns those that Kafka refuses into failures.
  virtual void commit_starts(search_result& result) const = 0;

  std::shared_ptr<const settings> options_;
  std::shared_ptr<start_plan> plan_;
  kafka::cluster cluster_;
};

} // namespace weir::detail
