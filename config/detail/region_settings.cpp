// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/region_settings.hpp>

#include <weir/config/detail/combinations.hpp>
#include <weir/config/detail/option_binding.hpp>
#include <weir/config/detail/plugin_settings.hpp>
#include <weir/config/detail/producer_settings.hpp>
#include <weir/config/values.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

expected<void> check_fit(const settings& consumer, const region_settings& region) {
  const bool is_one_whole = region.has_shared_state || consumer.control_input;
  const std::initializer_list<std::pair<bool, const char*>> refusals{
      {consumer.no_commit || consumer.end_time, "a region takes neither no_commit nor end_time"},
      {!consumer.has_group, "a region needs a group_id"},
      {consumer.guarantee == guarantee::at_most_once, "a region replays after a failure, so it cannot be at-most-once"},
      {consumer.control_input &&
           (consumer.reads.mode != read_mode{} || consumer.start_position != start_position::committed),
       "a region with control input keeps its partitions in its store, so it takes no topics, pattern or "
       "start_position; add partitions by a command"},
      {region.has_shared_state && consumer.reads.mode == read_mode::subscription,
       "shared state cannot follow a partition to another member, so it needs explicit assignment; give partitions, or "
       "keep the state per key or per partition"},
      {is_one_whole && consumer.pollers > 1, "a region with shared state or control input takes one poller only"},
      {!consumer.static_member.empty() && consumer.control_input,
       "a region with control input is in no group, so it takes no static_member"},
      {!consumer.replay.empty(), "a region goes on from its store, so replay would do nothing; to count and write "
                                 "everything again, reset it to its initial state"},
  };
  if (auto fits = refuse_first(refusals); !fits)
    return fits;
  for (const auto& topic : region.output_topics)
    if (auto valid = check_name("the region's output topic", topic); !valid)
      return valid;
  return region.name.empty() ? expected<void>{} : check_name("name", region.name);
}

/// Also makes the consumer read the rekey topics.
expected<void> check_time(settings& consumer, const region_settings& region) {
  if (region.tasks.groups.empty())
    return refuse_first({{region.when_quiet || region.close_at_end || region.trust_partitioner,
                          "when_quiet, close_at_end and trust_partitioner are for a region with time, which reads its "
                          "topics with stream_of"}});
  std::set<std::string> own_topics;
  for (const auto& group : region.tasks.groups)
    for (const auto& input : group.inputs)
      if (!input.is_rekey())
        own_topics.insert(input.topic);
  const bool has_rekey = region.tasks.has_rekey();
  const std::initializer_list<std::pair<bool, const char*>> refusals{
      {!consumer.pattern.empty() || consumer.control_input || !consumer.priorities.empty() || !consumer.bucket.empty(),
       "a region with time reads its inputs in the order of their times, so it takes no pattern, control input, "
       "priorities or bucket"},
      {consumer.reads.named_topics() != own_topics,
       "a region with time reads the topics of stream_of and table_of; give all of those as topics, or none"},
      {has_rekey && !region.exactly_once,
       "a rekey needs exactly_once, or its reader would count the records that a reset has repeated"},
      {has_rekey && !consumer.partitions.empty(),
       "each task behind a rekey needs all tasks before it, so such a region takes no partitions"},
      {has_rekey && region.rebuild,
       "a region with a rekey cannot rebuild, because its rekey topics are trimmed; give it another name and a "
       "start position, from which it writes all output again"},
  };
  return refuse_first(refusals).map([&] {
    for (const auto& group : region.tasks.groups)
      for (const auto& input : group.inputs)
        if (input.is_rekey())
          consumer.reads.topics.insert(input.topic);
  });
}

