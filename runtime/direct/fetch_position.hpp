// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/epoch_history.hpp>
#include <weir/runtime/direct/fetch_context.hpp>
#include <weir/runtime/direct/messages/metadata.hpp>

#include <boost/intrusive/list_hook.hpp>

namespace weir::detail::direct {

using leader_hook = boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

/// Where one partition is fetched next, from which leader, and what each answer about it means. Its results go to the
/// context's arrivals. The hook puts it into its leader's list.
class fetch_position : public leader_hook, public std::enable_shared_from_this<fetch_position> {
public:
  /// The request that the partition needs next.
  enum class need : std::uint8_t { lookup, validation, fetch, nothing };

  fetch_position(fetch_context& context, topic_partition source) : context_{&context}, source_{std::move(source)} {}

  /// Voids the requests under way. What is known of the log before `from` is kept.
  void start(offset from);

  /// A paused partition sends no request, but takes the answers to those under way.
  void pause() { activity_ = activity::paused; }
  /// The same for a partition that may resume at once, so that no long fetch of the others should be under way.
  void defer() { activity_ = activity::deferred; }
  [[nodiscard]] bool is_deferred() const { return activity_ == activity::deferred; }
  void resume();

  /// Ends the partition with an outcome that stops it. What is known of its log stays: a start may void the outcome
  /// before the caller has seen it, and must then come to the same one.
  void finish(kafka::fetch_outcome outcome, offset at, std::string problem);

  /// Ends the partition as `unsupported`.
  void refuse_broker(const std::string& reason) {
    finish(kafka::fetch_outcome::unsupported, next_, "needs a broker that the direct fetcher cannot use: " + reason);
  }

  /// Takes what the latest lookup says of the topic, and of this partition if the topic has it. Returns false if that
  /// contradicts what is known, so that another broker should be asked.
  bool apply_metadata(const metadata_response::topic& topic, const metadata_response::partition* found);
  void apply_epoch_end(const epoch_end& answer);

  /// For a broker that cannot tell where an epoch ends.
  void skip_validation();

  /// Returns whether the position has moved. Only the `first` partition with bytes must get a whole batch.
  bool apply_fetch(fetch_response::partition& answer, const response_buffer& buffer, bool is_first);

  /// Has the partition fetched by itself, until it gets an answer.
  void isolate() { is_isolated_ = true; }
  [[nodiscard]] bool is_isolated() const { return is_isolated_; }

  /// Ends the partition as `unreadable` once its responses have been of no use for `broker_timeout`.
  void note_unusable_response(const std::string& problem);

  /// Makes the partition look up its leader again, after a backoff. A problem that lasts is reported.
  void retry(const std::string& problem);

  /// A fetch by name cannot tell a topic from its successor, so after a time without answers, a lookup comes first.
  void check_name();

  void note_decoded(std::size_t bytes) { buffered_ -= std::min(bytes, buffered_); }

  [[nodiscard]] need next_need() const;
  [[nodiscard]] partition_query query() const;
  [[nodiscard]] const topic_partition& source() const { return source_; }
  [[nodiscard]] std::int32_t leader() const { return leader_; }

  /// An answer counts only if this is what it was when the request left.
  [[nodiscard]] std::uint64_t stamp() const { return stamp_; }
  [[nodiscard]] instant not_before() const { return not_before_; }
  [[nodiscard]] std::size_t buffered() const { return buffered_; }
  [[nodiscard]] offset high_watermark() const { return high_watermark_; }
  [[nodiscard]] bool is_at_end() const { return is_at_end_; }

  /// Whether the partition has failed for longer than an election takes.
  [[nodiscard]] bool is_stuck() const;

private:
  enum class phase : std::uint8_t { locating, located, finished };
  enum class activity : std::uint8_t { running, deferred, paused };

  void locate();
  bool accepts_topic_id(const topic_id& id);
  bool accepts_epoch(std::int32_t epoch);
  void apply_error(kafka_error code);
  void note_out_of_range();
  void note_epoch(std::int32_t epoch, offset first);
  void note_no_progress(bool has_whole_batch);
  void report_and_back_off(const std::string& problem);
  void report(kafka::fetch_outcome outcome, const std::string& problem);
  [[nodiscard]] bool has_failed_for(milliseconds time) const { return context_->now - time >= failing_since_; }

  fetch_context* context_;
  topic_partition source_;
  phase phase_ = phase::finished;
  activity activity_ = activity::running;
  bool is_isolated_ = false;
  std::uint64_t stamp_ = 0;

  offset next_ = no_offset;
  bool follows_batch_ = false; ///< A fetched batch ends just before `next_`.
  bool is_at_end_ = false;     ///< The last fetch found nothing more to read.
  bool is_end_reported_ = false;
  offset high_watermark_ = no_offset;
  std::size_t buffered_ = 0; ///< The bytes that have arrived, and are not decoded yet.

  topic_id id_{};
  std::int32_t leader_ = no_broker;
  std::int32_t leader_epoch_ = no_epoch;
  std::uint64_t outdated_lookups_ = 0; ///< The lookups up to this number began before the partition did.
  int earlier_epochs_ = 0;             ///< Lookups in a row that gave an earlier epoch.
  bool doubts_id_ = false;             ///< The last lookup gave another id.
  instant answered_at_;
  int name_checks_ = 0; ///< Since the last fetch. Each gives the next more time, or a slow link could never fetch.
  epoch_history epochs_;
  bool must_validate_ = false;
  bool is_out_of_range_ = false; ///< The validation is to tell a truncated log from one that retention has cut.

  instant not_before_;
  instant failing_since_ = never;
  instant without_batch_since_ = never;
  std::string reported_;
};

} // namespace weir::detail::direct
