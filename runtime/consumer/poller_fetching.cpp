// SPDX-License-Identifier: Apache-2.0
// The part of `poller_core` that deals with its fetch clients.
#include <weir/runtime/consumer/poller_core.hpp>

#include <weir/runtime/direct/make_fetcher.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::detail {

void poller_core::start_fetching(const topic_partition& source, offset from) {
  check_.forget(source);
  stalls_.note_start(source);
  fetcher_of(source).start(source, from);
}

void poller_core::stop_fetching(const topic_partition& source) {
  note_fetch_stop(source);
  fetcher_of(source).stop(source);
}

void poller_core::pause_fetching(const topic_partition& source) {
  note_fetch_stop(source);
  fetcher_of(source).pause(source);
}

void poller_core::note_fetch_stop(const topic_partition& source) {
  check_.forget(source);
  stalls_.note_stop(source);
  fetch_problems_.erase(source);
}

void poller_core::serve_fetchers() {
  std::string problem;
  for (const auto& fetcher : connections_.fetchers) {
    fetcher->serve().map_error([this](const error& reason) { context_.fail_poller(reason); });
    problem = problem.empty() ? fetcher->connection_problem() : problem;
  }
  if (std::exchange(connection_problem_, problem) != problem)
    watch_.refresh_soon();
  if (!problem.empty()) // Another broker's answer ends the problem, while that of a partition may still be away.
    watch_.note_connection_problem();
  context_.is_fetch_held_back = std::ranges::any_of(
      stalls_.fetching(), [this](const topic_partition& source) { return fetcher_of(source).is_held_back(source); });
  stalls_.step();
  fail_if_all_denied();
}

/// Passes on what the fetchers have. Returns the levels whose budgets are full afterwards.
std::vector<std::size_t> poller_core::take_fetched() {
  std::vector<std::size_t> filled;
  for (std::size_t level = 0; const auto& fetcher : connections_.fetchers) {
    auto held = dispatcher_.bytes(level);
    const auto* const giver = fetcher.get();
    auto taken = fetcher->take(held, *this);
    check_.drop_doubtful(taken);
    std::set<topic_partition> interrupted; // Their later results are from before they stopped or moved.
    for (auto& next : taken) {
      held += next.records.footprint();
      if (connections_.fetchers.size() > 1) // Priorities depend on which partitions have more to come.
        dispatcher_.note_end(next.source, fetcher->known_end(next.source));
      if (interrupted.contains(next.source))
        continue;
      if (next.outcome == kafka::fetch_outcome::truncated)
        interrupted.insert(next.source);
      handle_fetched(std::move(next));
      if (fetcher.get() != giver) // Its successor fetches the rest again.
        break;
    }
    if (held >= rules_.budget)
      filled.push_back(level);
    ++level;
  }
  if (!std::exchange(was_full_, !filled.empty()) && was_full_)
    ++context_.counters.full_budgets;
  return filled;
}

void poller_core::handle_fetched(kafka::fetched next) {
  const auto& source = next.source;
  switch (next.outcome) {
    case kafka::fetch_outcome::records:
    case kafka::fetch_outcome::end: {
      const auto& client = fetcher_of(source);
      fetch_problems_.erase(source);
      stalls_.note_progress(source);
      check_.accept(std::move(next), client);
      break;
    }
    case kafka::fetch_outcome::out_of_range:
      check_.note_out_of_range(next);
      break;
    case kafka::fetch_outcome::truncated:
      check_.note_truncation(next);
      break;
    case kafka::fetch_outcome::replaced:
      policy_->handle_replaced_topic(source);
      break;
    case kafka::fetch_outcome::unsupported:
      fall_back(source, next.problem);
      break;
    case kafka::fetch_outcome::out_of_order: // A restart might fetch the two batches apart, and so notice nothing.
      check_.note_damage(source, fmt::format("the offsets of its record batches go back to {}", next.next.value), true);
      break;
    case kafka::fetch_outcome::unreadable: // librdkafka goes on after the damage, which would skip records.
      check_.note_damage(source, next.problem, false);
      break;
    case kafka::fetch_outcome::denied:
      note_fetch_problem(source, {errc::denied, fmt::format("Kafka denies this user Read on the topic '{}' ({})",
                                                            source.topic, next.problem)});
      break;
    case kafka::fetch_outcome::trouble:
      note_fetch_problem(source, {errc::client_failed, next.problem});
      break;
  }
}

