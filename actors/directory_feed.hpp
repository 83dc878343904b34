// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/producer.hpp>

#include <filesystem>
#include <optional>
#include <stop_token>

namespace weir {

/// Which files `send_directory` sends, and what happens to them afterwards.
struct directory_options {
  /// The directory whose files are sent.
  std::filesystem::path directory{};
  /// Where a file goes once Kafka has confirmed it, on the same file system. If empty, the file is removed.
  std::filesystem::path move_to{};
  /// Whether to end once no complete file is left, and not wait for more.
  bool until_end = false;
  /// Gets the log lines, from several threads. If null, they go to standard error, or to spdlog's default logger once
  /// the application has set one.
  std::shared_ptr<spdlog::logger> logger{};
  /// Takes each file without a temporary name as whole, unless it is seen to be open. It is for writers that rename a
  /// file once it is written.
  bool assume_whole = false;
  /// Where nothing else tells, guesses that a file is whole once it has not changed for this long. It needs `move_to`.
  std::optional<std::chrono::milliseconds> quiet_time{};
};

/// Sends each whole file of a directory to the producer's topic, the oldest first, with its name as the key. It
/// blocks until `stop`. A file that Kafka refuses stays and is logged, and the first such failure is the result.
/// So is a file that is left because nothing tells whether it is whole.
expected<void> send_directory(const producer& target, const directory_options& options,
                              const std::stop_token& stop = {});

} // namespace weir
