// SPDX-License-Identifier: Apache-2.0
#include <weir/config/combinations.hpp>
#include <weir/runtime/producer/producer_core.hpp>

#include <weir/runtime/control/connection_change.hpp>
#include <weir/runtime/kafka/probe.hpp>
#include <weir/runtime/producer/diagnosis.hpp>

namespace weir::detail {

using std::chrono::steady_clock;

producer_core::producer_core(producer_settings options, std::shared_ptr<kafka::sender> client,
                             std::shared_ptr<doorbell> bell, std::string group)
    : options_{std::move(options)}, group_{std::move(group)}, log_{options_.logger}, bell_{std::move(bell)},
      side_{std::make_unique<side_thread>(bell_)}, client_{std::move(client)} {}

producer_core::~producer_core() {
  bell_->connect({});
  side_.reset();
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
    then(std::move(result));
  };
  if (phase_ != phase::running) {
    refuse({fail(errc::stopped, "the producer is stopping")});
  } else if (!is_bounded && waiting_bytes_ >= options_.memory_budget) {
    refuse({fail(errc::try_later, "the producer's buffer is full; wait for the replies to earlier sets")});
  } else if (auto ready = shipment::prepare(std::move(records), options_)) {
    waiting_bytes_ += (*ready)->footprint();
    waiting_.push_back({std::move(*ready), std::move(then)});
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
  if (const auto valid = check_name("the topic", topic); !valid || phase_ != phase::running)
    then(fail(valid ? error{errc::stopped, "the producer is stopping"} : valid.error()));
  else
    side_->run(ask, std::move(then));
}

void producer_core::transact(transaction_step step, completion then) {
  if (!is_transactional() || phase_ != phase::running)
    then(phase_ == phase::running ? expected<void>{} : fail(errc::stopped, "the producer is stopping"));
  else
    side_->run([client = client_, step = std::move(step), group = group_] { return client->transact(step, group); },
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
  side_->run([check = std::move(check), present = options_.connection] { return check(present); },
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

instant producer_core::turn() {
  bell_->rearm();
  side_->collect();
  if (phase_ >= phase::closing)
    return never;
  const auto now = steady_clock::now();
  const auto give_up_at = std::min(stop_by_, replacement_ ? replacement_->deadline : never);
  if (now >= give_up_at && !sent_.empty())
    client_->purge();
  // An idempotent client gives up when it no longer knows what Kafka has. Its records have failed; later ones need not.
  if (const auto served = client_->poll(); !served && !replacement_ && !is_transactional()) {
    log_.warn(served.error().message + "; the producer goes on with a new one");
    replacement_ = {options_.connection, now, [](const expected<void>&) {}};
    return now;
  }
  if (replacement_ && sent_.empty())
    replace_client(*replacement_);
  if (now >= stop_by_)
    for (; !waiting_.empty(); waiting_.pop_front())
      waiting_.front().then(
          {fail((outcome_ = fail(errc::timed_out, "the producer stopped before all records were sent")).error())});
  for (admit(); !finished_.empty(); admit())
    answer_finished();
  if (phase_ == phase::stopping && sent_.empty() && waiting_.empty())
    close();
  if (replacement_ && sent_.empty())
    return now;
  return now < give_up_at ? give_up_at : now + milliseconds{50};
}

void producer_core::admit() {
  while (!waiting_.empty() && !replacement_ &&
         (sent_.empty() || sent_bytes_ + waiting_.front().records->footprint() <= options_.memory_budget)) {
    const auto next = waiting_.begin();
    sent_.splice(sent_.end(), waiting_, next);
    waiting_bytes_ -= next->records->footprint();
    sent_bytes_ += next->records->footprint();
    next->records->send(*client_, options_.topic, [this, next] { finished_.push_back(next); });
  }
  report_buffer(waiting_bytes_ + sent_bytes_);
}

void producer_core::report_buffer(std::size_t bytes) {
  options_.meter->change(
      [&](producer_status& figures) { figures.buffered_bytes += bytes - std::exchange(reported_bytes_, bytes); });
}

void producer_core::answer_finished() {
  for (const auto done : std::exchange(finished_, {})) {
    // A transaction's side thread is not free for questions, and its region has no time for them.
    const auto target = is_transactional() ? std::nullopt : done->records->late_target(options_.topic);
    if (!target) {
      answer(done, std::nullopt);
    } else if (auto& late = late_[*target]; late.push_back(done), late.size() == 1) {
      side_->run([client = client_, target] { return diagnose_timeout(client->cluster(milliseconds{1000}), *target); },
                 [this, target](const std::optional<error>& cause) {
                   for (const auto waited : std::exchange(late_[*target], {}))
                     answer(waited, cause);
                   late_.erase(*target);
                 });
    }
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
  sent_.erase(done);
  if (!result.outcome && phase_ == phase::stopping && outcome_)
    outcome_ = fail(result.outcome.error());
  then(std::move(result));
}

void producer_core::replace_client(replacement wanted) {
  auto next = options_;
  next.connection = std::move(wanted.connection);
  replacement_.reset();
  wanted.then(kafka::sender::make(next, bell_).map([&](std::shared_ptr<kafka::sender> client) {
    options_ = std::move(next);
    side_->run([old = std::make_shared<decltype(client_)>(
                    std::exchange(client_, std::move(client)))] { return old->reset(), true; },
               [](bool) {});
  }));
}

void producer_core::close() {
  constexpr milliseconds abort_timeout{2000}; // Kafka aborts it later anyway.
  phase_ = phase::closing;
  side_->run(
      [last = std::make_shared<decltype(client_)>(std::move(client_)), aborts = is_transactional(), abort_timeout] {
        if (aborts)
          (*last)->abort(abort_timeout);
        last->reset();
        return true;
      },
      [this](bool) { phase_ = phase::ended; });
}

} // namespace weir::detail