void poller_core::note_fetch_problem(const topic_partition& source, const error& problem) {
  if (std::exchange(fetch_problems_[source], problem).message != problem.message)
    context_.log.warn(fmt::format("cannot fetch {}: {}", to_string(source), problem.message));
  watch_.refresh_soon();
}

/// One denied topic must not hold up the others, so the poller fails only if no other is left to read.
void poller_core::fail_if_all_denied() {
  const auto& options = *context_.options;
  std::optional<error> reason;
  std::set<std::string> denied;
  for (const auto& [source, problem] : fetch_problems_) {
    if (problem.code == errc::denied && denied.insert(source.topic).second)
      reason = problem;
  }
  if (!reason)
    return;
  const auto is_over = [&](const topic_partition& source) {
    const auto* records = dispatcher_.find(source);
    return denied.contains(source.topic) || (records != nullptr && records->is_finished());
  };
  const bool is_fixed = options.reads.patterns.empty() && !options.topics.empty();
  if (options.until_end ? std::ranges::all_of(assignment_.owned(), is_over)
                        : is_fixed && std::ranges::includes(denied, options.reads.named_topics()))
    context_.fail_poller(*reason, true);
}

bool poller_core::is_stall_explained(const topic_partition& source) const {
  return dispatcher_.is_full(dispatcher_.level_of(source)) || !connection_problem_.empty() ||
         fetch_problems_.contains(source) || !watch_.obstacle(source).empty() ||
         fetcher_of(source).is_held_back(source);
}

/// A fetcher goes on giving the last end that it has seen while the broker is away, so Kafka must confirm that end.
bool poller_core::is_at_end(const topic_partition& source) {
  const auto end = known_end(source);
  dispatcher_.note_end(source, end);
  return end != no_offset && watch_.is_end_fresh(source) && dispatcher_.is_sent_to_end(source) &&
         !fetch_problems_.contains(source) && watch_.obstacle(source).empty();
}

expected<std::unique_ptr<kafka::fetcher>> poller_core::make_fetcher() {
  auto options = *context_.options;
  if (!fallback_reason_.empty())
    options.fetcher = fetcher::librdkafka;
  return outside_->make_fetcher(options, {rules_.budget, rules_.batch_size, rules_.batch_bytes, allowance_}, wakeup_);
}

void poller_core::discard(std::unique_ptr<kafka::fetcher> client) {
  context_.lookups->run(
      [owner = std::make_shared<std::unique_ptr<kafka::fetcher>>(std::move(client))] {
        owner->reset();
        return true;
      },
      [](bool) {});
}

void poller_core::fall_back(const topic_partition& source, const std::string& problem) {
  auto reason = to_string(source) + " " + problem;
  if (context_.options->fetcher == fetcher::direct) {
    context_.fail_poller(refuse_fallback(reason), true);
    return;
  }
  note_fallback(std::move(reason));
  for (std::size_t level = 0; level < connections_.fetchers.size(); ++level)
    renew_fetcher(level);
}

void poller_core::note_fallback(std::string reason) {
  fallback_reason_ = std::move(reason);
  if (!fallback_reason_.empty())
    context_.log.info("librdkafka fetches the records, because " + fallback_reason_);
}

void poller_core::replace_fetcher(const topic_partition& source) {
  context_.log.info("a new client takes over the fetching, since the old one gets nothing of " + to_string(source));
  renew_fetcher(dispatcher_.level_of(source));
}

void poller_core::renew_fetcher(std::size_t level) {
  auto client = make_fetcher();
  if (!client) {
    context_.fail_poller(client.error());
    return;
  }
  auto moved = stalls_.fetching();
  std::erase_if(moved, [&](const topic_partition& next) { return dispatcher_.level_of(next) != level; });
  for (const auto& next : moved)
    dispatcher_.suspend(next);
  consumer_status last;
  connections_.fetchers[level]->add_figures(last);
  context_.counters += last.counters;
  discard(std::exchange(connections_.fetchers[level], std::move(*client)));
  for (const auto& next : moved)
    dispatcher_.skip_to(next, dispatcher_.find(next)->position());
}

void poller_core::report_damage(const topic_partition& source, const std::string& problem) {
  check_.note_damage(source, problem, false);
}

} // namespace weir::detail
