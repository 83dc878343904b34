// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/producer_options.hpp>

namespace weir {

namespace detail::sql {
class database;
} // namespace detail::sql

/// The path of an SQLite file. For PostgreSQL, see `file_or_postgres`.
struct store_address {
  store_address() = default;
  store_address(std::string path) : text{std::move(path)} {}
  store_address(const char* path) : text{path} {}

  std::string text;
  expected<std::unique_ptr<detail::sql::database>> (*open_url)(const std::string&, std::chrono::milliseconds) = nullptr;
};

/// An address that may also be a `postgresql://` URL. To call this, link `weir::postgres`.
store_address file_or_postgres(std::string text);

/// How a region checkpoints. `region_option_table()` and docs/options.md describe each member.
struct region_options {
  store_address store{};
  std::string name{};
  std::chrono::milliseconds checkpoint_period = std::chrono::seconds{1};
  std::optional<std::int64_t> trigger_count{};
  std::int64_t key_groups = 32;
  std::int64_t kept_checkpoints = 5;
  std::optional<std::chrono::milliseconds> drain_timeout{};
  std::optional<std::chrono::milliseconds> store_timeout{};
  std::chrono::milliseconds reset_timeout = std::chrono::minutes{3};
  std::int64_t max_resets = 10;
  std::chrono::milliseconds reset_backoff{100};
  bool exactly_once = true;
  std::optional<std::chrono::milliseconds> transaction_timeout{};
  /// Tunes what the region produces. The brokers, the login and the logger are the consumer's.
  producer_options output{};
  bool rebuild = false;
};

} // namespace weir
