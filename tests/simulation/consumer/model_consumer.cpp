// SPDX-License-Identifier: Apache-2.0
#include "model_consumer.hpp"

#include <cstring>

#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <utility>

namespace weir::test::simulated {

using detail::assignment_snapshot;
using detail::desired_state_change;
using detail::poller_core;
using std::chrono::milliseconds;

/// Reads Weir's log, because the losses that Weir reports there decide what the checks allow.
class log_observer final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
public:
  explicit log_observer(world& shared) : world_{&shared} {}

protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string_view line{message.payload.data(), message.payload.size()};
    auto* const writer = model_poller::running;
    world_->notes.trace("client {} logs: {}", writer ? writer->client().id : 0, line);
    if (line.starts_with("the log of t["))
      note_truncation(line[std::strlen("the log of t[")] - '0', std::stoll(std::string{line.substr(line.rfind(' '))}));
    if (line.find("at-most-once delivery cannot tell") != std::string_view::npos)
      note_skip(std::string{line});
    if (writer && line.starts_with("the handover was not clean"))
      writer->client().has_reported_unclean_revocation = writer->client().had_unclean_revocation = true;
  }

  void flush_() override {}

private:
  /// The line begins as in "skipped offsets 4 to 7 of t[1]".
  void note_skip(const std::string& line) const {
    const auto number_after = [&line](std::string_view word) {
      return std::stoi(line.substr(line.find(word) + word.size()));
    };
    world_->notes.require(world_->is_at_most_once() && world_->has_lost_records, "records are skipped without cause");
    world_->records.excuse(number_after("t["), number_after(" to ") + 1, number_after("offsets "));
  }

  /// A reader goes back to the cut, or to the batches in flight, but never further.
  void note_truncation(std::int32_t partition, std::int64_t goes_on_at) const {
    const auto& cuts = world_->topic.log(partition).truncations;
    if (!world_->is_at_most_once() && (world_->topic.id > 1 || !cuts.empty()))
      world_->records.allow_again(
          partition, world_->topic.id > 1 ? goes_on_at
                                          : std::max(goes_on_at, std::min(std::ranges::min(cuts),
                                                                          world_->topic.committed(partition).value)));
  }

  world* world_;
};

model_consumer::model_consumer(world& shared, detail::settings options)
    : world_{&shared}, outside_{shared}, log_{std::make_shared<log_observer>(shared)}, mailbox_{shared.time},
      receiver_{channel{shared.time}}, pollers_(static_cast<std::size_t>(options.pollers)),
      open_questions_(pollers_.size()) {
  options.logger = std::make_shared<spdlog::logger>("model", log_);
  auto parts = detail::prepare_pollers(options, {}, outside_);
  if (!parts)
    throw std::logic_error{"a consumer does not start: " + parts.error().message};
  note_start();
  supervisor_.emplace(
      std::move(*parts), static_cast<supervisor_port&>(*this),
      detail::supervisor::hooks{
          [this](milliseconds delay, action next) { world_->time.after(delay, while_alive(std::move(next))); },
          [this] { is_stopping_ = true; },
          [this](const expected<void>& outcome, const consumer_status& last) { note_end(outcome, last); }});
}

model_consumer::~model_consumer() {
  for (const auto& next : pollers_)
    if (next)
      next->note_crash();
  outside_.kill();
}

/// The start position applies to a partition without a commit.
void model_consumer::note_start() {
  for (std::int32_t partition = 0; partition < partition_count; ++partition) {
    // A new process cannot know that a commit was meant for the topic before this one.
    if (world_->topic.id > 1 && world_->topic.has_commit_of_former_topic(partition))
      world_->records.excuse(partition, world_->topic.committed(partition).value);
    if (world_->topic.committed(partition) != no_offset)
      continue;
    world_->records.allow_again(partition, 0);
    if (const auto end = world_->topic.log(partition).end(); world_->options.start_position == start_position::end) {
      world_->records.excuse(partition, end);
      world_->records.note_position(partition, end);
    }
  }
}

void model_consumer::note_end(const expected<void>& outcome, const consumer_status& last) {
  auto& notes = world_->notes;
  notes.trace("a consumer ends: {}", outcome ? "cleanly" : outcome.error().message);
  notes.count(outcome ? "a consumer stops cleanly" : "a consumer ends with an error");
  notes.require(!stop_waiters_.empty() || (!outcome && failed_clients_ > world_->options.max_restarts),
                "a consumer ends without cause: {}", outcome ? "" : outcome.error().message);
  notes.require(last.counters.replaced_logs == 0 || world_->has_lost_records,
                "a log is counted as replaced, and is not");
  if (last.counters.restarts > 0)
    notes.count("the supervisor starts a poller again");
  if (outcome)
    check_commits(last);
  for (const auto& answer : stop_waiters_)
    answer();
  outcome_ = outcome;
}

