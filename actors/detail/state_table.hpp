// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/stage.hpp>
#include <weir/protocol/detail/key_group.hpp>
#include <weir/protocol/detail/work.hpp>
#include <weir/protocol/state_bytes.hpp>

#include <tsl/ordered_map.h>

namespace weir::detail {

/// One task's state, in key groups that know whether they have changed.
template <class State>
class state_table {
public:
  struct text_hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
  };

  using entry = std::pair<std::string, State>;

  struct group {
    /// The entries lie side by side, so a capture reads memory in order, however large the state is.
    tsl::ordered_map<std::string, State, text_hash, std::equal_to<>, std::allocator<entry>, std::vector<entry>> keyed;
    std::optional<State> keyless;
    bool has_changed = false;
    std::optional<key_set> raw_keys; ///< Absent until interceptors have run for the group.

    [[nodiscard]] bool contains(std::optional<std::string_view> key) const {
      return key ? keyed.find(*key) != keyed.end() : keyless.has_value();
    }

    /// Returns whether the key's state was stored before interceptors ran. The key is unmarked, so a second call
    /// returns false.
    bool take_raw_key(std::optional<std::string_view> key) {
      if (!raw_keys) {
        auto& all = raw_keys.emplace();
        for (const auto& next : keyed)
          all.emplace(next.first);
        if (keyless)
          all.emplace(std::nullopt);
      }
      return !raw_keys->empty() && raw_keys->erase(std::optional<std::string>{key}) > 0;
    }

    /// Gives the state, and whether it is new.
    std::pair<State*, bool> open(std::optional<std::string_view> key) {
      has_changed = true;
      if (!key)
        return keyless ? std::pair{&*keyless, false} : std::pair{&keyless.emplace(), true};
      if (auto found = keyed.find(*key); found != keyed.end())
        return {&found.value(), false};
      return {&keyed.try_emplace(std::string{*key}).first.value(), true};
    }

    void erase(std::optional<std::string_view> key) {
      if (key)
        keyed.unordered_erase(*key);
      else
        keyless.reset();
    }
  };

  state_table(stage<State> about, std::uint32_t key_groups) : about_{std::move(about)}, key_groups_{key_groups} {}

  std::vector<group>& groups_of(const topic_partition& source) {
    return partitions_.try_emplace(source, key_groups_).first->second;
  }

  /// Moves state that was stored under a record's key in Kafka to the key that the interceptors have given it. Returns
  /// false if both keys have state.
  bool follow_key(std::vector<group>& groups, std::optional<std::string_view> raw,
                  std::optional<std::string_view> seen) const {
    auto& to = groups[key_group_of(seen, key_groups_)];
    to.take_raw_key(seen);
    auto& from = groups[key_group_of(raw, key_groups_)];
    if (raw == seen || !from.take_raw_key(raw) || !from.contains(raw))
      return true;
    if (to.contains(seen))
      return false;
    auto moved = std::move(*from.open(raw).first);
    from.erase(raw);
    *to.open(seen).first = std::move(moved);
    return true;
  }

  or_fault<stage_states> capture() try {
    stage_states changed;
    for (auto& [source, groups] : partitions_)
      for (std::uint32_t index = 0; index < groups.size(); ++index)
        if (std::exchange(groups[index].has_changed, false))
          changed[source][index] = pack(groups[index]);
    return changed;
  } catch (const bad_bytes& problem) {
    return tl::unexpected{fault{{errc::actor_failed, std::string{"its state cannot be saved: "} + problem.what()},
                                failure_class::lasting}};
  }

  or_fault<void> restore(const restoration& given) {
    if (given.is_whole)
      partitions_.clear();
    for (const auto& source : given.dropped)
      partitions_.erase(source);
    for (const auto& [source, groups] : given.states)
      for (const auto& [index, value] : groups)
        if (const auto loaded = value ? load(groups_of(source).at(index), *value) : expected<void>{}; !loaded)
          return tl::unexpected{fault{{loaded.error().code, "its state cannot be loaded: " + loaded.error().message},
                                      failure_class::lasting}};
    return {};
  }

private:
  [[nodiscard]] std::optional<state_value> pack(const group& source) const {
    key_group_writer out{source.raw_keys};
    if (source.keyless)
      out.add(std::nullopt, [&](std::string& bytes) { append_bytes(bytes, *source.keyless); });
    for (const auto& next : source.keyed)
      out.add(next.first, [&](std::string& bytes) { append_bytes(bytes, next.second); });
    return std::move(out).finish(about_.version);
  }

  expected<void> load(group& target, const state_value& value) const {
    const bool is_current = value.schema_version == about_.version;
    if (!is_current && (value.schema_version > about_.version || !about_.migrate))
      return fail(errc::unsupported,
                  "it has version " + std::to_string(value.schema_version) + ", and the stage has " +
                      std::to_string(about_.version) +
                      (value.schema_version > about_.version ? "; run the program that wrote it"
                                                             : "; give the stage a migrate function"));
    auto loaded = read_key_group(
        value.bytes,
        [&](std::optional<std::string_view> key, std::string_view bytes) {
          return (is_current ? from_bytes<State>(bytes) : about_.migrate(value.schema_version, bytes))
              .map([&](State state) { *target.open(key).first = std::move(state); });
        },
        &target.raw_keys);
    if (!loaded && is_current)
      loaded.error().message += "; if the state's type has changed, raise the stage's version and migrate";
    target.has_changed = !is_current;
    return loaded;
  }

  stage<State> about_;
  std::uint32_t key_groups_;
  std::map<topic_partition, std::vector<group>> partitions_;
};

} // namespace weir::detail
