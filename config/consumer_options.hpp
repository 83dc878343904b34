// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/buckets.hpp>
#include <weir/config/oauth_token.hpp>
#include <weir/config/plugins.hpp>
#include <weir/config/priorities.hpp>
#include <weir/protocol/assignment_listener.hpp>
#include <weir/protocol/interceptor.hpp>

#include <memory>
#include <optional>

namespace spdlog {
class logger;
} // namespace spdlog

namespace weir {

/// Where a consumer starts to read a partition.
enum class start_position : std::uint8_t {
  committed, ///< At the group's commit or, without one, where `auto.offset.reset` says.
  beginning, ///< At the first record of the log.
  end,       ///< After the last record of the log.
  time,      ///< At the first record at or after `consumer_options::start_time`.
  offset,    ///< At the offsets in `consumer_options::start_offsets`.
};

/// How a consumer group rebalances.
enum class group_protocol : std::uint8_t {
  automatic,   ///< `cooperative` where the librdkafka in use is safe for it, and else `eager`.
  eager,       ///< Each rebalance revokes all partitions of all members.
  cooperative, ///< A rebalance revokes only the partitions that move.
  consumer,    ///< The broker assigns the partitions (KIP-848). It needs Kafka 4.
};

/// What a crash can do to the records in flight.
enum class guarantee : std::uint8_t {
  at_least_once, ///< Records are committed after they are acknowledged, so a crash can repeat some.
  at_most_once,  ///< Records are committed before they are delivered, so a crash can lose some.
};

/// What happens to a record that cannot be decoded.
enum class on_malformed : std::uint8_t {
  drop,        ///< The record is logged, counted and committed.
  stop,        ///< The consumer stops with an error.
  dead_letter, ///< The record goes to `consumer_options::dead_letter_topic`.
  automatic,   ///< `dead_letter` if there is a dead-letter topic, and else `stop`.
};

/// How several receivers of one consumer share its records.
enum class fan_out : std::uint8_t {
  by_partition, ///< Each partition goes to one receiver.
  broadcast,    ///< Each receiver gets every record.
};

/// What reads the records from the brokers. Groups, commits and lookups are always librdkafka's work.
enum class fetcher : std::uint8_t {
  automatic,  ///< `direct` wherever it honours every setting, broker and record format, and else `librdkafka`.
  direct,     ///< Weir reads the record batches itself. The consumer stops at anything that this cannot honour.
  librdkafka, ///< librdkafka fetches, which is slower, and keeps less closely to the memory budget.
};

/// Kafka properties, by librdkafka's or Java's names.
using property_map = std::map<std::string, std::string>;

/// What a consumer reads, and how. A value outside its range, or a wrong combination, is refused at the start.
/// Designated initialisers must name the members in this order.
struct consumer_options {
  /// Bootstrap brokers, as `HOST:PORT`, separated by commas.
  std::string brokers{};
  /// Topics to read. An entry may hold several, separated by commas or blanks.
  std::vector<std::string> topics{};
  /// Read every topic whose whole name matches this RE2 expression, also those created later.
  std::string pattern{};
  /// Read only these partitions of each topic. No group is joined; a group id only stores offsets.
  std::vector<std::int32_t> partitions{};
  /// In place of `topics`: up to 32 topics to read by priority, each with a weight from 1 to 1,000,000.
  topic_weights priorities{};
  /// Whether topics share the records by their weights, or a greater weight always goes first.
  weir::priority_mode priority_mode = priority_mode::weighted;
  /// In strict mode, the percentage of the records that each topic with a backlog gets all the same. Range: 0 to 50.
  std::int64_t least_share = 0;
  /// The buckets that share the topic's partitions, as its producers have them.
  bucket_shares buckets{};
  /// Read only the partitions of this bucket.
  std::string bucket{};
  /// The consumer group. Without one, no group is touched, and the position is kept in memory only.
  std::string group_id{};
  /// The name in the brokers' logs and quotas. Generated if empty.
  std::string client_id{};
  /// A name for this member that is unique in its group and the same after a restart, which then causes no rebalance.
  /// Needs Kafka 2.3.
  std::string static_member{};
  /// How the group rebalances. A protocol that the librdkafka in use is not safe for is refused.
  weir::group_protocol group_protocol = group_protocol::automatic;

  /// Where a partition starts if the group has no commit for it, or one that Weir made under another start position.
  weir::start_position start_position = start_position::committed;
  /// For `start_position::time`: start at the first record at or after this time, or else at the end.
  std::optional<timestamp> start_time{};
  /// For `start_position::offset`: one offset for each entry of `partitions`.
  std::vector<offset> start_offsets{};
  /// A new name here makes the start position apply once more, also over a commit that Weir did not make. It takes up
  /// to 249 of a-z, A-Z, 0-9, `.`, `_` and `-`.
  std::string replay{};
  /// Stop at the end offsets found at the start.
  bool until_end = false;

  /// Whether records are committed after they are acknowledged, or before delivery.
  weir::guarantee guarantee = guarantee::at_least_once;
  /// Time between commits; 5s if absent. Range: 100ms to `longest_duration`.
  std::optional<std::chrono::milliseconds> commit_period{};
  /// Commit whenever a poller has this many acknowledged records. A shorter tail is committed after 5s. Range: 1 to
  /// 1,000,000,000.
  std::optional<std::int64_t> commit_count{};
  /// What happens to a record that cannot be decoded.
  weir::on_malformed on_malformed = on_malformed::automatic;

