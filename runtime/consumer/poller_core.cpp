// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/poller_core.hpp>

#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/consumer/poller_report.hpp>
#include <weir/runtime/consumer/settlement_report.hpp>
#include <weir/runtime/direct/make_fetcher.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

/// Keeps the membership alive while nothing else happens, and bounds how late a missed `ack_timeout` is noticed.
constexpr milliseconds service_period{200};

} // namespace

poller_core::poller_core(poller_parts parts, poller_port& port)
    : outside_{parts.outside}, wakeup_{parts.wakeup},
      connections_{std::move(parts.member), std::move(parts.fetchers), outside_->make_side_thread(wakeup_),
                   outside_->make_side_thread(wakeup_)},
      rules_{parts.rules}, allowance_{parts.allowance}, dispatcher_{parts.rules, *this},
      context_{parts.desired.options,
               parts.desired.plan,
               connections_.member->cluster(),
               logger{parts.desired.options->logger},
               &port,
               &dispatcher_,
               connections_.lookups.get()},
      assignment_{context_, *connections_.commits}, watch_{context_, assignment_, *connections_.member, parts.index},
      policy_{make_offset_policy(context_, assignment_, *this)}, is_successor_{parts.is_successor},
      awaited_{std::move(parts.awaited)} {
  context_.policy = policy_.get();
  dispatcher_.apply_desired(parts.desired.paused, parts.desired.limit);
  note_fallback(fallback_reason(*context_.options));
}

poller_core::~poller_core() {
  wakeup_->connect({});
  if (!client_closer_)
    close_clients();
}

void poller_core::add_receiver(receiver_id receiver) {
  dispatcher_.add_receiver(receiver);
  begin();
}

void poller_core::add_missing_receivers(std::size_t count) {
  dispatcher_.add_missing_receivers(count);
  if (count > 0)
    begin();
}

void poller_core::begin() {
  if (phase_ != phase::waiting)
    return;
  phase_ = phase::running;
  context_.now = outside_->now();
  watch_.begin(is_successor_);
}

void poller_core::remove_receiver(receiver_id receiver, const std::string& reason) {
  pools_.erase(receiver);
  dispatcher_.remove_receiver(receiver, reason, outside_->now());
  if (phase_ == phase::running)
    context_.log.warn(dispatcher_.has_receivers() ? reason : reason + "; delivery waits for the next deliver_to");
}

void poller_core::answer(request_id sent, const std::optional<std::string>& failure, failure_cause cause) {
  dispatcher_.answer(sent, failure, outside_->now(), cause);
}

void poller_core::hear_pool(receiver_id pool, stage_report report) {
  if (!dispatcher_.has_receiver(pool)) // Its last report may come after its end.
    return;
  dispatcher_.note_pool(pool, report.wants_more, report.full_topics);
  pools_[pool] = std::move(report);
}

void poller_core::obey(const source_command& next) {
  context_.now = outside_->now();
  if (phase_ < phase::closing)
    policy_->obey(next);
}

void poller_core::commit(milliseconds timeout, completion then) {
  if (phase_ >= phase::closing)
    then(context_.fatal && are_committed(last_partitions_) ? expected<void>{} : outcome_);
  else
    policy_->commit(deadline_after(outside_->now(), timeout), std::move(then));
}

void poller_core::stop(milliseconds timeout, milliseconds patience) {
  context_.now = outside_->now();
  const auto deadline = deadline_after(context_.now, timeout);
  if (deadline >= stop_by_)
    return;
  stop_by_ = deadline;
  patience_ = patience;
  events_deferred_until_ = {};
  if (phase_ >= phase::closing)
    return;
  phase_ = phase::stopping;
  watch_.end();
  const auto time_to_close = std::min<instant::duration>((deadline - context_.now) / 8, std::chrono::seconds{2});
  assignment_.revoke(
      assignment_.owned(), deadline - time_to_close,
      [this](const expected<void>& outcome, std::vector<partition_status> partitions) {
        last_partitions_ = std::move(partitions);
        if (context_.fatal)
          add_failure(outcome_, *context_.fatal);
        if (!outcome)
          add_failure(outcome_, outcome.error());
        phase_ = phase::closing;
        stop_by_ = std::min(stop_by_, context_.now + patience_);
      },
      patience);
}

instant poller_core::poll_once() {
  wakeup_->rearm();
  context_.now = outside_->now();
  if (phase_ >= phase::closing)
    return await_close();
  const auto next = work();
  if (!context_.fatal || phase_ >= phase::stopping)
    return next;
  stop(context_.options->revoke_timeout);
  return context_.now;
}

