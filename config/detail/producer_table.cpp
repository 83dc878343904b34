// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/option_binding.hpp>

namespace weir {

std::span<const basic_option<producer_options>> producer_option_table() {
  using namespace std::chrono_literals;
  using bind = detail::bind::binder<producer_options>;
  using o = producer_options;
  static const auto& table = *new std::vector<basic_option<o>>{
      {"brokers", "-b,--brokers", "Bootstrap brokers, separated by commas.", bind::text(&o::brokers, "HOST:PORT")},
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
      {"broker_timeout", "--broker-timeout", "The longest wait for Kafka at the start, and in a command.",
       bind::duration(&o::broker_timeout, 100ms)},
      {"properties", "-X,--property",
       "Kafka properties, by librdkafka's or Java's names. An option that is not at its default wins over its "
       "property.",
       bind::properties(&o::properties)},
      {"properties_file", "-F,--properties-file", "A Java properties file with more of them.",
       bind::text(&o::properties_file, "a path")},
      {"config_section", "", "A section of the actor system's configuration with more of them.",
       bind::text(&o::config_section, "a name")},
      {"secrets_dir", "--secrets-dir", "A directory with more of them, each in a file of its name.",
       bind::text(&o::secrets_dir, "a path")},
      {"application_dir", "--application-dir", "What {applicationDir} stands for in a property.",
       bind::text(&o::application_dir, "a path")},
      {"user_libs", "--user-lib",
       "Plugins: shared objects, or directories of them. If absent, etc/libs under application_dir, if that is given.",
       bind::list(&o::user_libs)},

  };
  return table;
}

} // namespace weir
