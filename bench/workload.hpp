// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "execute.hpp"

#include <weir/runtime/kafka/sandbox.hpp>

#include <functional>

namespace weir::bench {

/// What the values of a workload hold.
enum class content : std::uint8_t {
  letter,             ///< One letter but for the last byte, which compresses very well.
  text,               ///< JSON-like text.
  random_then_letter, ///< Random bytes in the first eleventh of the records, and then `letter`.
  nothing,            ///< Empty values, with empty keys.
  avro_orders,        ///< Those of `make_order`, behind the id of their schema.
};

/// The records that a benchmark reads. They go to the partitions of all topics in turn.
struct workload {
  std::int32_t partitions = 8; ///< Of each topic.
  std::int64_t records = 0;
  std::size_t size = 100;
  std::string compression = "none";
  std::int64_t keys = 10'000;
  content values = content::letter;
  std::int32_t topics = 1;   ///< Only for `keep`.
  bool is_one_batch = false; ///< Only for `keep`.
  std::uint32_t schema_id = 0;
};

void generate(const workload& work,
              const std::function<void(std::int64_t number, std::string_view key, std::string_view value)>& take);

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
