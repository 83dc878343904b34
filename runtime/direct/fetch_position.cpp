// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/fetch_position.hpp>

#include <weir/runtime/direct/records/batch_scan.hpp>
#include <weir/runtime/kafka/error_text.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::direct {

namespace {

using kafka::fetch_outcome;

/// Elections and new topics cause errors for a moment. Only one that lasts this long is reported.
constexpr milliseconds usual_disruption{2000};
constexpr milliseconds slowest_retry{1000};

} // namespace

void fetch_position::start(offset from) {
  ++stamp_;
  if (from > next_)
    epochs_.clear();
  epochs_.rewind_to(from);
  next_ = from;
  follows_batch_ = is_out_of_range_ = false;
  buffered_ = 0;
  without_batch_since_ = never;
  phase_ = phase::located;
  resume();
}

void fetch_position::resume() {
  activity_ = activity::running;
  is_end_reported_ = false;
  if (phase_ == phase::finished)
    return;
  reported_.clear();
  failing_since_ = never;
  not_before_ = {};
  outdated_lookups_ = context_->lookups;
  locate();
}

void fetch_position::locate() {
  phase_ = phase::locating;
  context_->lookup_due = std::min(context_->lookup_due, not_before_);
}

void fetch_position::finish(fetch_outcome outcome, offset at, std::string problem) {
  context_->arrivals.push_back({.source = source_, .outcome = outcome, .next = at, .problem = std::move(problem)});
  ++stamp_;
  unlink();
  phase_ = phase::finished;
  leader_ = no_broker;
  earlier_epochs_ = 0;
  doubts_id_ = false;
}

fetch_position::need fetch_position::next_need() const {
  if (activity_ != activity::running || phase_ == phase::finished)
    return need::nothing;
  if (phase_ == phase::locating)
    return need::lookup;
  return must_validate_ && epochs_.last() != no_epoch ? need::validation : need::fetch;
}

partition_query fetch_position::query() const {
  return {source_.topic, id_, source_.partition, leader_epoch_, next_, epochs_.last()};
}

void fetch_position::check_name() {
  const auto trusted_for = slowest_retry * (1 + name_checks_) + milliseconds{context_->options.ceilings.max_wait_ms};
  if (context_->now > answered_at_ + trusted_for) {
    ++name_checks_;
    outdated_lookups_ = context_->lookups;
    locate();
  }
}

bool fetch_position::apply_metadata(const metadata_response::topic& topic, const metadata_response::partition* found) {
  if (next_need() == need::nothing || context_->lookups <= outdated_lookups_)
    return true;
  if (topic.code == kafka_error::none && !accepts_topic_id(topic.id))
    return false;
  if (topic.code != kafka_error::none || found == nullptr || found->leader == no_broker) {
    // A leader that answers knows better than the broker that was asked.
    const auto usual_silence = usual_disruption + milliseconds{context_->options.ceilings.max_wait_ms};
    if (phase_ != phase::locating && context_->now < answered_at_ + usual_silence)
      return true;
    const auto lack = found == nullptr ? kafka_error::unknown_topic_or_partition : kafka_error::leader_not_available;
    apply_error(topic.code == kafka_error::none ? lack : topic.code);
    return true;
  }
  const bool is_current = accepts_epoch(found->leader_epoch);
  if (phase_ == phase::finished)
    return true;
  if (!is_current && !is_linked()) { // It has no leader that could settle the matter.
    retry("the leader epoch has fallen");
    return false;
  }
  if (is_current && (found->leader != leader_ || found->leader_epoch != leader_epoch_)) {
    ++stamp_;
    unlink();
    leader_ = found->leader;
    leader_epoch_ = found->leader_epoch;
    must_validate_ = true;
    not_before_ = {};
  }
  phase_ = phase::located;
  answered_at_ = context_->now;
  return is_current;
}

