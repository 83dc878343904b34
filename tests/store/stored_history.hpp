// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "stores.hpp"

namespace weir::test {

/// Writes checkpoints of one partition, and knows the state of each.
template <class Place>
struct stored_history : Place {
  stored_history() { take(); }

  detail::restored_partition take() {
    auto held = must(store->take({source})).at(source);
    owner = held.owner;
    return held;
  }

  void write(const state_changes& changes, detail::checkpoint_status status = detail::checkpoint_status::complete) {
    auto entries = std::make_shared<detail::entry_list>(*changes_of(changes));
    for (const auto& [key, value] : changes) {
      const auto size_of = [bytes = detail::state_key(sum_stage, key).size() + 1](const std::string& state) {
        return static_cast<std::int64_t>(bytes + state.size());
      };
      entries->growth += (value ? size_of(*value) : 0) - (state.contains(key) ? size_of(state[key]) : 0);
      if (state.erase(key); value)
        state[key] = *value;
    }
    must(write_next(*store, {{source, {owner, {std::ssize(states)}, entries}}}, {}, status));
    states.push_back(state);
  }

  /// Sets or deletes some of 300 keys.
  void write_some(std::size_t count = 40) {
    state_changes changes;
    while (changes.size() < count)
      changes[std::to_string(random() % 300)] =
          random() % 4 == 0 ? std::nullopt : std::optional{std::to_string(random())};
    write(changes);
  }

  /// Checks every kept checkpoint of a store.
  void check(detail::sql_store& other) const {
    const auto kept = must(other.list()).at(source);
    for (const auto& mark : kept)
      BOOST_REQUIRE(must(read_states(other, source, mark.number)) ==
                    states.at(static_cast<std::size_t>(mark.next.value)));
  }

  static constexpr detail::state_limits small{
      .merged_chunk_bytes = 200, .step_bytes = 600, .max_runs = 4, .spare_bytes = 100};

  topic_partition source{"t", 0};
  std::unique_ptr<detail::sql_store> store = must(this->open());
  detail::owner_number owner{};
  std::mt19937 random{1}; // NOLINT(bugprone-random-generator-seed): the tests are seeded.
  state_texts state;
  std::vector<state_texts> states; ///< By the checkpoints' offsets.
};

} // namespace weir::test
