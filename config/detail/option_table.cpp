// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/option_table.hpp>

#include <weir/config/detail/connection_options.hpp>
#include <weir/config/detail/option_binding.hpp>
#include <weir/protocol/detail/packed_batch.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

template <class Options>
basic_option<Options> user_libs_option() {
  return {
      "user_libs", "--user-lib",
      "Plugins: shared objects, or directories of them. If absent, etc/libs under application_dir, if that is given.",
      bind::binder<Options>::list(&Options::user_libs)};
}

} // namespace

std::span<const option> option_table() {
  using namespace std::chrono_literals;
  using bind = detail::bind::binder<consumer_options>;
  using o = consumer_options;
  using connection = connection_options<o>;
  static const auto& table = *new std::vector<option>{
      connection::brokers(),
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
      {"end_time", "--end-time",
       "Stop each partition before its first record at or after this time, or else at the end found at the start.",
       bind::time_or_age(&o::end_time)},
      {"last", "--last",
       "Start before this many of each partition's last records, and count only those that pass the filter.",
       bind::count(&o::last, 1'000'000'000)},
      {"no_commit", "--no-commit",
       "Neither join the group nor change it. Unless another start is given, start at the group's commits.",
       bind::toggle(&o::no_commit)},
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
      {"fetcher", "--fetcher",
       "What reads the records from the brokers. With auto (fetcher::automatic), Weir reads them directly wherever "
       "that honours every setting, broker and record format.",
       bind::choice(&o::fetcher, {"auto", "direct", "librdkafka"})},
      {"ack_timeout", "",
       "A batch has failed when its receiver has neither taken its next record nor replied for this long. Time behind "
       "other batches in the mailbox does not count.",
       bind::duration(&o::ack_timeout, 100ms)},
      {"retry_backoff", "",
       "The wait before a failed record comes again, also in a pool. It doubles, up to max_retry_backoff.",
       bind::duration(&o::retry_backoff, 1ms)},
      {"max_retry_backoff", "", "The longest backoff before a retry; 128 times retry_backoff if absent.",
       bind::duration(&o::max_retry_backoff, 1ms)},
      {"retry_jitter", "", "The percentage by which each backoff varies at random.",
       bind::count(&o::retry_jitter, 100, 0)},
      {"max_outage", "", "While nearly all records fail in a pool, the failures use no attempts, for up to this long.",
       bind::duration(&o::max_outage, 0ms)},
      {"revoke_timeout", "--revoke-timeout",
       "Time to drain and commit partitions that the group takes away. Four fifths of max.poll.interval.ms, if that is "
       "less.",
       bind::duration(&o::revoke_timeout, 100ms)},
      connection::broker_timeout(
          "The longest wait for an answer from Kafka. At the start, missing it is an error; later, Weir asks again."),
      {"metadata_refresh", "--metadata-refresh", "Time between looks for new and deleted topics and partitions.",
       bind::duration(&o::metadata_refresh, 100ms)},
      connection::properties(
          "Kafka properties, by librdkafka's or Java's names. An option above wins over its property."),
      connection::properties_file(),
      connection::config_section(),
      connection::secrets_dir(),
      connection::application_dir(),
      {"control_input", "",
       "Let commands add and remove topics or partitions. Those in these options, if any, are read from the start.",
       bind::toggle(&o::control_input)},
      {"max_restarts", "--max-restarts",
       "How often in a row a failed poller is started again. A minute without a failure resets the count.",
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
      user_libs_option<o>(),

  };
  return table;
}

std::span<const basic_option<producer_options>> producer_option_table() {
  using namespace std::chrono_literals;
  using bind = detail::bind::binder<producer_options>;
  using o = producer_options;
  using connection = connection_options<o>;
  static const auto& table = *new std::vector<basic_option<o>>{
      connection::brokers(),
      {"topic", "-t,--topic", "The topic of records that name none.", bind::text(&o::topic, "a topic")},
      {"client_id", "--client-id", "The name in the brokers' logs and quotas.", bind::text(&o::client_id, "text")},
      {"acks", "--acks",
       "Who must have a record before it counts as delivered: all replicas in sync, the leader, or nobody. The last "
       "two turn idempotence off.",
       bind::choice(&o::acks, {"all", "1", "0"})},
      {"idempotence", "--idempotence", "Whether Kafka drops the copies that retries make, and keeps their order.",
       bind::toggle(&o::idempotence)},
      {"retries", "--retries", "How often a request is tried again; no limit if absent. 0 turns idempotence off.",
       bind::count(&o::retries, INT32_MAX, 0)},
      {"delivery_timeout", "--delivery-timeout",
       "A record that is not confirmed in this time has failed; 2m if absent.",
       bind::duration(&o::delivery_timeout, 1ms)},
      {"retry_backoff", "--retry-backoff", "The wait before a retry; 100ms if absent.",
       bind::duration(&o::retry_backoff, 1ms)},
      {"max_in_flight", "--max-in-flight",
       "The most unanswered requests to one broker. If absent, 5, which is the most with idempotence, and 1 without "
       "it, which keeps the order.",
       bind::count(&o::max_in_flight, 1'000'000)},
      {"linger", "--linger", "How long a record waits for others to share its batch; 5ms if absent.",
       bind::duration(&o::linger, 0ms)},
      {"batch_bytes", "--batch-bytes",
       "The most bytes in a batch; never more than the topic takes. If absent, 1 MB, or 16 KiB if Kafka does not tell "
       "the topic's limit.",
       bind::size(&o::batch_bytes, 1, std::uint64_t{1} << 30U)},
      {"compression", "-z,--compression", "How batches are compressed.",
       bind::choice(&o::compression, {"none", "gzip", "snappy", "lz4", "zstd"})},
      {"partitioner", "--partitioner",
       "Where a record goes that names no partition. Key-hash is Java's murmur2, and sticky for null keys. Sticky "
       "fills one partition at a time, whatever the key. Explicit refuses such a record.",
       bind::choice(&o::partitioner, {"key-hash", "round-robin", "sticky", "explicit"})},
      {"buckets", "--buckets",
       "Shares the partitions of the topic among buckets. A key starts with its bucket's name, and the partitioner "
       "chooses inside that bucket.",
       bind::shares(&o::buckets)},
      {"bucket_delimiter", "--bucket-delimiter", "What ends the bucket's name in a key.",
       bind::text(&o::bucket_delimiter, "literal text")},
      {"unknown_bucket", "--unknown-bucket",
       "Where a record goes whose key names no bucket: to any partition, to the smallest bucket, or nowhere.",
       bind::choice(&o::unknown_bucket, {"spread", "last", "refuse"})},
      {"memory_budget", "--memory-budget", "Bytes for records that are not confirmed yet.",
       bind::size(&o::memory_budget, std::uint64_t{64} << 10U, std::uint64_t{1} << 40U)},
      connection::broker_timeout("The longest wait for Kafka at the start, and in a command."),
      connection::properties(
          "Kafka properties, by librdkafka's or Java's names. An option that is not at its default wins over its "
          "property."),
      connection::properties_file(),
      connection::config_section(),
      connection::secrets_dir(),
      connection::application_dir(),
      user_libs_option<o>(),

  };
  return table;
}

std::span<const basic_option<region_options>> region_option_table() {
  using namespace std::chrono_literals;
  using bind = detail::bind::binder<region_options>;
  using o = region_options;
  static const auto& table = *new std::vector<basic_option<o>>{
      {"store",
       "",
       "Where the checkpoints are: an SQLite file, which is created if it is missing, or PostgreSQL.",
       {.values = "a path, or file_or_postgres(URL)",
        .default_text = {},
        .parse = [](o& options, std::string_view text) { return options.store.text = text, expected<void>{}; },
        .check =
            [](const o& options) {
              return options.store.text.empty() ? fail(errc::invalid_option, "the value is empty") : expected<void>{};
            }}},
      {"name", "",
       "The region's name in the store; the group id if absent. A new name starts with empty state, at the start "
       "position or as rebuild says.",
       bind::text(&o::name, "up to 249 of a-z A-Z 0-9 . _ -")},
      {"checkpoint_period", "", "Time from one checkpoint to the next.", bind::duration(&o::checkpoint_period, 10ms)},
      {"trigger_count", "", "Also checkpoint once a poller has delivered this many records since the last one.",
       bind::count(&o::trigger_count, 1'000'000'000)},
      {"key_groups", "",
       "The groups into which keys are hashed to divide them among a stage's workers. It may change between runs.",
       bind::count(&o::key_groups, 4096)},
      {"kept_checkpoints", "", "How many checkpoints of each partition the store keeps.",
       bind::count(&o::kept_checkpoints, 100)},
      {"drain_timeout", "",
       "Time for all tasks to finish their work and hand over their state; without transactions, it counts from the "
       "last batch that was finished. If absent, 30s, or what transaction_timeout leaves.",
       bind::duration(&o::drain_timeout, 10ms)},
      {"store_timeout", "", "Time for the store to write a checkpoint. If absent, likewise.",
       bind::duration(&o::store_timeout, 10ms)},
      {"reset_timeout", "", "The longest that a restore may go without progress.",
       bind::duration(&o::reset_timeout, 10ms)},
      {"max_resets", "",
       "How often in a row a task's failure resets the region, before it stops the consumer. A checkpoint past the "
       "failure resets the count.",
       bind::count(&o::max_resets, 1'000'000, 0)},
      {"reset_backoff", "", "The wait before a reset. It doubles, up to 64 times this.",
       bind::duration(&o::reset_backoff, 1ms)},
      {"exactly_once", "", "Whether output and dead letters are written in transactions, or at least once.",
       bind::toggle(&o::exactly_once)},
      {"transaction_timeout", "",
       "When Kafka aborts the transaction of a member that has died. If absent, transaction.timeout.ms, or else "
       "checkpoint_period and 9s, or more if the two timeouts above need it.",
       bind::duration(&o::transaction_timeout, 1s)},
      {"rebuild", "",
       "Whether a partition without a checkpoint is read from the beginning of its log, and writes no output for the "
       "records before the group's commit. It also lets a checkpoint catch up with the commit of a region of another "
       "name.",
       bind::toggle(&o::rebuild)},
      {"state_directory",
       "",
       "A local folder in which RocksDB keeps the state, as a cache of the store. If absent, the state is in memory.",
       {.values = "rocksdb_in(PATH)",
        .default_text = {},
        .parse = [](o& options,
                    std::string_view text) { return options.state_directory.path = text, expected<void>{}; },
        .check =
            [](const o& options) {
              const auto& [path, open] = options.state_directory;
              return path.empty() == (open == nullptr)
                         ? expected<void>{}
                         : fail(errc::invalid_option, "it takes weir::rocksdb_in with a path that is not empty");
            }}},
      {"state_memory", "",
       "With a state_directory, the bytes of memory for all state. Without one, those for the decoded states, which "
       "come on top of the stored form of all state.",
       bind::size(&o::state_memory, std::uint64_t{4} << 20U, std::uint64_t{1} << 40U)},
      {"when_quiet",
       "",
       "In a region with time: what a task does while an input is quiet. If absent it waits, and a table is refused.",
       {.values = "keep_waiting, go_on_after(TIME) or advance_after(TIME)",
        .default_text = {},
        .parse = {},
        .check =
            [](const o& options) {
              return detail::bind::check_range<std::chrono::milliseconds>(
                  options.when_quiet.value_or(keep_waiting).after.value_or(0ms), 0ms, longest_duration,
                  format_duration);
            }}},
      {"close_at_end", "",
       "In a region with time: whether until_end takes the logs to be complete, and closes the windows that are open.",
       bind::toggle(&o::close_at_end)},
      {"trust_partitioner", "",
       "In a region with time: whether inputs that are joined may have their keys placed by a partitioner that Weir "
       "does not know. They must all have the same.",
       bind::toggle(&o::trust_partitioner)},
  };
  return table;
}

std::span<const basic_option<pool_options>> pool_option_table() {
  using namespace std::chrono_literals;
  using bind = detail::bind::binder<pool_options>;
  using o = pool_options;
  static const auto& table = *new std::vector<basic_option<o>>{
      {"order", "",
       "Which records are handled one after the other: those of a partition, those of a key in a partition, or none.",
       bind::choice(&o::order, {"partition", "key", "none"})},
      {"workers", "", "The threads in this process. With 0, only nodes that join do the work.",
       bind::count(&o::workers, max_workers, 0)},
      {"max_losses", "", "A record is rejected when this many workers were lost while they had it.",
       bind::count(&o::max_losses, 1'000'000, 2)},
      {"work_timeout", "",
       "A worker that takes longer for one record is lost. For the next stage it is what ack_timeout is for a "
       "receiver.",
       bind::duration(&o::work_timeout, 10ms)},
      {"silence", "", "A node that sends no heartbeat for this long is lost.", bind::duration(&o::silence, 100ms)},
  };
  return table;
}

std::span<const basic_option<resequence_options>> resequence_option_table() {
  using namespace std::chrono_literals;
  using bind = detail::bind::binder<resequence_options>;
  using o = resequence_options;
  static const auto& table = *new std::vector<basic_option<o>>{
      {"size", "",
       "In batch mode, the records that are sorted together; 100 if absent. In stream mode, the most that wait behind "
       "a gap; 100000 if absent.",
       bind::count(&o::size, 10'000'000)},
      {"timeout", "",
       "The longest wait for a batch to fill, or for a gap to close. Time that the next stage is busy does not count.",
       bind::duration(&o::timeout, 1ms)},
      {"reverse", "", "In batch mode, sort the other way. Equal records still keep their order.",
       bind::toggle(&o::reverse)},
      {"on_late", "",
       "In stream mode, what comes of a record whose place in the order has passed: it goes on at once, is dropped and "
       "logged, or is "
       "rejected.",
       bind::choice(&o::on_late, {"pass", "drop", "reject"})},
      {"work_timeout", "", "Outside a region, the next stage has this long for a batch.",
       bind::duration(&o::work_timeout, 10ms)},
  };
  return table;
}

namespace {

std::string table_as_markdown(const std::string& title, const auto& options) {
  const auto code = [](std::string_view text) { return text.empty() ? std::string{} : fmt::format("`{}`", text); };
  auto table = "## " + title + "\n\n| Option | Flag | Takes | Default | Meaning |\n|---|---|---|---|---|\n";
  for (const auto& entry : options)
    table += fmt::format("| {} | {} | {} | {} | {} |\n", code(entry.name), code(entry.flags), entry.binding.values,
                         code(entry.binding.default_text), entry.help);
  return table;
}

} // namespace

std::string options_as_markdown() {
  return table_as_markdown("Consumer", option_table()) + '\n' + table_as_markdown("Region", region_option_table()) +
         '\n' + table_as_markdown("Producer", producer_option_table()) + '\n' +
         table_as_markdown("Pool", pool_option_table()) + '\n' +
         table_as_markdown("Resequencer", resequence_option_table());
}

} // namespace weir::detail
