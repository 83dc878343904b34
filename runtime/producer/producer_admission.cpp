// SPDX-License-Identifier: Apache-2.0
// When a producer hands records to librdkafka, and what it learns of their topics for that.
#include <weir/runtime/producer/producer_core.hpp>

#include <weir/runtime/producer/diagnosis.hpp>
#include <weir/runtime/producer/framing.hpp>

#include <spdlog/fmt/fmt.h>

#include <thread>

namespace weir::detail {

namespace {

using topic_answer = expected<std::optional<kafka::topic_config>>;

topic_answer ask_about_topic(kafka::sender& client, const std::string& topic, const settings& connection,
                             milliseconds timeout, milliseconds missing_timeout) {
  return require_writable(client.cluster(timeout), topic, connection, missing_timeout).map([&] {
    return client.config_of(topic, timeout);
  });
}

bool is_about_topic(errc code) {
  return code == errc::unknown_topic || code == errc::denied;
}

} // namespace

void producer_core::admit() {
  while (!sending_ || send_more(*sending_)) {
    sending_ = nullptr;
    const auto waited = waiting_.size();
    if (waited == 0 || !frame_first_waiting() || !may_send_first_waiting()) {
      if (waiting_.size() == waited)
        break;
      continue;
    }
    const auto next = waiting_.begin();
    sent_.splice(sent_.end(), waiting_, next);
    waiting_bytes_ -= next->records->footprint();
    sent_bytes_ += next->records->footprint();
    sending_ = next->records.get();
    sending_->begin([this, next] { finished_.push_back(next); });
  }
  report_buffer(waiting_bytes_ + sent_bytes_);
}

bool producer_core::frame_first_waiting() {
  auto& first = waiting_.front();
  if (!first.needs_framing)
    return true;
  const auto now = std::chrono::steady_clock::now();
  if (schema_wait_ && now < schema_wait_->next_look)
    return false;
  auto ready = complete_frames(first.records->records(), options_);
  if (!ready && ready.error().outcome.error().code == errc::try_later) {
    auto& reason = ready.error().outcome.error();
    // A region does not wait for an outage here. It resets, and so its status shows the cause.
    const bool gives_up = !reason.message.empty() && !options_.output_topics.empty();
    if (!gives_up && now < deadline_after(first.arrived, delivery_timeout())) {
      auto& wait = schema_wait_ ? *schema_wait_ : schema_wait_.emplace(schema_wait{now, now});
      wait.next_look = now + std::clamp<instant::duration>((now - wait.since) / 4, milliseconds{1}, milliseconds{100});
      if (!reason.message.empty() && !std::exchange(wait.is_reported, true))
        log_.warn(reason.message + "; the producer waits");
      return false;
    }
    reason = {errc::timed_out,
              reason.message.empty() ? "the schema registry has not answered in time" : reason.message};
  }
  schema_wait_.reset();
  auto prepared = std::move(ready).and_then(
      [this](record_set framed) { return produce_request::prepare(std::move(framed), options_); });
  if (!prepared) {
    refuse_first_waiting(std::move(prepared.error()));
    return false;
  }
  waiting_bytes_ = waiting_bytes_ - first.records->footprint() + (*prepared)->footprint();
  first.records = std::move(*prepared);
  first.needs_framing = false;
  return true;
}

bool producer_core::may_send_first_waiting() {
  const auto& first = waiting_.front();
  if (replacement_ || is_looking_up_ ||
      (!sent_.empty() && sent_bytes_ + first.records->footprint() > options_.memory_budget))
    return false;
  // A transaction must stay with its client. If a batch is too large, the region's next producer gets the lower limit.
  if (has_client_failed_ || (batch_bytes_ < client_batch_bytes_ && !is_transactional())) {
    if (!sent_.empty())
      return false;
    if (const auto replaced = replace_client(options_.connection); !replaced) {
      refuse_first_waiting({fail(replaced.error())});
      return false;
    }
  }
  const auto unknown = first.records->find_unknown_topic(
      options_.topic, [this](std::string_view topic) { return topics_.contains(topic); });
  if (!unknown)
    return true;
  const auto& [topic, index] = *unknown;
  const auto last = failed_lookups_.find(topic);
  if (last != failed_lookups_.end() && last->second.began >= first.arrived) {
    auto reason = last->second.reason;
    const bool is_final = is_about_topic(reason.code);
    if (is_final || std::chrono::steady_clock::now() >= deadline_after(first.arrived, delivery_timeout())) {
      reason.message = fmt::format("cannot deliver to '{}'{}: {}{}", topic,
                                   first.records->records().size() > 1 ? ", and none of the set is sent" : "",
                                   is_final ? "" : "it timed out: ", reason.message);
      reason.code = reason.code == errc::unreachable ? errc::timed_out : reason.code;
      refuse_first_waiting({fail(std::move(reason)), index});
      return false;
    }
  }
  look_up(topic);
  return false;
}

bool producer_core::send_more(produce_request& records) {
  const auto now = std::chrono::floor<milliseconds>(std::chrono::system_clock::now());
  auto limits = topics_.end();
  const auto is_covered = [&](const addressed_record& next) {
    if (limits == topics_.end() || limits->first != next.topic)
      limits = topics_.find(next.topic);
    return limits != topics_.end() && limits->second.covers(next.bytes, now);
  };
  while (!records.failure()) {
    if (lone_record_ && records.has_unconfirmed())
      return false;
    if (const auto taken = std::exchange(lone_record_, std::nullopt))
      topics_
          .try_emplace(std::string{taken->topic}, topic_limits::presumed(std::min(batch_bytes_, cautious_batch_bytes)))
          .first->second.widen(taken->bytes, now);
    const auto held = records.send_while(*client_, options_.topic, is_covered);
    if (records.failure())
      break;
    if (!held)
      return true;
    if (sent_.size() > 1 || records.has_unconfirmed())
      return false;
    lone_record_ = held;
    records.send_while(*client_, options_.topic,
                       [is_first = true](const addressed_record&) mutable { return std::exchange(is_first, false); });
  }
  records.drop_unsent({errc::try_later, "an earlier record of its set has failed"});
  return false; // The failed set is answered first, because `stop_at_failure` may refuse the later ones.
}

void producer_core::look_up(const std::string& topic) {
  constexpr milliseconds max_wait{5000}; // Commands wait for the same thread.
  const auto timeout = std::min({options_.broker_timeout, delivery_timeout(), max_wait});
  const auto missing_timeout = failed_lookups_.contains(topic) ? milliseconds{} : new_topic_delay;
  is_looking_up_ = true;
  side_thread_->run(
      [client = client_, topic, connection = options_.connection, timeout, missing_timeout] {
        auto found = ask_about_topic(*client, topic, connection, timeout, missing_timeout);
        if (!found && !is_about_topic(found.error().code))
          std::this_thread::sleep_for(milliseconds{100}); // The next lookup follows at once.
        return found;
      },
      [this, topic, began = std::chrono::steady_clock::now()](const topic_answer& found) {
        is_looking_up_ = false;
        if (found)
          set_topic_limits(topic, *found);
        else
          failed_lookups_[topic] = {found.error(), began};
      });
}

void producer_core::open_transactions(transaction_step step, completion then) {
  using topic_answers = std::map<std::string, topic_answer>;
  const auto ask = [client = client_, topics = options_.output_topics, connection = options_.connection,
                    timeout = step.timeout] {
    topic_answers found;
    for (const auto& topic : topics)
      if (!found.emplace(topic, ask_about_topic(*client, topic, connection, timeout, new_topic_delay)).first->second)
        break;
    return found;
  };
  side_thread_->run(ask, [this, step = std::move(step), then = std::move(then)](const topic_answers& found) {
    expected<void> ready =
        phase_ == phase::running ? expected<void>{} : fail(errc::stopped, "the producer is stopping");
    for (const auto& [topic, answer] : found)
      if (ready)
        ready = answer.map([this, &name = topic](const auto& config) { set_topic_limits(name, config); });
    if (ready && batch_bytes_ < client_batch_bytes_)
      ready = replace_client(options_.connection);
    if (ready)
      run_step(step, then);
    else
      then(ready);
  });
}

void producer_core::set_topic_limits(const std::string& topic, const std::optional<kafka::topic_config>& config) {
  failed_lookups_.erase(topic);
  if (config) {
    // A batch can grow a little when the broker compresses it in another way.
    limit_batches(config->max_batch_bytes - config->max_batch_bytes / 32);
  } else if (!configured_batch_bytes(options_) && batch_bytes_ > cautious_batch_bytes) {
    log_.info(
        fmt::format("Kafka does not tell the limits of the topic '{}', so batches have at most 16 KiB; for larger "
                    "ones, grant DescribeConfigs on it, or set batch_bytes",
                    topic));
    limit_batches(cautious_batch_bytes);
  }
  topics_.insert_or_assign(topic, config ? topic_limits{*config} : topic_limits::presumed(batch_bytes_));
}

void producer_core::revise_limits(const std::string& topic, const produce_result& result) {
  const auto code = result.outcome.error().code;
  // The topic's settings may have changed, so it is looked up again. That also refreshes librdkafka's metadata.
  if (is_refusal(code) || is_about_topic(code))
    topics_.erase(topic);
  if (code == errc::record_too_large && !result.is_exact) {
    limit_batches(std::min(client_batch_bytes_ / 2, cautious_batch_bytes));
    *options_.max_batch_bytes = batch_bytes_;
  }
}

void producer_core::limit_batches(std::int64_t bytes) {
  batch_bytes_ = std::clamp<std::int64_t>(bytes, 1, batch_bytes_);
}

milliseconds producer_core::delivery_timeout() const {
  const auto given = parse_integer(options_.connection.property("message.timeout.ms")).value_or(0);
  return given > 0 ? milliseconds{given} : forever;
}

} // namespace weir::detail
