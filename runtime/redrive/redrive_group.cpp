// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/redrive/redrive_group.hpp>

#include <weir/runtime/base/logger.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <thread>

namespace weir::detail {

expected<std::unique_ptr<redrive_group>> redrive_group::make(settings options, std::function<bool()> is_stopped) {
  options.group_protocol = group_protocol::eager;
  options.properties["partition.assignment.strategy"] = "range"; // One member gets partition 0 of every topic.
  options.properties["max.poll.interval.ms"] = "3600000";        // The client is served only between two batches.
  options.properties["allow.auto.create.topics"] = "false";
  auto client = kafka::member::make(options, 0, std::make_shared<waker>());
  if (!client)
    return fail(client.error());
  auto group = std::make_unique<redrive_group>(options, std::move(*client), std::move(is_stopped));
  if (const auto reached = group->cluster().reach(options.reads); !reached)
    return fail(reached.error());
  return group;
}

expected<void> redrive_group::join(const partition_list& sources) {
  wanted_ = {sources.begin(), sources.end()};
  return client_->subscribe(options_.topics).and_then([this] { return await_all(); }).map([this] {
    has_rebalanced_ = false;
  });
}

expected<void> redrive_group::serve() {
  return client_->poll().map([this](const std::vector<assignment_event>& events) {
    for (const auto& event : events) {
      has_rebalanced_ = true;
      assigned_.reset();
      if (event.change == assignment_change::assigned)
        assigned_.emplace(event.partitions.begin(), event.partitions.end());
    }
    client_->release();
  });
}

/// Of two runs, the one without the first partition gives up at once, so that the other gets all.
expected<void> redrive_group::await_all() {
  using std::chrono::steady_clock;
  // The group may have to wait out the session of a run that was killed.
  const auto patience = options_.broker_timeout + milliseconds{options_.number_property("session.timeout.ms", 45'000)};
  const auto begun = steady_clock::now();
  for (bool has_told = false;; std::this_thread::sleep_for(milliseconds{10})) {
    if (auto served = serve(); !served || (assigned_ && std::ranges::includes(*assigned_, wanted_)))
      return served;
    if (is_stopped_())
      return fail(errc::stopped, "a signal stopped the command");
    const auto waited = steady_clock::now() - begun;
    if (assigned_ && (!assigned_->contains(*wanted_.begin()) || waited > patience))
      return fail(errc::fenced, fmt::format("the group '{}' has another member, such as another weir redrive; run this "
                                            "again when that has ended",
                                            options_.group_id));
    if (waited > patience)
      return fail(errc::timed_out,
                  fmt::format("the group '{}' has not admitted this member in time{}{}", options_.group_id,
                              client_->problem().empty() ? "" : ": ", client_->problem()));
    if (waited > std::chrono::seconds{5} && !std::exchange(has_told, true))
      logger{options_.logger}.info(fmt::format("waiting for the group '{}' to rebalance", options_.group_id));
  }
}

expected<void> redrive_group::keep() {
  if (auto served = serve(); !served || !has_rebalanced_)
    return served;
  return await_all()
      .and_then([this] { return cluster().committed({wanted_.begin(), wanted_.end()}); })
      .and_then([this](const commit_map& stored) -> expected<void> {
        if (stored != committed_)
          return fail(errc::fenced, fmt::format("another program has changed the commits of the group '{}'; the next "
                                                "run goes on from those",
                                                options_.group_id));
        has_rebalanced_ = false;
        return {};
      });
}

expected<void> redrive_group::commit(commit_map commits) {
  std::erase_if(commits, [this](const auto& next) {
    const auto last = committed_.find(next.first);
    return last != committed_.end() && last->second == next.second;
  });
  const auto deadline = deadline_after(std::chrono::steady_clock::now(), options_.broker_timeout);
  auto outcome = cluster().commit(commits);
  while (!outcome && outcome.error().code == errc::commit_failed && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(milliseconds{100});
    outcome = cluster().commit(commits);
  }
  return outcome.map([&] {
    for (const auto& [source, stored] : commits)
      committed_[source] = stored;
  });
}

} // namespace weir::detail