/// The broker that was asked may be behind, and know only the topic's predecessor. So a second lookup must agree.
bool fetch_position::accepts_topic_id(const topic_id& id) {
  if (id == topic_id{} || id_ == topic_id{} || id == id_) {
    id_ = id == topic_id{} ? id_ : id;
    doubts_id_ = false;
    return true;
  }
  ++stamp_;
  if (std::exchange(doubts_id_, true))
    finish(fetch_outcome::replaced, next_, "the topic has a new id");
  else
    retry("the topic has a new id");
  return false;
}

/// An epoch that stays lower, while the leader refuses ours, belongs to another log.
bool fetch_position::accepts_epoch(std::int32_t epoch) {
  constexpr int enough_lookups = 5;
  const bool has_id = id_ != topic_id{};
  if (epoch != no_epoch && epoch < leader_epoch_) {
    const auto patience =
        has_id ? context_->options.broker_timeout : std::min(usual_disruption, context_->options.broker_timeout);
    if (++earlier_epochs_ < enough_lookups || !has_failed_for(patience))
      return false;
    if (!has_id)
      finish(fetch_outcome::replaced, next_, "the leader epoch has begun again");
  }
  earlier_epochs_ = 0;
  return true;
}

void fetch_position::apply_epoch_end(const epoch_end& answer) {
  if (answer.code != kafka_error::none)
    apply_error(answer.code);
  else if (answer.end < offset{0} || answer.epoch < 0)
    finish(fetch_outcome::out_of_range, next_, "the leader does not know the epoch of the last batch");
  else if (const auto intact_to = epochs_.intact_to(answer); intact_to < next_)
    finish(fetch_outcome::truncated, intact_to, fmt::format("the log was truncated at offset {}", intact_to.value));
  else
    skip_validation();
}

void fetch_position::skip_validation() {
  must_validate_ = false;
  if (is_out_of_range_)
    finish(fetch_outcome::out_of_range, next_, "the offset is out of range");
}

void fetch_position::note_out_of_range() {
  is_out_of_range_ = must_validate_ = true;
  if (epochs_.last() == no_epoch)
    skip_validation();
}

bool fetch_position::apply_fetch(fetch_response::partition& answer, const response_buffer& buffer, bool is_first) {
  if (answer.code != kafka_error::none) {
    apply_error(answer.code);
    return false;
  }
  if (answer.preferred_replica >= 0 && answer.preferred_replica != leader_) {
    finish(fetch_outcome::unsupported, next_, "is to be read from a follower, its leader says");
    return false;
  }
  answered_at_ = context_->now;
  name_checks_ = 0;
  is_isolated_ = false;
  must_validate_ = false;
  high_watermark_ = answer.high_watermark < offset{0} ? high_watermark_ : answer.high_watermark;
  const auto scan = scan_batches(answer.batches, next_, follows_batch_ && leader_epoch_ != no_epoch);
  const bool has_moved = scan.next > next_;
  const bool is_read_committed = context_->options.ceilings.is_read_committed;
  if (has_moved) {
    for (const auto& [epoch, first] : scan.epochs)
      note_epoch(epoch, first);
    if (!is_read_committed)
      answer.aborted.clear();
    context_->arrivals.push_back({.source = source_,
                                  .buffer = buffer,
                                  .batches = {scan.batches, aborted_filter{std::move(answer.aborted)}},
                                  .log_end = high_watermark_});
    buffered_ += scan.batches.size();
    next_ = scan.next;
    follows_batch_ = true;
    is_end_reported_ = false;
  }
  if (scan.stop) {
    finish(scan.stop->outcome, scan.stop->at, scan.stop->problem);
    return has_moved;
  }
  const auto end = is_read_committed && answer.last_stable >= offset{0} ? answer.last_stable : answer.high_watermark;
  const bool has_reached_end = end >= offset{0} && next_ >= end;
  if (!has_moved && !answer.batches.empty() && (is_first || !scan.batches.empty()) && !has_reached_end) {
    note_no_progress(!scan.batches.empty());
    return false;
  }
  failing_since_ = never;
  if (has_moved || has_reached_end)
    without_batch_since_ = never;
  if (next_ == end && !is_end_reported_)
    context_->arrivals.push_back({.source = source_, .outcome = fetch_outcome::end, .next = end});
  else if (!reported_.empty() && !has_moved) // Tells that the problem is over.
    context_->arrivals.push_back({.source = source_});
  is_end_reported_ = next_ == end;
  is_at_end_ = has_reached_end;
  reported_.clear();
  return has_moved;
}