/// A commit or a stop that succeeds has stored all that was done before it.
void model_consumer::check_commits(const consumer_status& before) {
  for (const auto& next : before.partitions)
    if (world_->has_group() && !world_->disturbed.contains(next.source.partition))
      world_->notes.require(world_->topic.committed(next.source.partition) >= next.done,
                            "what is done is said to be committed, and is not: t[{}] up to {}", next.source.partition,
                            next.done.value);
}

action model_consumer::while_alive(action next) const {
  return [this, alive = std::weak_ptr{lifetime_}, next = std::move(next)] {
    if (!alive.expired() && !outcome_)
      next();
  };
}

action model_consumer::expect_answer(const char* what, duration timeout) {
  constexpr auto time_in_mailboxes = 300ms;
  const auto is_answered = std::make_shared<bool>(false);
  // All stalls count, since one may be under way.
  world_->time.after(timeout + time_in_mailboxes,
                     while_alive([this, what, is_answered] { await_answer(what, is_answered, {}); }));
  return [this, what, is_answered] {
    world_->notes.require(!std::exchange(*is_answered, true), "{} is answered twice", what);
  };
}

void model_consumer::await_answer(const char* what, const std::shared_ptr<bool>& is_answered, duration stalled_before) {
  if (stalled_ == stalled_before)
    world_->notes.require(*is_answered, "{} misses its deadline", what);
  else
    world_->time.after(stalled_ - stalled_before, while_alive([this, what, is_answered, stalled = stalled_] {
                         await_answer(what, is_answered, stalled);
                       }));
}

void model_consumer::request_stop(milliseconds timeout) {
  world_->notes.trace("a stop is asked for, within {} ms", timeout.count());
  if (outcome_)
    return;
  stop_waiters_.push_back(expect_answer("a stop", timeout));
  supervisor_->stop(timeout);
}

void model_consumer::request_commit(milliseconds timeout) {
  if (is_stopping_)
    return;
  supervisor_->commit(timeout, [this, answer = expect_answer("a commit", timeout)](const expected<void>& outcome) {
    world_->notes.count(outcome ? "a commit on request succeeds" : "a commit on request fails");
    answer();
  });
}

bool model_consumer::begin_command() {
  return !is_stopping_ && !std::exchange(is_commanding_, true);
}

void model_consumer::apply(const desired_state_change& wanted) {
  // A poller that is stopping answers when it has stopped.
  const auto answer = expect_answer("a command", world_->options.broker_timeout + world_->options.revoke_timeout + 30s);
  supervisor_->change(wanted, [this, answer](const expected<void>&) {
    is_commanding_ = false;
    answer();
  });
}

detail::partition_seek model_consumer::choose_seek(const partition_status& now, bool is_replay) {
  const auto& log = world_->topic.log(now.source.partition);
  const auto any_from = [&](std::int64_t first) { return offset{first + world_->time.below(log.end() - first + 1)}; };
  const auto from = any_from(log.beginning);
  if (is_replay)
    return {from, any_from(from.value)};
  // A seek to the last commit that was confirmed looks as if it needed no commit.
  const bool is_in_log = now.committed.value >= log.beginning && now.committed.value <= log.end();
  return {is_in_log && world_->time.one_in(2) ? now.committed : from};
}

/// Stands in for `command_runner`, which would ask Kafka through a client of its own.
void model_consumer::request_seek(bool is_replay) {
  if (!begin_command())
    return;
  supervisor_->collect_status([this, is_replay](const consumer_status& status) {
    supervisor_->collect_assignments([this, is_replay, status](const assignment_snapshot& found) {
      desired_state_change wanted{supervisor_->desired()};
      if (!status.partitions.empty() && !is_stopping_)
        if (const auto& now = status.partitions[world_->time.index_below(status.partitions.size())];
            found.held.contains(now.source))
          wanted.seeks.emplace(now.source, choose_seek(now, is_replay));
      apply(wanted);
    });
  });
}

