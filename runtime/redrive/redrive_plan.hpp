// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/cluster.hpp>
#include <weir/runtime/redrive/redrive_progress.hpp>
#include <weir/runtime/redrive/redrive_request.hpp>

namespace weir::detail {

/// What a run does with a record of the dead-letter topic.
enum class letter_fate : std::uint8_t {
  done,        ///< An earlier run has dealt with it, or no run needs to.
  left,        ///< It is not chosen, and waits for a later run.
  passed_over, ///< No run will send it.
  no_redrive,  ///< It is among the chosen, but its header forbids any run to send it.
  chosen,
};

/// One run's decisions about one partition, and its progress there.
class redrive_partition {
public:
  /// `end` is where the log ended before the run began to read.
  redrive_partition(const redrive_request& request, redrive_progress stored, offset end);

  /// Whether the run cannot tell what to send, since the group is in doubt and the request does not say where to start.
  [[nodiscard]] bool lacks_start() const { return progress_.is_in_doubt() && !request_->choice.since; }

  /// The commit before the run. Blanks make it as long as the run can make it, so that Kafka refuses it now or never.
  [[nodiscard]] stored_commit first_commit() const;

  /// Call it for each record, in order.
  letter_fate judge(const raw_message& letter);

  /// Notes that the chosen letters have arrived: all that were judged, or those before `failed`.
  void note_sent(std::optional<offset> failed = std::nullopt);

  /// Notes a letter that has arrived although an earlier one has failed.
  void note_arrived(offset at) { progress_.note_done(choice_, at, at + 1); }

  /// Notes that all records were judged and all chosen ones sent. Markers of transactions may follow the last.
  void finish();

  [[nodiscard]] const redrive_progress& progress() const { return progress_; }

private:
  const redrive_request* request_;
  letter_choice choice_; ///< That of the request, which `sent_before` may narrow.
  redrive_progress progress_;
  std::optional<letter_choice> early_; ///< The letters that `sent_before` passes over.
  offset start_;
  offset next_;
  offset end_;
  std::optional<offset> first_left_;
  bool has_chosen_ = false;
};

using redrive_plan = std::map<topic_partition, redrive_partition>;

/// Gives all partitions of the topics. Fails for a topic that is missing or denied.
expected<partition_list> list_letter_partitions(const kafka::cluster& cluster, const selection& reads);

/// Plans a run from the group's commits, which must have been read before this call. `request` must outlive the plan.
/// Fails if the request names a letter that the partitions cannot have.
expected<redrive_plan> plan_redrive(const redrive_request& request, const kafka::cluster& cluster,
                                    const partition_list& sources, const commit_map& commits);

} // namespace weir::detail
