// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>
#include <weir/protocol/interceptor.hpp>

#include <map>

namespace weir {

/// Topics, each with a weight from 1 to 1,000,000.
using topic_weights = std::map<std::string, std::int64_t>;

namespace detail {
inline constexpr std::int64_t max_weight = 1'000'000;
inline constexpr std::size_t max_priorities = 32;
} // namespace detail

/// How topics with priorities share a consumer.
enum class priority_mode : std::uint8_t {
  weighted, ///< Each topic with a backlog gets records in proportion to its weight.
  strict,   ///< A greater weight always goes first, apart from `consumer_options::least_share`.
};

/// Gives `<topic>-0`, `<topic>-1` and so on, as Flipkart's priority client names them. The last is the most urgent.
std::vector<std::string> level_topics(const std::string& topic, std::size_t levels);

/// Gives each of `level_topics` twice the weight of the one before. The weights allow up to 20 levels.
topic_weights exponential_weights(const std::string& topic, std::size_t levels);

namespace detail {

expected<bool> route_to_level(raw_message& message, const std::vector<std::string>& topics, std::int64_t level);

} // namespace detail

/// Makes a producer's interceptor that sends each record to `topics[level_of(record)]`. A level that is out of range
/// fails the record's set.
template <class Key, class Value, std::invocable<const record<Key, Value>&> Function>
interceptor route_by_priority(std::vector<std::string> topics, Function level_of) {
  return [topics = std::move(topics), level_of = std::move(level_of)](raw_message& message) {
    return detail::decode_message<Key, Value>(message).and_then([&](const record<Key, Value>& typed) {
      return detail::route_to_level(message, topics, static_cast<std::int64_t>(level_of(typed)));
    });
  };
}

} // namespace weir
