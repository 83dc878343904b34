// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace weir::bench {

/// What the command line asks for. bench/run explains the options.
struct plan {
  std::string dir; ///< The folder of a cluster that scripts/kafka runs.
  std::vector<std::string> scenarios{};
  std::vector<std::string> readers{}; ///< If this is empty, each scenario has its usual readers.
  int rounds = 3;
  int consumers = 1;
  double scale = 1;

  // The rest is for Nexmark.
  std::vector<std::string> queries{};   ///< If this is empty, all of the scenario's run.
  std::optional<std::int64_t> events{}; ///< If this is absent, each query has its usual number.
  std::int64_t event_rate = 10'000;     ///< Events in a second of event time.
  std::int64_t disorder_ms = 1000;
  std::optional<bool> is_on_disk{}; ///< If this is absent, each query has its usual backend.
  int cap_seconds = 600;

  [[nodiscard]] std::string brokers() const { return address("bootstrap"); }

  /// Reads a file in the cluster's folder that holds an address.
  [[nodiscard]] std::string address(const std::string& file) const;

  /// Gives a scenario's readers: `usual`, or else those of `usual` and `others` that were asked for. Throws if that
  /// leaves none.
  [[nodiscard]] std::vector<std::string> choose(std::vector<std::string> usual,
                                                const std::vector<std::string>& others) const;
};

/// The words are the cluster's folder, and then options and scenarios.
plan read_plan(std::span<const std::string> words);

} // namespace weir::bench
