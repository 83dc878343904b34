// SPDX-License-Identifier: Apache-2.0
// The part of `region_machine` that chooses what comes next, and resets.
#include <weir/runtime/region/region_machine.hpp>

#include <weir/runtime/region/topic_work.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

region_machine::region_machine(region_rules rules, region_effects& effects)
    : rules_{std::move(rules)}, effects_{&effects} {
  if (rules_.has_shared_state || rules_.keeps_assignment)
    partitions_[global_partition()] = {{{offset{0}, {}}}};
}

void region_machine::hear(source_event next) {
  std::visit([this](auto& one) { follow(one); }, next);
}

void region_machine::receive(envelope message) {
  if (message.epoch != epoch_ || !edges_)
    return;
  if (auto* ack = std::get_if<edge_ack>(&message.content)) {
    // Only a transaction limits a drain that gets on.
    if (phase_ == phase::capturing && !rules_.is_transactional)
      deadline_ = deadline_after(effects_->now(), rules_.drain_timeout);
    edges_->acknowledge(message.from, std::move(*ack));
  } else if (auto* captured = std::get_if<captured_state>(&message.content)) {
    collect(message.from, *captured);
  } else if (const auto* restored = std::get_if<restored_state>(&message.content)) {
    if (restored->round == round_)
      awaited_.erase(message.from);
  } else if (auto* problem = std::get_if<fault>(&message.content)) {
    if (problem->culprit == failure_class::record && problem->place) {
      replay_without(*problem->place, problem->reason);
      return;
    }
    const auto place =
        problem->place ? fmt::format(" at {} offset {} of {}", problem->is_exact ? "the record with" : "the batch from",
                                     problem->place->at.value, to_string(problem->place->source))
                       : "";
    problem->reason.message =
        fmt::format("{} failed{}: {}", edges_->shape().describe(message.from), place, problem->reason.message);
    reset(*problem);
  }
}

void region_machine::lose_member(const fault& problem) {
  if (edges_)
    reset(problem);
}

void region_machine::regroup() {
  if (edges_ && regroups_ == regrouping::none)
    regroups_ = regrouping::wanted;
  if (phase_ == phase::backing_off && problem_ && problem_->code == errc::try_later)
    deadline_ = effects_->now();
}

instant region_machine::step() {
  if (auto reason = std::exchange(refusal_, std::nullopt))
    reset({std::move(*reason), failure_class::lasting});
  if (phase_ == phase::restoring && awaited_.empty()) {
    counters_.restore_micros += micros_between(begun_, effects_->now());
    enter(phase::idle);
    start(restoring_);
  }
  if (phase_ == phase::capturing)
    store_if_captured();
  if (phase_ != phase::idle && effects_->now() >= deadline_) {
    if (phase_ == phase::backing_off)
      enter(phase::idle);
    else
      reset_for_lateness();
  }
  if (phase_ == phase::idle)
    choose_work();
  if (phase_ != phase::idle)
    return deadline_;
  if (!resets_.empty() && !adoption_)
    return effects_->now(); // One has been refused, and the next waits.
  return std::min(edges_ ? next_periodic_ : never, adoption_ ? adoption_->ask_at : never);
}

void region_machine::enter(phase next, milliseconds timeout) {
  phase_ = next;
  ++round_;
  deadline_ = deadline_after(effects_->now(), timeout);
}

void region_machine::choose_work() {
  if (!log_changes_.empty()) {
    store_refusal();
    return;
  }
  const bool is_running = !any_is(standing::wanted) && !any_is(standing::staged);
  if (is_running) {
    answer(resetting_, {});
    if (!edges_) // There is no partition, so there is nothing to store.
      answer(waiting_, {});
    if (std::exchange(problem_, std::nullopt))
      report();
  }
  if (adoption_ && effects_->now() >= adoption_->ask_at)
    ask_for_commits();
  if (const auto commits = adoption_ ? adoption_->commits : std::nullopt) {
    judge(*commits);
  } else if (!adoption_ && any_is(standing::wanted)) {
    take();
  } else if (is_running && waiting_.empty() && !resets_.empty()) {
    reset_on_demand();
  } else if (regroups_ == regrouping::due && waiting_.empty() && resetting_.empty()) {
    reset({{errc::stopped, "its members have changed"}, failure_class::nobody});
  } else if (edges_ && is_checkpoint_due()) {
    begin_checkpoint();
  }
}

void region_machine::follow(source_events::granted& next) {
  source_events::partition_counts seen;
  for (auto& [source, given] : next.partitions) {
    unassigned_.erase(source);
    if (given.partition_count > 0) // The count may be older than the partition.
      seen.counts[source.topic] = std::max({seen.counts[source.topic], given.partition_count, source.partition + 1});
    partitions_.try_emplace(source, owned_partition{std::move(given)});
  }
  follow(seen);
}

