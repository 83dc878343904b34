// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/poller_parts.hpp>

#include <weir/config/detail/codec_setup.hpp>
#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/consumer/checkpoint_policy.hpp>
#include <weir/runtime/consumer/cluster_snapshot.hpp>
#include <weir/runtime/consumer/group_policy.hpp>
#include <weir/runtime/kafka/library.hpp>
#include <weir/runtime/kafka/tokens.hpp>
#include <weir/runtime/producer/diagnosis.hpp>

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

/// A merge needs a batch of each partition at the same time.
std::size_t batch_bytes_of(const settings& options, std::size_t budget) {
  const auto most = std::min(budget / 16, std::size_t{1} << 20U);
  const auto* tasks = tasks_of(options);
  if (!tasks)
    return most;
  std::size_t partitions = 0;
  for (const auto& group : tasks->groups)
    partitions += group.inputs.size() * static_cast<std::size_t>(group.partitions);
  return std::min(most, std::max<std::size_t>(budget / 8 / partitions, 1024));
}

expected<poller_parts> complete_parts(environment& outside, const desired_state& desired, std::size_t index,
                                      std::shared_ptr<waker> wakeup, std::unique_ptr<kafka::member> member) {
  const auto& options = desired.options;
  const auto levels = std::max<std::size_t>(options->priorities.size(), 1);
  // The tasks of a region with time have the other half: that of the batches in flight, and the queues of rekey topics.
  const bool is_merged = tasks_of(*options) != nullptr;
  const auto budget = options->memory_budget / static_cast<std::size_t>(options->pollers) / (is_merged ? 2 : levels);
  // Kept for the fetches that wait inside the fetcher while the budget is full.
  const auto reserve = budget / 8;
  poller_parts parts;
  parts.desired = desired;
  parts.outside = &outside;
  parts.member = std::move(member);
  parts.index = index;
  parts.allowance = reserve / 2;
  parts.wakeup = std::move(wakeup);
  parts.rules = {.budget = budget - reserve,
                 .batch_size = static_cast<std::size_t>(options->batch_size),
                 .batch_bytes = batch_bytes_of(*options, budget),
                 .max_in_flight = static_cast<std::size_t>(options->max_in_flight),
                 .batch_wait = options->batch_wait,
                 .ack_timeout = options->ack_timeout,
                 .retry = retry_rules::of(*options),
                 .broadcast = options->fan_out == fan_out::broadcast,
                 .at_most_once = options->guarantee == guarantee::at_most_once,
                 // In a region the tasks decode, and the coordinator decides all else.
                 .policy = options->region ? ack_state::policy{.drops_malformed = true, .codecs = options->codecs}
                                           : record_policy(*options),
                 .next_epoch = next_epoch,
                 .priorities = options->priorities,
                 .is_strict = options->priority_mode == priority_mode::strict,
                 .least_share = static_cast<double>(options->least_share) / 100,
                 .consumer = options->client_id,
                 .look_aheads = options->look_aheads,
                 .is_merged = is_merged};
  while (parts.fetchers.size() < levels) {
    auto fetcher = outside.make_fetcher(
        *options, {parts.rules.budget, parts.rules.batch_size, parts.rules.batch_bytes, parts.allowance}, parts.wakeup);
    if (!fetcher)
      return fail(fetcher.error());
    parts.fetchers.push_back(std::move(*fetcher));
  }
  return parts;
}

} // namespace

std::unique_ptr<offset_policy> make_offset_policy(poller_context& context, assignment& partitions,
                                                  policy_effects& effects) {
  if (context.options->region)
    return std::make_unique<checkpoint_policy>(context, partitions, effects);
  return std::make_unique<group_policy>(context, partitions, effects);
}

ack_state::policy record_policy(const settings& options) {
  return {.drops_malformed = options.on_malformed == on_malformed::drop,
          .dead_letters_malformed = options.on_malformed == on_malformed::dead_letter,
          .dead_letters_rejected = !options.dead_letter_topic.empty(),
          .interceptors = share_interceptors(options.interceptors),
          .max_attempts = options.max_attempts.value_or(0),
          .codecs = options.codecs};
}

expected<poller_parts> make_poller_parts(const desired_state& desired, std::size_t index, environment& outside) {
  const auto wakeup = std::make_shared<waker>();
  return outside.make_member(*desired.options, index, wakeup).and_then([&](std::unique_ptr<kafka::member> member) {
    return complete_parts(outside, desired, index, wakeup, std::move(member));
  });
}

expected<settings> settle_options(const consumer_options& options, sourced_map section, without_topics unnamed) {
  return make_settings(options, kafka::loaded_library(), std::move(section), unnamed).and_then([](settings checked) {
    return kafka::share_tokens(checked).map([&] {
      checked.codecs->token_provider = checked.token_provider;
      return std::move(checked);
    });
  });
}

expected<std::vector<poller_parts>> prepare_pollers(const settings& options, std::shared_ptr<const region_plan> region,
                                                    environment& outside) {
  const logger log{options.logger};
  for (const auto& warning : options.warnings)
    log.warn(warning);
  desired_state desired{std::make_shared<const settings>(options), {}, {}, {}, std::move(region)};
  auto written = options.region ? options.region->output_topics : std::set<std::string>{};
  if (!options.dead_letter_topic.empty())
    written.insert(options.dead_letter_topic);
  const auto wakeup = std::make_shared<waker>();
  auto first = outside.make_member(options, 0, wakeup);
  if (!first)
    return fail(first.error());
  // The other clients are made afterwards, so that they know all brokers from the start.
  const auto cluster = (*first)->cluster();
  const auto plan =
      cluster.reach(options.reads)
          .and_then([&](const broker_list&) { return require_topics(cluster, written); })
          .and_then([&](const kafka::topic_map&) {
            return options.output ? require_buckets(cluster, *options.output) : expected<void>{};
          })
          .and_then([&] { return take_cluster_snapshot(options, options.reads, cluster); })
          .and_then([&](const cluster_snapshot& found) { return start_plan::make(desired.options, found); });
  if (!plan)
    return fail(plan.error());
  desired.plan = *plan;
  std::vector<poller_parts> pollers;
  while (std::ssize(pollers) < options.pollers) {
    auto parts = pollers.empty() ? complete_parts(outside, desired, 0, wakeup, std::move(*first))
                                 : make_poller_parts(desired, pollers.size(), outside);
    if (!parts)
      return fail(parts.error());
    pollers.push_back(std::move(*parts));
  }
  if (!options.pattern.empty() && desired.plan->partitions().empty())
    log.warn("no topic matches the pattern '" + options.pattern + "' yet");
  return pollers;
}

} // namespace weir::detail