  /// Whether several receivers share the partitions, or each gets every record.
  weir::fan_out fan_out = fan_out::by_partition;
  /// The most records in a batch. A batch also ends at 1 MiB, or at a sixteenth of a poller's budget. Range: 1 to
  /// 1,000,000.
  std::int64_t batch_size = 500;
  /// The longest that a record waits for its batch to fill. Range: 0ms to `longest_duration`.
  std::chrono::milliseconds batch_wait{0};
  /// The most unanswered batches of one partition. A poller puts at most four times as many into one mailbox. Range: 1
  /// to 10000.
  std::int64_t max_in_flight = 4;
  /// Bytes for queued, in-flight and retrying records. The pollers share it equally. Range: 64KiB to 1024GiB.
  std::uint64_t memory_budget = std::uint64_t{64} << 20U;
  /// The number of pollers. Each is a member of the group. Range: 1 to 64.
  std::int64_t pollers = 1;
  /// What reads the records from the brokers.
  weir::fetcher fetcher = fetcher::automatic;

  /// A batch has failed when its receiver has neither taken its next record nor replied for this long. Time behind
  /// other batches in the mailbox does not count. Range: 100ms to `longest_duration`.
  std::chrono::milliseconds ack_timeout = std::chrono::minutes{5};
  /// The wait before a failed record comes again, also in a pool. It doubles, up to `max_retry_backoff`. Range: 1ms to
  /// `longest_duration`.
  std::chrono::milliseconds retry_backoff{100};
  /// Time to drain and commit partitions that the group takes away. Four fifths of `max.poll.interval.ms`, if that is
  /// less. Range: 100ms to `longest_duration`.
  std::chrono::milliseconds revoke_timeout = std::chrono::seconds{30};
  /// The longest wait for an answer from Kafka. At the start, missing it is an error; later, Weir asks again. Range:
  /// 100ms to `longest_duration`.
  std::chrono::milliseconds broker_timeout = std::chrono::seconds{10};
  /// Time between looks for new and deleted topics and partitions. Range: 100ms to `longest_duration`.
  std::chrono::milliseconds metadata_refresh = std::chrono::seconds{10};

  /// Kafka properties, by librdkafka's or Java's names. An option wins over the property that means the same.
  property_map properties{};
  /// The path of a Java properties file with more properties.
  std::string properties_file{};
  /// The name of a section of the actor system's configuration with more properties.
  std::string config_section{};
  /// The path of a directory with more properties, each in a file that has the property's name.
  std::string secrets_dir{};
  /// What `{applicationDir}` stands for in a property; the working directory if empty.
  std::string application_dir{};
  /// Let commands add and remove topics or partitions. Those in these options, if any, are read from the start.
  bool control_input = false;
  /// How often in a row a failed poller is started again. A minute without a failure resets the count. Range: 0 to
  /// 1,000,000.
  std::int64_t max_restarts = 3;
  /// The wait before a failed poller is started again. It doubles, up to 64 times this. Range: 1ms to
  /// `longest_duration`.
  std::chrono::milliseconds restart_backoff{500};

  /// How often one record may fail. Then it goes to the dead-letter topic or, without one, stops the consumer. If
  /// absent, 5 with such a topic, and else no limit. Range: 1 to 1,000,000.
  std::optional<std::int64_t> max_attempts{};
  /// Takes the records that are rejected, or have used up their attempts.
  std::string dead_letter_topic{};
  /// Run in order on each record, in the receiver, before the codecs.
  interceptor_chain interceptors{};
  /// Plugins: shared objects, or directories of them. If empty, etc/libs under `application_dir`, if that is given.
  std::vector<std::string> user_libs{};
  /// Codecs, interceptors and partitioners that properties can name, beside those of `user_libs`.
  weir::plugins plugins{};
  /// Supplies the tokens for `sasl.mechanism=OAUTHBEARER`. It is refused with any other mechanism.
  weir::token_provider token_provider{};

  /// Gets Weir's and librdkafka's lines, from several threads. If null, they go to standard error, or to
  /// spdlog's default logger once the application has set one.
  std::shared_ptr<spdlog::logger> logger{};

  /// Is called for each change of the assignment, on a thread of its own, so it may block. A region takes none.
  assignment_listener on_assignment{};

  /// The longest backoff before a retry; 128 times `retry_backoff` if absent. Range: 1ms to `longest_duration`.
  std::optional<std::chrono::milliseconds> max_retry_backoff{};
  /// The percentage by which each backoff varies at random, so that records which failed together do not come again
  /// together. Range: 0 to 100.
  std::int64_t retry_jitter = 20;
  /// While nearly all records fail in a pool, the failures use no attempts, for up to this long. Range: 0ms to
  /// `longest_duration`.
  std::chrono::milliseconds max_outage = std::chrono::hours{1};

  /// Neither join the group nor change it. Without a start position or `last`, start at the group's commits.
  bool no_commit = false;
  /// Start before this many of each partition's last records, and count only those that `filter` keeps. With a group,
  /// it needs `no_commit`. Range: 1 to 1,000,000,000.
  std::optional<std::int64_t> last{};
  /// Stop each partition before its first record at or after this time, or else as `until_end` does.
  std::optional<timestamp> end_time{};
  /// Chooses the records to deliver, as a `record_filter` does. It runs after all other interceptors. A group commits
  /// the other records too.
  interceptor filter{};
};

} // namespace weir