void region_machine::follow(source_events::opened& next) {
  for (const auto& source : next.partitions)
    if (const auto held = partitions_.find(source);
        next.epoch == epoch_ && held != partitions_.end() && held->second.stage == standing::starting)
      held->second.stage = standing::flowing;
}

void region_machine::follow(source_events::gone& next) {
  partition_list lost;
  for (const auto& source : next.partitions)
    if (const auto held = partitions_.extract(source); held && held.mapped().stage != standing::wanted)
      lost.push_back(source);
  if (!lost.empty())
    reset({{errc::fenced, "this member has lost " + to_string(lost)}, failure_class::nobody});
}

void region_machine::follow(source_events::unassigned& next) {
  unassigned_.insert(next.partitions.begin(), next.partitions.end());
}

void region_machine::follow(source_events::region_request& next) {
  const bool is_reset = next.kind == region_request_kind::reset || next.kind == region_request_kind::reset_to_initial;
  if (next.kind == region_request_kind::leave) // The members have nothing of those that are only wanted.
    std::erase_if(partitions_, [&next](const auto& entry) {
      return entry.second.stage == standing::wanted && next.offsets.contains(entry.first);
    });
  const bool is_needless =
      next.kind == region_request_kind::leave &&
      std::ranges::none_of(next.offsets, [this](const auto& entry) { return partitions_.contains(entry.first); });
  if (problem_ && (phase_ == phase::ended || (!edges_ && !is_reset)))
    effects_->tell(source_commands::answer{next.id, fail(*problem_)});
  else if (is_needless)
    effects_->tell(source_commands::answer{next.id, {}});
  else
    (is_reset ? resets_ : waiting_).push_back(std::move(next));
}

void region_machine::follow(fault& next) {
  if (const auto held = next.place ? partitions_.find(next.place->source) : partitions_.end();
      held != partitions_.end() && held->second.stage == standing::flowing)
    reset(next);
}

void region_machine::reset(const fault& problem) {
  constexpr milliseconds time_to_hear_from_the_group{1000};
  if (phase_ == phase::ended)
    return;
  auto wait = failures_.note(problem);
  if (wait && problem.reason.code == errc::fenced && problem.culprit == failure_class::outside)
    wait = std::max(*wait, time_to_hear_from_the_group);
  counters_.failed_checkpoints += phase_ >= phase::draining && phase_ <= phase::completing ? 1U : 0U;
  counters_.resets += wait && edges_ ? 1U : 0U;
  epoch_ = region_epoch{static_cast<std::uint64_t>(epoch_) + 1};
  effects_->stop_tasks();
  effects_->tell(source_commands::stop_delivery{});
  for (const auto& [sent, size] : std::exchange(in_flight_, {}))
    effects_->tell(
        source_commands::acknowledge{sent}); // It returns the credit. The partition is closed, so nothing is done.
  if (std::exchange(is_output_open_, false) || phase_ == phase::opening_output)
    effects_->close_output();
  edges_.reset();
  adoption_.reset();
  regroups_ = regrouping::none;
  for (auto& [source, held] : partitions_)
    held = {std::move(held.given)};

  const auto reason = wait ? problem.reason : wait.error();
  for (auto* region_requests : {&served_, &waiting_, &resetting_}) {
    for (const auto& next : *region_requests)
      if (next.kind == region_request_kind::leave)
        std::erase_if(partitions_, [&next](const auto& entry) { return next.offsets.contains(entry.first); });
    answer(*region_requests, fail(reason));
  }
  enter(wait ? phase::backing_off : phase::ended, wait.value_or(forever));
  if (problem.culprit != failure_class::nobody || problem.reason.code != errc::stopped) // Otherwise it was asked for.
    problem_ = reason;
  if (!wait) {
    answer(resets_, fail(reason));
    effects_->tell(source_commands::end_consumer{reason});
  } else if (problem.culprit == failure_class::nobody) {
    effects_->log(severity::info, "the region resets: " + reason.message);
  } else {
    answer(resets_, fail(reason));
    effects_->log(severity::warning,
                  fmt::format("the region resets in {}: {}", format_duration(*wait), reason.message));
  }
  report();
}

void region_machine::reset_on_demand() {
  std::vector<source_events::region_request> one{std::move(resets_.front())};
  resets_.erase(resets_.begin());
  const bool returns = one.front().kind == region_request_kind::reset_to_initial;
  if (const auto possible = returns ? check_return_to_start(one.front().offsets) : expected<void>{}; !possible) {
    answer(one, possible);
    return;
  }
  reset({{errc::stopped, returns ? "to its initial state, by a command" : "by a command"}, failure_class::nobody});
  for (auto& [source, held] : partitions_)
    held.forgets = returns;
  resetting_ = std::move(one);
}

