// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>

namespace weir {

enum class acks : std::uint8_t { all, leader, none };
enum class compression : std::uint8_t { none, gzip, snappy, lz4, zstd };
enum class partitioner : std::uint8_t { key_hash, round_robin, sticky, explicit_only };

/// Where a producer writes, and how. `producer_option_table()` and docs/options.md describe each member. An absent one
/// leaves the choice to its property.
struct producer_options {
  std::string brokers{};
  std::string topic{};
  std::string client_id{};
  weir::acks acks = acks::all;
  bool idempotence = true;
  std::optional<std::int64_t> retries{};
  std::optional<std::chrono::milliseconds> delivery_timeout{};
  std::optional<std::chrono::milliseconds> retry_backoff{};
  std::optional<std::int64_t> max_in_flight{};
  std::optional<std::chrono::milliseconds> linger{};
  std::optional<std::uint64_t> batch_bytes{};
  weir::compression compression = compression::none;
  weir::partitioner partitioner = partitioner::key_hash;
  bucket_shares buckets{};
  std::string bucket_delimiter = "-";
  weir::unknown_bucket unknown_bucket = unknown_bucket::spread;
  std::uint64_t memory_budget = std::uint64_t{32} << 20U;
  std::chrono::milliseconds broker_timeout = std::chrono::seconds{10};
  property_map properties{};
  std::string properties_file{};
  std::string config_section{};
  std::string secrets_dir{};
  std::string application_dir{};
  /// Takes the place of `partitioner`.
  partition_function partition_by{};
  interceptor_chain interceptors{};
  std::vector<std::string> user_libs{};
  weir::plugins plugins{};
  weir::token_provider token_provider{};
  std::shared_ptr<spdlog::logger> logger{};
  /// After a set has failed, later sets that Kafka does not have yet fail with `errc::stopped`.
  bool stop_at_failure = false;
};

} // namespace weir