instant poller_core::work() {
  context_.lookups->collect();
  connections_.commits->collect();
  if (context_.now >= events_deferred_until_ && (context_.now >= next_service_ || connections_.member->has_events()))
    serve_clients();
  // Only the credit that is left after sending calls for more decoding. But among priorities, a record that is not
  // decoded yet may have the first claim to it.
  if (connections_.fetchers.size() == 1)
    dispatcher_.send_ready(context_.now);
  const auto filled = take_fetched();
  const auto next =
      std::min({std::max(next_service_, events_deferred_until_), dispatcher_.step(context_.now), watch_.step(),
                assignment_.step(), dead_letter_writer_.step(), deadlines_.run(context_.now)});
  check_.step();
  policy_->step();
  answer_changes();
  // A fetcher that stopped at the budget does not know that some of it is free again, so the next poll comes at once.
  return std::ranges::all_of(filled, [this](std::size_t level) { return dispatcher_.is_full(level); }) ? next
                                                                                                       : context_.now;
}

void poller_core::close_clients() {
  if (auto probe = stalls_.take_probe())
    connections_.fetchers.push_back(std::move(probe));
  client_closer_.emplace(*outside_, std::move(connections_), wakeup_);
}

instant poller_core::await_close() {
  if (!client_closer_) {
    answer_changes();
    policy_->close();
    assignment_.commits().step(); // Answers the last commit requests.
    consumer_status last;
    for (const auto& fetcher : connections_.fetchers)
      fetcher->add_figures(last);
    context_.counters += last.counters;
    close_clients();
  }
  const bool is_closed = client_closer_ && client_closer_->is_done();
  if (!is_closed && context_.now < stop_by_)
    return stop_by_;
  if (!is_closed && phase_ != phase::ended)
    add_failure(outcome_, {errc::timed_out, "the Kafka client did not close in time"});
  phase_ = phase::ended;
  return never;
}

void poller_core::serve_clients() {
  if (context_.now >= next_service_) {
    next_service_ = context_.now + service_period;
    serve_fetchers();
  }
  const auto events = connections_.member->poll();
  if (!events)
    context_.fail_poller(events.error(), events.error().code == errc::denied);
  else
    for (auto event : *events) {
      if (const auto* tasks = tasks_of(*context_.options)) // The group shares out only the leads.
        event.partitions = tasks->with_followers(event.partitions);
      follow_group(event);
    }
}

void poller_core::follow_group(const assignment_event& event) {
  watch_.note_rebalance(event);
  if (event.change == assignment_change::lost) {
    if (phase_ == phase::running)
      assignment_.abandon_revocation();
    assignment_.lose(event.partitions);
  } else if (phase_ != phase::running) {
    return; // The stop revokes all partitions, and closing the member answers the group.
  } else if (event.change == assignment_change::assigned) {
    ++context_.counters.rebalances;
    awaited_.clear();
    assignment_.take(watch_.wanted(event.partitions));
  } else {
    assignment_.revoke(event.partitions, context_.now + context_.options->revoke_timeout,
                       [this, sources = event.partitions](const expected<void>& outcome, const auto& /*partitions*/) {
                         assignment_.report_release(sources, outcome);
                         // KIP-848 sends no assignment after a revoke that leaves the rest as it is.
                         if (context_.options->group_protocol == group_protocol::consumer)
                           watch_.note_end_of_rebalance();
                         last_release_ = context_.now;
                         connections_.member->release();
                       });
  }
}

void poller_core::deliver(receiver_id receiver, request_id sent, const packed_batch& batch) {
  policy_->deliver(receiver, sent, batch);
}

void poller_core::settled(const topic_partition& source, const settlement& result) {
  assignment_.commits().count(result.acknowledged);
  if (!context_.options->priorities.empty())
    acknowledged_by_priority_[source.topic] += result.acknowledged;
  report_settlement(context_, source, result);
  for (const auto& letters : result.dead_lettered)
    dead_letter_writer_.write_dead_letter(letters);
}

bool poller_core::is_finished() const {
  return context_.options->until_end && is_settled() && policy_->is_finished();
}

bool poller_core::is_failure_lasting() const {
  return context_.is_lasting || (context_.fatal && !policy_->can_restart_after(*context_.fatal));
}

} // namespace weir::detail
