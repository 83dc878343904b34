// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/control/command_runner.hpp>

#include <weir/runtime/control/places.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

constexpr std::size_t max_waiting = 1000;

expected<void> too_late() {
  return fail(errc::stopped, "the consumer is stopping");
}

/// The first target of which the consumer holds no partition.
std::optional<topic_partition> find_unheld(const partition_list& targets, const std::set<topic_partition>& held) {
  for (const auto& target : targets)
    if (const auto next = held.lower_bound(target); next == held.end() || !covers(target, *next))
      return target;
  return std::nullopt;
}

expected<std::map<topic_partition, partition_seek>> choose_seeks(const preparation& ready,
                                                                 const assignment_snapshot& found) {
  if (const auto unheld = find_unheld(ready.targets, found.held))
    return fail(errc::invalid_command,
                fmt::format("this consumer does not hold {} at present; {}",
                            *unheld == everything() ? "any partition" : describe_targets({*unheld}),
                            found.is_settled ? "another member of the group may" : "see its status"));
  const auto is_whole = [](const topic_partition& target) { return target.partition == all_partitions; };
  if (!found.is_settled && std::ranges::any_of(ready.targets, is_whole))
    return fail(errc::timed_out,
                "partitions are still coming or going, so the command would miss some; see the status");
  std::map<topic_partition, partition_seek> chosen;
  for (const auto& [source, wanted] : ready.seeks) {
    if (!found.held.contains(source))
      continue;
    if (!wanted)
      return fail(wanted.error());
    chosen.emplace(source, *wanted);
  }
  return chosen;
}

} // namespace

void command_runner::submit(command wanted, completion then) {
  if (is_closed_) {
    then(too_late());
  } else if (commands_.size() >= max_waiting) {
    then(fail(errc::invalid_command, fmt::format("{} commands are waiting already", max_waiting)));
  } else {
    commands_.push_back({std::move(wanted), std::move(then)});
    if (commands_.size() == 1)
      begin_next();
  }
}

void command_runner::close() {
  is_closed_ = true;
  while (commands_.size() > (is_applying_ ? 1U : 0U)) {
    commands_.back().then(too_late());
    commands_.pop_back();
  }
}

void command_runner::begin_next() {
  lookups_->run([wanted = commands_.front().wanted, present = pollers_->desired()] { return prepare(wanted, present); },
                [this](const expected<preparation>& ready) {
                  if (is_closed_)
                    return;
                  if (ready)
                    commit_first(std::make_shared<const preparation>(*ready));
                  else
                    finish(fail(ready.error()));
                });
}

void command_runner::commit_first(const shared_preparation& ready) {
  const auto timeout = pollers_->desired().options->broker_timeout;
  const auto after_commit = [this, ready, timeout](const expected<void>& committed) {
    if (is_closed_)
      return;
    if (!committed)
      finish(
          fail(errc::commit_failed, "nothing is removed, because a commit comes first: " + committed.error().message));
    else if (ready->targets.empty())
      apply(ready, {});
    else
      await_targets(ready, std::chrono::steady_clock::now() + timeout);
  };
  if (ready->commits_first)
    pollers_->commit(timeout, after_commit);
  else
    after_commit({});
}

void command_runner::await_targets(const shared_preparation& ready, instant deadline) {
  pollers_->collect_assignments([this, ready, deadline](const assignment_snapshot& found) {
    auto seeks = choose_seeks(*ready, found);
    if (seeks && !is_closed_) {
      apply(ready, std::move(*seeks));
      return;
    }
    pollers_->change({pollers_->desired()}, [](const expected<void>&) {});
    if (is_closed_)
      return;
    if (found.is_settled || std::chrono::steady_clock::now() >= deadline)
      finish(fail(seeks.error()));
    else
      pollers_->after(milliseconds{20}, [this, ready, deadline] { await_targets(ready, deadline); });
  });
}

void command_runner::apply(const shared_preparation& ready, std::map<topic_partition, partition_seek> seeks) {
  const auto& next = ready->next;
  // Only start offsets make this fail, and they do not go with commands that add.
  if (const auto added = next.plan->add(ready->added, ready->starts); !added) {
    finish(added);
    return;
  }
  is_applying_ = true;
  if (!ready->summary.empty())
    logger{next.options->logger}.info("by command: " + ready->summary);
  if (ready->replaces_pollers) {
    pollers_->replace(next, [this] { finish({}); });
    return;
  }
  pollers_->change({next, std::move(seeks), ready->region_request, ready->skip},
                   [this](const expected<void>& outcome) { finish(outcome); });
}

void command_runner::finish(const expected<void>& outcome) {
  is_applying_ = false;
  const auto then = std::move(commands_.front().then);
  commands_.pop_front();
  if (!commands_.empty())
    begin_next();
  then(outcome);
}

} // namespace weir::detail