/// Chooses timeouts that fit into the transaction's, or refuses those that do not. A transaction is open from the first
/// output after a checkpoint until the next checkpoint is stored.
expected<void> fit_into_transaction(region_settings& region, settings& output) {
  const auto given = parse_integer(output.property("transaction.timeout.ms"));
  const auto min =
      region.checkpoint_period + region.drain_timeout.value_or(4s) + region.store_timeout.value_or(4s) + 1s;
  const auto timeout = region.transaction_timeout.value_or(given ? milliseconds{*given} : min);
  const auto unset = std::max((region.drain_timeout ? 0 : 1) + (region.store_timeout ? 0 : 1), 1);
  const auto room =
      timeout - region.checkpoint_period - region.drain_timeout.value_or(0ms) - region.store_timeout.value_or(0ms);
  const auto share = std::max<milliseconds>(room * 8 / 9 / unset, 100ms);
  region.drain_within = region.drain_timeout.value_or(share);
  region.store_within = region.store_timeout.value_or(share);
  if (region.checkpoint_period + region.drain_within + region.store_within >= timeout)
    return fail(errc::invalid_option,
                fmt::format("transaction_timeout is {}, but must be longer than checkpoint_period ({}), drain_timeout "
                            "({}) and store_timeout ({}) together",
                            format_duration(timeout), format_duration(region.checkpoint_period),
                            format_duration(region.drain_within), format_duration(region.store_within)));
  const milliseconds delivery{parse_integer(output.property("message.timeout.ms")).value_or(0)};
  if (output.loaded.kafka.contains("message.timeout.ms") && (delivery > timeout || delivery == 0ms))
    return fail(errc::invalid_option,
                fmt::format("delivery_timeout is {}, but a record cannot outlive its transaction, "
                            "whose transaction_timeout is {}",
                            format_duration(delivery), format_duration(timeout)));
  if (output.property("enable.idempotence") != "true")
    return fail(errc::invalid_option, "exactly-once output needs acks=all, retries and idempotence");
  region.transaction_timeout = timeout;
  output.properties["transaction.timeout.ms"] = std::to_string(timeout.count());
  output.properties["message.timeout.ms"] = std::to_string(std::min(delivery, timeout).count());
  output.properties.try_emplace("retry.backoff.ms", "10"); // Each transaction waits that long for the last to end.
  return {};
}

expected<void> add_output(settings& consumer, region_settings& region, const client_library& library) {
  auto output = make_output_settings(region.output, consumer, library);
  if (!output)
    return fail(output.error());
  if (const auto plain = refuse_named_plugins(*output); !plain && !region.output_topics.empty())
    return plain;
  auto& properties = output->connection.properties;
  region.is_transactional = region.exactly_once;
  if (region.is_transactional) {
    if (auto fits = fit_into_transaction(region, output->connection); !fits)
      return fits;
    properties.try_emplace("transactional.id", consumer.group_id); // Each coordinator adds a suffix of its own.
    if (consumer.property("isolation.level") == "read_uncommitted")
      return fail(errc::invalid_option, "exactly-once output needs isolation.level=read_committed, or a new owner "
                                        "would not wait for the last one's transaction");
    if (consumer.group_protocol != group_protocol::consumer && !consumer.properties.contains("heartbeat.interval.ms"))
      consumer.properties.try_emplace("session.timeout.ms", "10000");
  } else {
    properties.erase("transactional.id");
  }
  consumer.output = std::make_shared<const producer_settings>(std::move(*output));
  return {};
}

} // namespace

expected<void> settle_region(settings& consumer, const region_options& options, region_traits traits,
                             const client_library& library) {
  region_settings region{options, std::move(traits), options.drain_timeout.value_or(30s),
                         options.store_timeout.value_or(30s)};
  const bool has_output = !region.output_topics.empty() || !consumer.dead_letter_topic.empty();
  return bind::check_ranges<region_options>(region_option_table(), options)
      .and_then([&] { return check_fit(consumer, region); })
      .and_then([&] { return check_time(consumer, region); })
      .and_then([&] { return has_output ? add_output(consumer, region, library) : expected<void>{}; })
      .map([&] {
        if (consumer.commit_period || consumer.commit_count)
          consumer.warnings.emplace_back(
              "commit_period and commit_count are ignored: a region commits each checkpoint");
        consumer.commit_period.reset();
        consumer.commit_count.reset();
        if (consumer.start_position != start_position::committed)
          consumer.replay = region.name;           // The start position applies once for each name.
        if (consumer.reset == offset_reset::unset) // From the end, the state would be that of only some records.
          consumer.reset = offset_reset::earliest;
        if (region.name.empty())
          region.name = consumer.group_id;
        if (consumer.control_input)
          consumer.reads.mode = read_mode::assignment;
        consumer.region = std::make_shared<const region_settings>(std::move(region));
      });
}

} // namespace weir::detail
