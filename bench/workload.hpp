// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "execute.hpp"

#include <weir/runtime/kafka/sandbox.hpp>

#include <functional>

namespace weir::bench {

/// The records that a benchmark reads.
struct workload {
  std::int32_t partitions = 8;
  std::int64_t records = 0;
  std::size_t size = 100;
  std::string compression = "none";
  std::int64_t keys = 10'000;
  bool is_varied = false; ///< Values are JSON-like text. Or else they differ little, and compress very well.
};

/// Creates a topic with the workload's records. The topic lives as long as the sandbox. Keys have 8 bytes.
std::pair<std::unique_ptr<detail::sandbox>, std::string> load(const std::string& brokers, const workload& work);

/// Reads a topic from its beginning, as a new group.
consumer_options options_for(const std::string& brokers, const std::string& topic);

/// Takes one measurement in a process of its own; see `measure`.
run measure_apart(std::vector<std::string> words);

double median(std::vector<double> values);

/// A name, and what gives its records a second.
using contestant = std::pair<std::string, std::function<double()>>;

/// Runs them in turn, and prints each one's median, also as a share of the first one's.
void compare_rates(const std::vector<contestant>& all, int rounds);

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

} // namespace weir::bench
