// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/option_table.hpp>

#include <weir/config/detail/option_binding.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir {

std::span<const option> option_table() {
  using namespace std::chrono_literals;
  using bind = detail::bind::binder<consumer_options>;
  using o = consumer_options;
  static const auto& table = *new std::vector<option>{
      {"brokers", "-b,--brokers", "Bootstrap brokers, separated by commas.", bind::text(&o::brokers, "HOST:PORT")},
      {"topics", "-t,--topic", "Topics to read. An entry may hold several, separated by commas or blanks.",
       bind::list(&o::topics)},
      {"pattern", "--pattern", "Read every topic whose whole name matches, also those created later.",
       bind::text(&o::pattern, "an RE2 expression")},
      {"partitions", "-p,--partition",
       "Read only these partitions of each topic. No group is joined; a group id only stores offsets.",
       bind::list(&o::partitions)},
      {"priorities", "--priority", "In place of topics: up to 32 topics to read by priority.",
       bind::weights(&o::priorities)},
      {"priority_mode", "--priority-mode",
       "Whether topics share the records by their weights, or a greater weight always goes first.",
       bind::choice(&o::priority_mode, {"weighted", "strict"})},
      {"least_share", "--least-share",
       "In strict mode, the percentage of the records that each topic with a backlog gets all the same.",
       bind::count(&o::least_share, 50, 0)},
      {"buckets", "--buckets", "The buckets that share the topic's partitions, as its producers have them.",
       bind::shares(&o::buckets)},
      {"bucket", "--bucket", "Read only the partitions of this bucket.", bind::text(&o::bucket, "a name")},
      {"group_id", "-G,--group",
       "The consumer group. Without one, no group is touched, and the position is kept in memory only.",
       bind::text(&o::group_id, "text")},
      {"client_id", "--client-id", "The name in the brokers' logs and quotas. Generated if absent.",
       bind::text(&o::client_id, "text")},
      {"static_member", "--static-member",
       "A name for this member that is unique in its group and the same after a restart, which then causes no "
       "rebalance. Needs Kafka 2.3.",
       bind::text(&o::static_member, "text")},
      {"group_protocol", "--group-protocol",
       "How the group rebalances. Automatic is cooperative where librdkafka is safe for it, and else eager. Consumer "
       "is KIP-848, and needs Kafka 4.",
       bind::choice(&o::group_protocol, {"automatic", "eager", "cooperative", "consumer"})},
      {"start_position", "--start-position",
       "Where a partition starts if the group has no commit for it, or one that Weir made under another start "
       "position. The default (start_position::committed) is the committed offset, or else "
       "what auto.offset.reset says.",
       bind::choice(&o::start_position, {"default", "beginning", "end", "time", "offset"})},
      {"start_time", "--start-time",
       "For the start position time: start at the first record at or after it, or else at the end.",
       bind::time(&o::start_time)},
      {"start_offsets", "--start-offset", "For the start position offset: one for each entry of partitions.",
       bind::list(&o::start_offsets)},
      {"replay", "--replay",
       "A new name here makes the start position apply once more, also over a commit that Weir did not make.",
       bind::text(&o::replay, "up to 249 of a-z A-Z 0-9 . _ -")},
      {"until_end", "-e,--until-end", "Stop at the end offsets found at the start.", bind::toggle(&o::until_end)},
      {"guarantee", "--guarantee", "Whether records are committed after they are acknowledged, or before delivery.",
       bind::choice(&o::guarantee, {"at-least-once", "at-most-once"})},
      {"commit_period", "--commit-period", "Time between commits; 5s if absent.",
       bind::duration(&o::commit_period, 100ms)},
      {"commit_count", "--commit-count",
       "Commit whenever a poller has this many acknowledged records. A shorter tail is committed after 5s.",
       bind::count(&o::commit_count, 1'000'000'000)},
      {"on_malformed", "--on-malformed",
       "What happens to a record that cannot be decoded. With automatic it goes to dead_letter_topic or, without one, "
       "stops the consumer. With drop it is logged, counted and committed.",
       bind::choice(&o::on_malformed, {"drop", "stop", "dead-letter", "automatic"})},
      {"fan_out", "", "Whether several receivers share the partitions, or each gets every record.",
       bind::choice(&o::fan_out, {"by-partition", "broadcast"})},
      {"batch_size", "--batch-size",
       "The most records in a batch. A batch also ends at 1 MiB, or at a sixteenth of a poller's budget.",
       bind::count(&o::batch_size, 1'000'000)},
      {"batch_wait", "--batch-wait", "The longest that a record waits for its batch to fill.",
       bind::duration(&o::batch_wait, 0ms)},
      {"max_in_flight", "--max-in-flight",
       "The most unanswered batches of one partition. A poller puts at most four times as many into one mailbox.",
       bind::count(&o::max_in_flight, 10'000)},
      {"memory_budget", "--memory-budget",
       "Bytes for queued, in-flight and retrying records. The pollers share it equally.",
       bind::size(&o::memory_budget, std::uint64_t{64} << 10U, std::uint64_t{1} << 40U)},
      {"pollers", "--pollers", "The number of pollers. Each is a member of the group.", bind::count(&o::pollers, 64)},
      {"tuning", "--tuning", "Pack records on the threads that fetch them, and size fetches by what they decode to.",
       bind::toggle(&o::tuning)},
      {"ack_timeout", "",
       "A batch has failed when its receiver has neither taken its next record nor replied for this long. Time behind "
       "other batches in the mailbox does not count.",
       bind::duration(&o::ack_timeout, 100ms)},
      {"retry_backoff", "", "The wait before a failed batch comes again. It doubles, up to 128 times this.",
       bind::duration(&o::retry_backoff, 1ms)},
      {"revoke_timeout", "--revoke-timeout",
       "Time to drain and commit partitions that the group takes away. Four fifths of max.poll.interval.ms, if that is "
       "less.",
       bind::duration(&o::revoke_timeout, 100ms)},
      {"broker_timeout", "--broker-timeout",
       "The longest wait for an answer from Kafka. At the start, missing it is an error; later, Weir asks again.",
       bind::duration(&o::broker_timeout, 100ms)},
      {"metadata_refresh", "--metadata-refresh", "Time between looks for new and deleted topics and partitions.",
       bind::duration(&o::metadata_refresh, 100ms)},
      {"properties", "-X,--property",
       "Kafka properties, by librdkafka's or Java's names. An option above wins over its property.",
       bind::properties(&o::properties)},
      {"properties_file", "-F,--properties-file", "A Java properties file with more of them.",
       bind::text(&o::properties_file, "a path")},
      {"config_section", "", "A section of the actor system's configuration with more of them.",
       bind::text(&o::config_section, "a name")},
      {"secrets_dir", "--secrets-dir", "A directory with more of them, each in a file of its name.",
       bind::text(&o::secrets_dir, "a path")},
      {"application_dir", "--application-dir",
       "What {applicationDir} stands for in a property; the working directory if absent.",
       bind::text(&o::application_dir, "a path")},
      {"control_input", "", "Read nothing until a command adds topics or partitions.", bind::toggle(&o::control_input)},
      {"max_restarts", "--max-restarts",
       "How often in a row a failed poller is started again. A minute without a failure ends the row.",
       bind::count(&o::max_restarts, 1'000'000, 0)},
      {"restart_backoff", "--restart-backoff",
       "The wait before a failed poller is started again. It doubles, up to 64 times this.",
       bind::duration(&o::restart_backoff, 1ms)},
      {"max_attempts", "",
       "How often one record may fail. Then it goes to the dead-letter topic or, without one, stops the consumer. If "
       "absent, 5 with such a topic, and else no limit.",
       bind::count(&o::max_attempts, 1'000'000)},
      {"dead_letter_topic", "--dead-letter-topic",
       "Takes the records that are rejected, or have used up their attempts.",
       bind::text(&o::dead_letter_topic, "a topic")},
      {"user_libs", "--user-lib",
       "Plugins: shared objects, or directories of them. If absent, etc/libs under application_dir, if that is given.",
       bind::list(&o::user_libs)},

  };
  return table;
}

namespace {

std::string table_as_markdown(const std::string& title, const auto& options) {
  const auto code = [](std::string_view text) { return text.empty() ? std::string{} : fmt::format("`{}`", text); };
  auto table = "## " + title + "\n\n| Option | Flag | Takes | Default | Meaning |\n|---|---|---|---|---|\n";
  for (const auto& [name, flags, help, binding] : options)
    table += fmt::format("| {} | {} | {} | {} | {} |\n", code(name), code(flags), binding.values,
                         code(binding.default_text), help);
  return table;
}

} // namespace

std::string options_as_markdown() {
  return table_as_markdown("Consumer", option_table()) + '\n' + table_as_markdown("Region", region_option_table()) +
         '\n' + table_as_markdown("Producer", producer_option_table()) + '\n' +
         table_as_markdown("Pool", pool_option_table()) + '\n' +
         table_as_markdown("Resequencer", resequence_option_table());
}

} // namespace weir