void model_consumer::request_pause(const topic_partition& target, bool is_paused) {
  if (!begin_command())
    return;
  world_->notes.count(is_paused ? "a pause" : "a resume");
  desired_state_change wanted{supervisor_->desired()};
  wanted.next.paused.set(target, is_paused);
  apply(wanted);
}

bool model_consumer::is_paused() const {
  for (std::int32_t partition = 0; partition < partition_count; ++partition)
    if (supervisor_->desired().paused.is_paused(source_of(partition)))
      return true;
  return false;
}

void model_consumer::request_new_pollers() {
  if (!begin_command())
    return;
  const auto answer = expect_answer("a change of credentials", world_->options.revoke_timeout);
  supervisor_->replace(supervisor_->desired(), [this, answer] {
    world_->notes.count("the supervisor replaces its pollers");
    is_commanding_ = false;
    answer();
  });
}

model_poller* model_consumer::any_poller() {
  return pollers_[world_->time.index_below(pollers_.size())].get();
}

void model_consumer::fail_client() {
  if (auto* target = any_poller(); target != nullptr && !std::exchange(target->client().has_failed, true))
    ++failed_clients_;
}

void model_consumer::stall_poller(duration length) {
  if (auto* target = any_poller()) {
    world_->notes.count("a poller stalls");
    target->stall(length);
    stalled_ += length;
  }
}

void model_consumer::expel_member(duration delay) {
  if (const auto* target = any_poller())
    world_->expel(target->client(), delay);
}

void model_consumer::start(detail::poller_parts parts) {
  const auto index = parts.index;
  const auto client = outside_.client_of(*parts.wakeup);
  world_->notes.trace("client {} starts as poller {}", client->id, index);
  world_->notes.require(!pollers_.at(index), "a poller starts while its predecessor runs");
  const auto on_end = [this, index](const detail::poller_report& report, const expected<void>& outcome) {
    post([this, index, report, outcome] {
      supervisor_->note_report(report);
      for (const auto& [id, refuse] : std::exchange(open_questions_[index], {}))
        refuse();
      pollers_[index].reset();
      supervisor_->note_end(index, outcome);
    });
  };
  pollers_[index] = std::make_shared<model_poller>(*world_, std::move(parts), client, receiver_, on_end);
  pollers_[index]->begin();
}

void model_consumer::stop(std::size_t index, milliseconds timeout) {
  pollers_[index]->post([timeout](poller_core& core) { core.stop(timeout); });
}

void model_consumer::stop_for_replacement(std::size_t index) {
  pollers_[index]->post([](poller_core& core) { core.stop(core.options().revoke_timeout, 2s); });
}

template <class Reply>
void model_consumer::ask(std::size_t index, const reply_handler<Reply>& then,
                         const std::function<void(poller_core&, reply_handler<Reply>)>& put) {
  const auto id = ++questions_;
  open_questions_[index][id] = [this, then] { post([then] { then(fail(errc::stopped, "the poller has ended")); }); };
  pollers_[index]->post([this, index, id, then, put](poller_core& core) {
    put(core, [this, index, id, then](const expected<Reply>& reply) {
      world_->notes.require(open_questions_[index].erase(id) > 0, "a poller answers twice");
      post([then, reply] { then(reply); });
    });
  });
}

void model_consumer::commit(std::size_t index, milliseconds timeout, const reply_handler<void>& then) {
  ask<void>(index, then, [this, timeout](poller_core& core, const reply_handler<void>& reply) {
    core.commit(timeout, [this, reply, before = core.status()](const expected<void>& outcome) {
      if (outcome)
        check_commits(before);
      reply(outcome);
    });
  });
}

void model_consumer::snapshot_assignment(std::size_t index, const reply_handler<assignment_snapshot>& then) {
  ask<assignment_snapshot>(index, then, [](poller_core& core, const reply_handler<assignment_snapshot>& reply) {
    reply(core.snapshot_assignment());
  });
}

void model_consumer::change(std::size_t index, const desired_state_change& wanted,
                            const reply_handler<assignment_snapshot>& then) {
  ask<assignment_snapshot>(index, then, [wanted](poller_core& core, const reply_handler<assignment_snapshot>& reply) {
    model_poller::running->note_seeks(wanted);
    core.change(wanted, reply);
  });
}

void model_consumer::ask_status(std::size_t index, const reply_handler<consumer_status>& then) {
  ask<consumer_status>(index, then,
                       [](poller_core& core, const reply_handler<consumer_status>& reply) { reply(core.status()); });
}

} // namespace weir::test::simulated