void fetch_position::note_epoch(std::int32_t epoch, offset first) {
  if (epoch < 0 || epoch > leader_epoch_)
    epochs_.clear(); // The last epoch that is known is no longer that of the last batch.
  else
    epochs_.note(epoch, first);
}

void fetch_position::note_unusable_response(const std::string& problem) {
  without_batch_since_ = std::min(without_batch_since_, context_->now);
  if (context_->now >= without_batch_since_ + context_->options.broker_timeout)
    finish(fetch_outcome::unreadable, next_, problem);
}

void fetch_position::note_no_progress(bool has_whole_batch) {
  const std::string problem = has_whole_batch ? "the broker sends only record batches from before the offset"
                                              : "the broker sends only the start of a record batch";
  note_unusable_response(problem + ", as it does if a batch's header is damaged");
  if (phase_ != phase::finished)
    report_and_back_off(problem);
}

/// For a problem that no new leader would cure, so that the first retry waits too.
void fetch_position::report_and_back_off(const std::string& problem) {
  failing_since_ = std::min(failing_since_, context_->now);
  retry(problem);
  report(fetch_outcome::trouble, problem);
}

void fetch_position::apply_error(kafka_error code) {
  const std::string text = kafka::error_text(static_cast<std::int16_t>(code));
  switch (code) {
    case kafka_error::offset_out_of_range:
      note_out_of_range();
      break;
    case kafka_error::corrupt_message:
      finish(fetch_outcome::unreadable, next_, text);
      break;
    case kafka_error::unsupported_version:
    case kafka_error::unsupported_compression_type:
      finish(fetch_outcome::unsupported, next_, "is on a broker that refuses the fetch (" + text + ")");
      break;
    case kafka_error::topic_authorization_failed:
      not_before_ = context_->now + slowest_retry;
      high_watermark_ = no_offset;
      locate();
      report(fetch_outcome::denied, text);
      break;
    case kafka_error::unknown_topic_or_partition:
    case kafka_error::leader_not_available:
    case kafka_error::not_leader_or_follower:
    case kafka_error::broker_not_available:
    case kafka_error::replica_not_available:
    case kafka_error::kafka_storage_error:
    case kafka_error::fenced_leader_epoch:
    case kafka_error::unknown_leader_epoch:
    case kafka_error::offset_not_available:
    case kafka_error::unknown_topic_id:
    case kafka_error::inconsistent_topic_id:
      retry(text);
      break;
    default:
      report_and_back_off(text);
  }
}

/// The first retry comes at once, since the leader has most likely moved. Then the wait grows with the time of failure.
void fetch_position::retry(const std::string& problem) {
  if (failing_since_ == never) {
    failing_since_ = context_->now;
  } else {
    const auto growing = std::min<instant::duration>((context_->now - failing_since_) / 4, slowest_retry);
    not_before_ = context_->now + std::max<instant::duration>(growing, context_->options.error_backoff);
  }
  high_watermark_ = no_offset;
  locate();
  if (is_stuck())
    report(fetch_outcome::trouble, problem);
}

bool fetch_position::is_stuck() const {
  return next_need() == need::lookup && has_failed_for(std::min(usual_disruption, context_->options.broker_timeout));
}

void fetch_position::report(fetch_outcome outcome, const std::string& problem) {
  is_end_reported_ = false;
  if (std::exchange(reported_, problem) != problem)
    context_->arrivals.push_back({.source = source_, .outcome = outcome, .next = next_, .problem = problem});
}

} // namespace weir::detail::direct