expected<void> region_machine::check_return_to_start(const offset_map& beginnings) const {
  for (const auto& [source, held] : partitions_)
    if (const auto first = beginnings.find(source); first != beginnings.end() && held.initial < first->second)
      return fail(errc::offset_out_of_range,
                  fmt::format("{} was first read at offset {}, but its log now begins at {}; to start anew from there, "
                              "without the records before it and with all output written again, give the region "
                              "another name and the start position beginning",
                              to_string(source), held.initial.value, first->second.value));
  return {};
}

void region_machine::answer(std::vector<source_events::region_request>& region_requests,
                            const expected<void>& outcome) {
  for (const auto& next : std::exchange(region_requests, {}))
    effects_->tell(source_commands::answer{next.id, outcome});
}

/// A stage that is slow is not at fault while its batches can be smaller.
void region_machine::reset_for_lateness() {
  auto problem = report_lateness();
  const bool is_busy = phase_ == phase::capturing && problem.culprit == failure_class::task && !in_flight_.empty();
  std::size_t largest = 0;
  for (const auto& [sent, size] : in_flight_)
    largest = std::max(largest, size);
  const bool shrinks = is_busy && batch_limit_.shrink(largest);
  if (shrinks) {
    problem.culprit = failure_class::outside;
    problem.reason.message += fmt::format("; it goes on with batches of up to {} record(s)", batch_limit_.records());
  } else if (is_busy) {
    problem.reason.message += "; if it is only slow, raise drain_timeout";
  }
  reset(problem);
  if (shrinks)
    effects_->tell(source_commands::limit_batches{batch_limit_.records()});
}

fault region_machine::report_lateness() const {
  if (phase_ == phase::taking || phase_ == phase::settling || phase_ == phase::refusing || phase_ == phase::writing ||
      phase_ == phase::completing)
    return {
        {errc::timed_out, "the checkpoint store did not answer within " +
                              format_duration(phase_ == phase::taking ? rules_.reset_timeout : rules_.store_timeout)},
        failure_class::outside};
  if (phase_ != phase::restoring && phase_ != phase::draining && phase_ != phase::capturing)
    return {{errc::timed_out, "Kafka did not answer for the region's transaction in time"}, failure_class::outside};
  std::vector<std::string> late;
  bool is_output_only = phase_ == phase::capturing; // Then Kafka is away, and no member is at fault.
  for (const auto task : awaited_) {
    late.push_back(edges_->shape().describe(task));
    is_output_only = is_output_only && edges_->shape().stages[task.stage].is_output;
  }
  if (late.empty())
    late.emplace_back(phase_ == phase::draining ? "the poller" : "the dead-letter topic, or an acknowledgement");
  const bool is_drain = phase_ != phase::restoring;
  return {{errc::timed_out,
           fmt::format("the {} took longer than {}, waiting for {}", is_drain ? "drain" : "reset",
                       format_duration(is_drain ? rules_.drain_timeout : rules_.reset_timeout), fmt::join(late, ", "))},
          is_output_only ? failure_class::outside : failure_class::task};
}

fault region_machine::store_fault(const error& reason) const {
  if (reason.code == errc::fenced && !rules_.is_in_group)
    return {{errc::fenced, reason.message + "; only one process at a time may read it in this region"},
            failure_class::lasting};
  const bool may_pass =
      is_passing(reason.code) || reason.code == errc::client_failed ||
      reason.code == errc::checkpoint_mismatch; // Taking the partitions again shows what the store has.
  return {reason, may_pass ? failure_class::outside : failure_class::lasting};
}

offset region_machine::output_from(const topic_partition& source) const {
  const auto held = partitions_.find(source);
  return held == partitions_.end() ? no_offset : held->second.output_from;
}

void region_machine::transact(phase during, transaction_step step, std::function<void()> then) {
  constexpr milliseconds time_to_say_why{1000};
  enter(during, step.timeout + time_to_say_why);
  effects_->transact(std::move(step), [this, round = round_, then = std::move(then)](const expected<void>& outcome) {
    if (round != round_)
      return;
    if (outcome)
      then();
    else
      reset(output_fault(outcome.error()));
  });
}

bool region_machine::any_is(standing stage) const {
  return std::ranges::any_of(partitions_, [stage](const auto& entry) { return entry.second.stage == stage; });
}

void region_machine::report() {
  effects_->tell(source_commands::report{counters_, problem_ ? problem_->message : "", gauges_});
}

} // namespace weir::detail
