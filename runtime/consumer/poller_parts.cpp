// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/poller_parts.hpp>

#include <weir/runtime/consumer/survey.hpp>
#include <weir/runtime/kafka/version.hpp>
#include <weir/runtime/logger.hpp>

namespace weir::detail {

namespace {

/// Epochs follow the wall clock in nanoseconds, so that a restarted process does not use one again.
epoch next_epoch() {
  static std::mutex mutex;
  static std::uint64_t last = 0;
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  const std::scoped_lock lock{mutex};
  last = std::max(last + 1, static_cast<std::uint64_t>(now.count()));
  return epoch{last};
}

expected<poller_parts> make_parts(const std::shared_ptr<const settings>& options, std::size_t index) {
  const auto budget = options->memory_budget / static_cast<std::size_t>(options->pollers);
  // For the fetches that wait inside librdkafka while the rest is full: one in part, and one that was under way.
  const auto reserve = budget / 8;
  poller_parts parts;
  parts.options = options;
  parts.index = index;
  parts.bell = std::make_shared<doorbell>();
  parts.rules = {.budget = budget - reserve,
                 .batch_size = static_cast<std::size_t>(options->batch_size),
                 .batch_bytes = std::min(budget / 16, std::size_t{1} << 20U),
                 .max_in_flight = static_cast<std::size_t>(options->max_in_flight),
                 .batch_wait = options->batch_wait,
                 .ack_timeout = options->ack_timeout,
                 .retry_backoff = std::min<milliseconds>(options->retry_backoff, std::chrono::days{1}),
                 .broadcast = options->fan_out == fan_out::broadcast,
                 .at_most_once = options->guarantee == guarantee::at_most_once,
                 .stop_at_malformed = options->on_malformed == on_malformed::stop,
                 .next_epoch = next_epoch};
  return kafka::member::make(*options, index, parts.bell)
      .and_then([&](std::unique_ptr<kafka::member> member) {
        parts.member = std::move(member);
        return kafka::fetcher::make(*options, parts.rules, reserve / 2, parts.bell);
      })
      .map([&](std::unique_ptr<kafka::fetcher> fetcher) {
        parts.fetcher = std::move(fetcher);
        return std::move(parts);
      });
}

} // namespace

expected<std::vector<poller_parts>> prepare_pollers(const consumer_options& options) {
  const auto checked = make_settings(options, kafka::loaded_version());
  if (!checked)
    return fail(checked.error());
  const auto shared = std::make_shared<const settings>(*checked);
  std::vector<poller_parts> pollers;
  while (std::ssize(pollers) < shared->pollers) {
    auto parts = make_parts(shared, pollers.size());
    if (!parts)
      return fail(parts.error());
    pollers.push_back(std::move(*parts));
  }
  const auto plan = take_survey(*shared, pollers.front().member->cluster()).and_then([&](survey found) {
    return start_plan::make(shared, std::move(found));
  });
  if (!plan)
    return fail(plan.error());
  for (auto& parts : pollers)
    parts.plan = *plan;
  const logger log{shared->logger};
  for (const auto& warning : shared->warnings)
    log.warn(warning);
  if (shared->matcher && (*plan)->found().partitions.empty())
    log.warn("no topic matches the pattern '" + shared->pattern + "' yet");
  return pollers;
}

} // namespace weir::detail
