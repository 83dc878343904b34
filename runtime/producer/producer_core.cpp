// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/combinations.hpp>
#include <weir/runtime/producer/producer_core.hpp>

#include <weir/runtime/kafka/connection_change.hpp>
#include <weir/runtime/kafka/probe.hpp>
#include <weir/runtime/producer/diagnosis.hpp>
#include <weir/runtime/producer/framing.hpp>

namespace weir::detail {

using std::chrono::steady_clock;

namespace {

constexpr const char* not_after_failure = "it is not sent, because an earlier set has failed";
constexpr const char* stopped_early = "the producer stopped before all records were sent";

} // namespace

producer_core::producer_core(producer_settings options, std::shared_ptr<kafka::sender> client,
                             std::shared_ptr<waker> wakeup, std::string group)
    : options_{std::move(options)}, group_{std::move(group)}, log_{options_.logger}, wakeup_{std::move(wakeup)},
      side_thread_{std::make_unique<side_thread>(wakeup_)},
      batch_bytes_{configured_batch_bytes(options_).value_or(default_batch_bytes)}, client_batch_bytes_{batch_bytes_},
      client_{std::move(client)} {
  limit_batches(*options_.max_batch_bytes);
}

producer_core::~producer_core() {
  wakeup_->connect({});
  side_thread_.reset();
  report_buffer(0);
  for (auto* jobs : {&sent_, &waiting_})
    for (const auto& next : *jobs)
      next.then({fail(errc::stopped, "the producer has ended")});
  if (replacement_)
    replacement_->then(fail(errc::stopped, "the producer has ended"));
}

void producer_core::submit(record_set records, bool is_bounded, produce_handler then) {
  const auto refuse = [&, count = records.size()](produce_result result) {
    options_.meter->change([count](producer_status& figures) { figures.failed += count; });
    has_set_failed_ = true;
    then(std::move(result));
  };
  if (phase_ != phase::running) {
    refuse({fail(errc::stopped, "the producer is stopping")});
  } else if (has_set_failed_ && options_.stop_at_failure) {
    refuse({fail(errc::stopped, not_after_failure)});
  } else if (!is_bounded && waiting_bytes_ >= options_.memory_budget) {
    refuse({fail(errc::try_later, "the producer's buffer is full; wait for the replies to earlier sets")});
  } else if (needs_framing(records, options_)) {
    const auto count = records.size();
    auto given = std::make_unique<produce_request>(std::move(records), std::vector<std::size_t>{}, count);
    waiting_bytes_ += given->footprint();
    waiting_.push_back({std::move(given), std::move(then), steady_clock::now(), true});
    admit();
  } else if (auto ready = produce_request::prepare(std::move(records), options_)) {
    waiting_bytes_ += (*ready)->footprint();
    waiting_.push_back({std::move(*ready), std::move(then), steady_clock::now()});
    admit();
  } else {
    refuse(std::move(ready.error()));
  }
}

void producer_core::count_partitions(const std::string& topic,
                                     std::function<void(const expected<std::int32_t>&)> then) {
  const auto ask = [client = client_, topic, timeout = options_.broker_timeout] {
    return client->cluster(timeout)
        .topics({read_mode::subscription, {topic}})
        .and_then([&](kafka::topic_map found) -> expected<std::int32_t> {
          if (const auto& layout = found[topic]; !layout.partitions.empty())
            return static_cast<std::int32_t>(layout.partitions.size());
          return fail(
              found[topic].problem.value_or(error{errc::unknown_topic, "the topic '" + topic + "' has no partitions"}));
        });
  };
  if (const auto valid = check_name("the topic", topic); !valid || phase_ != phase::running) {
    then(fail(valid ? error{errc::stopped, "the producer is stopping"} : valid.error()));
    return;
  }
  ++open_counts_;
  side_thread_->run(ask, [this, then = std::move(then)](const expected<std::int32_t>& count) {
    --open_counts_;
    then(count);
  });
}

void producer_core::transact(transaction_step step, completion then) {
  if (!is_transactional() || phase_ != phase::running)
    then(phase_ == phase::running ? expected<void>{} : fail(errc::stopped, "the producer is stopping"));
  else if (step.action == transaction_action::open)
    open_transactions(std::move(step), std::move(then));
  else
    run_step(std::move(step), std::move(then));
}

void producer_core::run_step(transaction_step step, completion then) {
  side_thread_->run(
      [client = client_, step = std::move(step), group = group_] { return client->transact(step, group); },
      std::move(then));
}

void producer_core::reconnect(const update_brokers_request& wanted, completion then) {
  check_and_replace(
      [wanted](const settings& present) {
        return with_brokers(present, wanted).and_then([&](const settings& next) {
          return kafka::list_live_brokers(next).and_then([&](const broker_list& live) {
            return check_cluster(present, next, live, wanted.start).map([&](bool) { return next; });
          });
        });
      },
      std::move(then));
}

void producer_core::reconnect(const update_credentials_request& wanted, completion then) {
  check_and_replace(
      [wanted](const settings& present) {
        return with_credentials(present, wanted, client_role::producer).and_then([](const settings& next) {
          return kafka::list_live_brokers(next).map([&](const broker_list&) { return next; });
        });
      },
      std::move(then));
}

template <class Check>
void producer_core::check_and_replace(Check check, completion then) {
  if (is_checking_ || replacement_ || phase_ != phase::running) {
    then(fail(errc::try_later, "the producer is stopping, or another command is under way"));
    return;
  }
  is_checking_ = true;
  side_thread_->run([check = std::move(check), present = options_.connection] { return check(present); },
                    [this, then = std::move(then)](const expected<settings>& next) {
                      is_checking_ = false;
                      if (next)
                        replacement_ = {*next, steady_clock::now() + options_.broker_timeout, then};
                      else
                        then(fail(next.error()));
                    });
}

void producer_core::stop(milliseconds timeout) {
  stop_by_ = std::min(stop_by_, deadline_after(steady_clock::now(), is_transactional() ? milliseconds{} : timeout));
  phase_ = std::max(phase_, phase::stopping);
}

instant producer_core::poll_once() {
  wakeup_->rearm();
  if (side_thread_)
    side_thread_->collect();
  const auto now = steady_clock::now();
  // librdkafka may stay in a call past its timeout, so the side thread is abandoned. That waits for the lookups whose
  // replies are owed, because those replies must be sent from this thread.
  if (phase_ == phase::closing && now >= close_by_ && open_counts_ == 0 && !is_checking_) {
    side_thread::abandon(std::move(side_thread_));
    phase_ = phase::ended;
  }
  if (phase_ >= phase::closing)
    return now < close_by_ ? close_by_ : never;
  const auto abort_at = std::min(stop_by_, replacement_ ? replacement_->deadline : never);
  if ((now >= abort_at || has_client_failed_) && !sent_.empty())
    abort_sent();
  // An idempotent client fails for good when it no longer knows what Kafka has. A new client takes the later records.
  if (const auto served = client_->poll(); !served && !is_transactional() && !std::exchange(has_client_failed_, true)) {
    log_.warn(served.error().message + "; the producer goes on with a new one");
    return now;
  }
  if (replacement_ && sent_.empty()) {
    auto wanted = std::move(*replacement_);
    replacement_.reset();
    topics_.clear(); // Another cluster or user may get other answers.
    failed_lookups_.clear();
    wanted.then(replace_client(std::move(wanted.connection)));
  }
  while (now >= stop_by_ && !waiting_.empty())
    refuse_first_waiting({fail(errc::timed_out, stopped_early)});
  for (admit(); !finished_.empty(); admit())
    answer_finished();
  if (phase_ == phase::stopping && sent_.empty() && waiting_.empty()) {
    close();
    return close_by_;
  }
  if (replacement_ && sent_.empty())
    return now;
  const auto due = now < abort_at && (!has_client_failed_ || sent_.empty()) ? abort_at : now + milliseconds{50};
  return schema_wait_ ? std::min(due, schema_wait_->next_look) : due;
}

void producer_core::abort_sent() {
  if (sending_)
    sending_->drop_unsent({errc::try_later, "the producer gave up before it was sent"});
  client_->purge();
  for (const auto& [target, jobs] : std::exchange(late_, {}))
    for (const auto waited : jobs)
      answer(waited, std::nullopt);
}

void producer_core::report_buffer(std::size_t bytes) {
  options_.meter->change(
      [&](producer_status& figures) { figures.buffered_bytes += bytes - std::exchange(reported_bytes_, bytes); });
}

void producer_core::answer_finished() {
  for (const auto done : std::exchange(finished_, {})) {
    const auto* failure = done->records->failure();
    // A transactional producer diagnoses no timeout: its side thread runs the transaction, and its region cannot wait.
    if (!failure || failure->code != errc::timed_out || is_transactional()) {
      answer(done, failure && failure->code == errc::try_later ? client_->denial() : std::nullopt);
      continue;
    }
    const auto target = done->records->failed_target(options_.topic);
    auto& late = late_[target];
    late.push_back(done);
    if (late.size() == 1)
      side_thread_->run(
          [client = client_, target] { return diagnose_timeout(client->cluster(milliseconds{1000}), target); },
          [this, target](const std::optional<error>& cause) {
            if (const auto jobs = late_.extract(target))
              for (const auto waited : jobs.mapped())
                answer(waited, cause);
          });
  }
}

void producer_core::answer(job_list::iterator done, const std::optional<error>& cause) {
  auto result = done->records->finish(options_.topic, cause);
  const auto then = std::move(done->then);
  sent_bytes_ -= done->records->footprint();
  options_.meter->change([&, &records = done->records->records()](producer_status& figures) {
    (result.outcome ? figures.delivered : figures.failed) += records.size();
    figures.delivered_bytes += result.outcome ? records.bytes().size() : 0;
  });
  if (sending_ == done->records.get()) {
    sending_ = nullptr;
    lone_record_.reset();
  }
  if (!result.outcome) {
    revise_limits(done->records->failed_target(options_.topic).topic, result);
    note_failure(result.outcome.error());
  }
  sent_.erase(done);
  const bool stops = !result.outcome && options_.stop_at_failure;
  then(std::move(result));
  if (stops && sending_)
    sending_->drop_unsent({errc::stopped, not_after_failure});
  if (stops && !waiting_.empty())
    refuse_first_waiting({fail(errc::stopped, not_after_failure)});
}

void producer_core::refuse_first_waiting(produce_result result) {
  note_failure(result.outcome.error());
  schema_wait_.reset();
  for (bool goes_on = true; goes_on; goes_on = options_.stop_at_failure && !waiting_.empty()) {
    const auto refused = std::move(waiting_.front());
    waiting_.pop_front();
    waiting_bytes_ -= refused.records->footprint();
    options_.meter->change([&](producer_status& figures) { figures.failed += refused.records->records().size(); });
    refused.then(std::exchange(result, {fail(errc::stopped, not_after_failure)}));
  }
}

void producer_core::note_failure(const error& reason) {
  has_set_failed_ = true;
  if (phase_ == phase::stopping && outcome_)
    outcome_ = fail(reason);
}

expected<void> producer_core::replace_client(settings connection) {
  auto next = options_;
  next.connection = connection;
  next.connection.properties["batch.size"] = std::to_string(batch_bytes_);
  return kafka::sender::make(next, wakeup_).map([&](std::shared_ptr<kafka::sender> client) {
    options_.connection = std::move(connection);
    client_batch_bytes_ = batch_bytes_;
    has_client_failed_ = false;
    side_thread_->run([old = std::make_shared<decltype(client_)>(
                           std::exchange(client_, std::move(client)))] { return old->reset(), true; },
                      [](bool) {});
  });
}

void producer_core::close() {
  constexpr milliseconds abort_timeout{2000}; // Kafka aborts an open transaction later anyway.
  phase_ = phase::closing;
  close_by_ = std::max(stop_by_, steady_clock::now() + (is_transactional() ? abort_timeout : milliseconds{}) +
                                     std::chrono::seconds{1});
  side_thread_->run(
      [last = std::make_shared<decltype(client_)>(std::move(client_)), aborts = is_transactional(), abort_timeout] {
        if (aborts)
          (*last)->abort(abort_timeout);
        last->reset();
        return true;
      },
      [this](bool) { phase_ = phase::ended; });
}

} // namespace weir::detail
