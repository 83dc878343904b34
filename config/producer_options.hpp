// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>

namespace weir {

/// Who must have a record before it counts as delivered.
enum class acks : std::uint8_t {
  all,    ///< All replicas that are in sync.
  leader, ///< The partition's leader: Kafka's `acks=1`.
  none,   ///< Nobody: Kafka's `acks=0`.
};

/// How a producer compresses its batches.
enum class compression : std::uint8_t {
  none,   ///< Not at all.
  gzip,   ///< With gzip.
  snappy, ///< With Snappy.
  lz4,    ///< With LZ4.
  zstd,   ///< With Zstandard.
};

/// Where a record goes that names no partition.
enum class partitioner : std::uint8_t {
  key_hash,      ///< By the murmur2 hash of its key, as in Java. A null key is treated as by `sticky`.
  round_robin,   ///< To each partition in turn.
  sticky,        ///< To one partition at a time, whatever the key.
  explicit_only, ///< Nowhere: sending the record fails.
};

/// Where a producer writes, and how. An optional member that is absent leaves the choice to its Kafka property.
/// Designated initialisers must name the members in this order.
struct producer_options {
  /// Bootstrap brokers, as `HOST:PORT`, separated by commas.
  std::string brokers{};
  /// The topic of records that name none.
  std::string topic{};
  /// The name in the brokers' logs and quotas.
  std::string client_id{};
  /// Who must have a record before it counts as delivered. `acks::leader` and `acks::none` turn idempotence off.
  weir::acks acks = acks::all;
  /// Whether Kafka drops the copies that retries make, and keeps their order.
  bool idempotence = true;
  /// How often a request is tried again; no limit if absent. 0 turns idempotence off. Range: 0 to 2,147,483,647.
  std::optional<std::int64_t> retries{};
  /// A record that is not confirmed in this time has failed; 2m if absent. Range: 1ms to `longest_duration`.
  std::optional<std::chrono::milliseconds> delivery_timeout{};
  /// The wait before a retry; 100ms if absent. Range: 1ms to `longest_duration`.
  std::optional<std::chrono::milliseconds> retry_backoff{};
  /// The most unanswered requests to one broker. If absent, 5, which is the most with idempotence, and 1 without it,
  /// which keeps the order. Range: 1 to 1,000,000.
  std::optional<std::int64_t> max_in_flight{};
  /// How long a record waits for others to share its batch; 5ms if absent. Range: 0ms to `longest_duration`.
  std::optional<std::chrono::milliseconds> linger{};
  /// The most bytes in a batch; never more than the topic takes. If absent, 1 MB, or 16 KiB if Kafka does not tell the
  /// topic's limit. Range: 1B to 1GiB.
  std::optional<std::uint64_t> batch_bytes{};
  /// How batches are compressed.
  weir::compression compression = compression::none;
  /// Where a record goes that names no partition.
  weir::partitioner partitioner = partitioner::key_hash;
  /// Shares the partitions of the topic among buckets. A key starts with its bucket's name, and the partitioner chooses
  /// inside that bucket.
  bucket_shares buckets{};
  /// What ends the bucket's name in a key.
  std::string bucket_delimiter = "-";
  /// Where a record goes whose key names no bucket: to any partition, to the smallest bucket, or nowhere.
  weir::unknown_bucket unknown_bucket = unknown_bucket::spread;
  /// Bytes for records that are not confirmed yet. Range: 64KiB to 1024GiB.
  std::uint64_t memory_budget = std::uint64_t{32} << 20U;
  /// The longest wait for Kafka at the start, and in a command. Range: 100ms to `longest_duration`.
  std::chrono::milliseconds broker_timeout = std::chrono::seconds{10};
  /// Kafka properties, by librdkafka's or Java's names. An option that is not at its default wins over its property.
  property_map properties{};
  /// The path of a Java properties file with more properties.
  std::string properties_file{};
  /// The name of a section of the actor system's configuration with more properties.
  std::string config_section{};
  /// The path of a directory with more properties, each in a file that has the property's name.
  std::string secrets_dir{};
  /// What `{applicationDir}` stands for in a property; the working directory if empty.
  std::string application_dir{};
  /// Your own partitioner, which takes the place of `partitioner`.
  partition_function partition_by{};
  /// Run in order on each record, after the codecs.
  interceptor_chain interceptors{};
  /// Plugins: shared objects, or directories of them. If empty, etc/libs under `application_dir`, if that is given.
  std::vector<std::string> user_libs{};
  /// Codecs, interceptors and partitioners that properties can name, beside those of `user_libs`.
  weir::plugins plugins{};
  /// Supplies the tokens for `sasl.mechanism=OAUTHBEARER`. It is refused with any other mechanism.
  weir::token_provider token_provider{};
  /// Gets the log lines, from several threads. If null, they go to standard error, or to spdlog's default logger once
  /// the application has set one.
  std::shared_ptr<spdlog::logger> logger{};
  /// After a set has failed, later sets that Kafka does not have yet fail with `errc::stopped`.
  bool stop_at_failure = false;
};

} // namespace weir
