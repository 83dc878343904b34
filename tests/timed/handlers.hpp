// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "timed/scenario.hpp"

#include <numeric>

/// The application's part of each stage, which Weir and the model share. Every result depends on the order of the
/// calls. `streams/Topologies.java` has the same handlers, for values that stay short.
namespace weir::test::timed::handlers {

/// FNV-1a, because `std::hash` may differ from one library to the next.
inline std::uint32_t digest(const std::string& all) {
  std::uint32_t sum = 2166136261U;
  for (const auto next : all)
    sum = (sum ^ static_cast<unsigned char>(next)) * 16777619U;
  return sum >> 4U;
}

/// Stages in a row would otherwise make values that grow exponentially.
inline std::string shortened(const std::string& all) {
  return all.size() <= 48 ? all : '#' + std::to_string(digest(all));
}

inline int sum_of(const text& value) {
  const auto all = shown(value);
  return std::accumulate(all.begin(), all.end(), 0);
}

inline std::string mapped(const text& value) {
  return shown(value) + 'm';
}

inline bool passes(const text& value) {
  return sum_of(value) % 3 != 0;
}

inline std::vector<std::string> copies(const text& value) {
  std::vector<std::string> all(static_cast<std::size_t>(sum_of(value) % 3));
  for (std::size_t index = 0; index < all.size(); ++index)
    all[index] = shown(value) + std::to_string(index);
  return all;
}

inline void add(std::string& state, const text& value) {
  state = shortened(state + shown(value));
}

inline void merge(std::string& older, const std::string& newer) {
  older = shortened(older + '+' + newer);
}

/// An update that deletes a session has no state.
inline std::string window_text(std::int64_t start, std::int64_t end, const text& state) {
  return std::to_string(start) + ',' + std::to_string(end) + (state ? ',' + *state : "");
}

inline std::string joined(const std::string& left, const text& right) {
  return shortened(left + shown(right));
}

/// Few new keys, so that the records of several tasks meet under each.
inline std::string new_key(const text& value) {
  return {static_cast<char>('a' + digest(shown(value)) % 4)};
}

/// What a stage with timers does in one call, in this order.
struct actions {
  text emit{};
  std::vector<std::int64_t> cancel{};
  std::vector<std::int64_t> set{};
  bool forgets = false;
};

/// Timers lie on every third millisecond, so that many are set twice, cancelled, or due at the same time.
inline actions on_record(const entry& next, std::string& state) {
  add(state, next.value);
  const auto choice = digest(state + std::to_string(next.time));
  const auto near = [&](std::uint32_t steps) { return (next.time / 3 + static_cast<std::int64_t>(steps % 6) - 2) * 3; };
  actions wanted{.forgets = choice % 11 == 0};
  if (choice % 2 == 0)
    wanted.emit = state;
  if (choice % 3 == 0)
    wanted.cancel = {near(3), near(choice / 100)};
  if (choice % 5 != 0)
    wanted.set.push_back(near(choice / 1000));
  if (choice % 7 < 2)
    wanted.set.push_back(near(choice / 10000));
  return wanted;
}

inline actions on_timer(std::int64_t at, std::string& state) {
  add(state, "t");
  const auto choice = digest(state + std::to_string(at)) % 12;
  actions wanted{.emit = state, .forgets = choice == 0};
  if (choice == 1 || choice == 2)
    wanted.cancel = {at + 3};
  if (choice >= 8)
    wanted.set = {at + (static_cast<std::int64_t>(choice) - 9) * 3}; // In the past, at its own time, or later.
  return wanted;
}

} // namespace weir::test::timed::handlers
