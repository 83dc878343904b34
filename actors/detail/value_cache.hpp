// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/state_undo.hpp>
#include <weir/protocol/state_collections.hpp>

#include <tsl/ordered_map.h>

namespace weir::detail {

/// What a handler has decided about its record and its state.
enum class handled : std::uint8_t { keeps_state, forgets_state, not_done };

/// A task keeps so many large states beyond its memory, each for so many checkpoints after its last use.
inline constexpr std::size_t max_kept_states = 8;

/// Gives the indexes of the keys in the order of the keys.
std::vector<std::uint32_t> sorted_order(const std::vector<std::string_view>& keys);

/// The decoded states of one task and one partition. A state that a handler was given stays until the next capture, so
/// a busy key is encoded once for each checkpoint. Its calls throw `state_failure`.
template <class State>
class value_cache {
public:
  value_cache(task_context& context, std::shared_ptr<const checkpoint_reader> checkpoint, copy_allowance allowance)
      : entries_{context, std::move(checkpoint)}, undo_{std::move(allowance)} {}

  /// Calls `handle(state)`. Returns false if the record is not done, and may have left changes.
  bool use(std::optional<std::string_view> key, const auto& handle) {
    auto& held = open(key);
    undo_.save(held.state);
    const auto outcome = handle(held.state);
    if (outcome == handled::not_done && held.exists)
      return undo_.restore(held.state);
    held.exists = outcome == handled::keeps_state;
    if (!held.exists)
      held.state = State{};
    return true;
  }

  /// Moves state that was stored under a record's key in Kafka to the key that the interceptors have given it. Returns
  /// false if both keys have state.
  bool follow_key(std::optional<std::string_view> raw, std::optional<std::string_view> seen) {
    auto& target = open(seen);
    target.is_intercepted = true;
    const bool is_taken = target.exists;
    auto& from = open(raw); // This may move `target`.
    if (!from.exists || from.is_intercepted)
      return true;
    if (is_taken)
      return false;
    auto moved = std::exchange(from.state, State{});
    from.exists = false;
    auto& to = open(seen);
    to.state = std::move(moved);
    to.exists = true;
    return true;
  }

  shared_entries capture() {
    entry_list changes;
    if (keyless_ && keyless_->is_changed)
      add_change(changes, std::nullopt, *keyless_);
    std::vector<std::string_view> keys;
    keys.reserve(changed_.size());
    for (const auto index : changed_)
      keys.emplace_back(keyed_.nth(index)->first);
    for (const auto next : sorted_order(keys)) {
      auto& held = keyed_.nth(changed_[next]).value();
      add_change(changes, keys[next], held);
      charge(keys[next], held, held.stored_bytes);
      held.used_in = captures_;
    }
    changed_.clear();
    ++captures_;
    return entries_.capture(std::move(changes));
  }

  /// An estimate of the memory that the states with a key take.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// The number of states for which it has room without allocating.
  [[nodiscard]] std::size_t capacity() const { return keyed_.capacity(); }

  /// Adds the size of each state that has `min_bytes` and was used lately.
  void list_busy(std::size_t min_bytes, std::vector<std::size_t>& sizes) const {
    if (max_charge_ >= min_bytes)
      for (const auto& [key, held] : keyed_)
        if (is_busy(held, min_bytes))
          sizes.push_back(held.charged_bytes);
  }

  /// Drops states until `bytes` is at most `wanted`, but none that `list_busy(kept_from)` lists. It must directly
  /// follow a capture.
  void shrink_to(std::size_t wanted, std::size_t kept_from) {
    std::vector<keyed_slot> kept;
    std::size_t kept_bytes = 0;
    for (auto index = max_charge_ >= kept_from ? keyed_.size() : 0; index-- > 0;) {
      if (auto next = keyed_.nth(index); is_busy(next->second, kept_from)) {
        kept_bytes += next->second.charged_bytes;
        kept.emplace_back(next->first, std::move(next.value()));
        keyed_.unordered_erase(next);
      }
    }
    bytes_ -= kept_bytes;
    drop_to(wanted - std::min(wanted, kept_bytes));
    for (auto& [key, held] : kept)
      keyed_.try_emplace(std::move(key), std::move(held));
    bytes_ += kept_bytes;
  }

private:
  struct slot {
    State state{};
    std::uint32_t stored_bytes = 0; ///< The live bytes of its entry as of the last capture, or 0 if there was none.
    std::uint32_t charged_bytes = 0;
    std::uint32_t used_in = 0; ///< The number of captures before its last use.
    bool exists = false;
    bool is_changed = false;
    bool is_intercepted = false;
  };

  struct text_hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
  };

  using keyed_slot = std::pair<std::string, slot>;

  [[nodiscard]] bool is_busy(const slot& held, std::size_t min_bytes) const {
    return held.charged_bytes >= min_bytes && captures_ - held.used_in <= max_kept_states;
  }

  /// The room of dropped states is given back, because `bytes_` does not count it.
  void drop_to(std::size_t wanted) {
    if (wanted < bytes_ / 3 * 2) { // Dropping all is then quicker than dropping each.
      keyed_.clear();
      bytes_ = 0;
    }
    while (bytes_ > wanted) {
      next_dropped_ = (next_dropped_ + 1) % keyed_.size();
      const auto dropped = keyed_.nth(next_dropped_);
      bytes_ -= dropped->second.charged_bytes;
      keyed_.unordered_erase(dropped);
    }
    if (keyed_.size() < keyed_.capacity() / 4) {
      keyed_.shrink_to_fit();
      keyed_.rehash(0);
      changed_.shrink_to_fit();
    }
  }

  slot& open(std::optional<std::string_view> key) {
    if (!key) {
      auto& held = keyless_ ? *keyless_ : keyless_.emplace(load(key));
      held.is_changed = true;
      return held;
    }
    auto found = keyed_.find(*key);
    if (found == keyed_.end()) [[unlikely]] {
      found = keyed_.try_emplace(std::string{*key}, load(key)).first;
      auto& fresh = found.value();
      charge(*key, fresh, fresh.exists ? fresh.stored_bytes : entries_.context().record_bytes);
      entries_.context().added_bytes += fresh.charged_bytes;
    }
    if (!std::exchange(found.value().is_changed, true))
      changed_.push_back(static_cast<std::uint32_t>(found - keyed_.begin()));
    return found.value();
  }

  slot load(std::optional<std::string_view> key) {
    auto& context = entries_.context();
    slot loaded;
    set_state_key(key_, context.schema.id, key);
    if (entries_.get(key_, value_)) {
      loaded.state = decode_state<State>(context, context.state_bytes(value_));
      loaded.stored_bytes = static_cast<std::uint32_t>(key_.size() + value_.size());
      loaded.exists = true;
      std::string_view tag = value_;
      loaded.is_intercepted = take_tag(tag).is_intercepted;
    }
    return loaded;
  }

  /// The charge covers the slot, its key, what the state holds on the heap, and the entry that a capture makes of it.
  void charge(std::string_view key, slot& held, std::size_t entry_bytes) {
    constexpr std::size_t index_bytes = 48;
    const auto state_bytes = std::is_trivially_copyable_v<State> ? sizeof(State) : 3 * entry_bytes;
    bytes_ -= held.charged_bytes;
    held.charged_bytes = static_cast<std::uint32_t>(sizeof(keyed_slot) + index_bytes + 2 * key.size() + state_bytes);
    bytes_ += held.charged_bytes;
    max_charge_ = std::max(max_charge_, held.charged_bytes);
  }

  void add_change(entry_list& changes, std::optional<std::string_view> key, slot& held) {
    auto& context = entries_.context();
    held.is_changed = false;
    if (!held.exists && held.stored_bytes == 0)
      return;
    set_state_key(key_, context.schema.id, key);
    entry_view entry{key_, std::nullopt};
    if (held.exists) {
      value_.clear();
      append_tag(value_, {context.schema.type.version, false, held.is_intercepted});
      encode_state(context, value_, held.state);
      entry.value = value_;
    }
    context.check_size(entry);
    changes.add(entry);
    changes.growth -= std::exchange(held.stored_bytes, static_cast<std::uint32_t>(entry.live_bytes()));
    changes.growth += held.stored_bytes;
  }

  task_entries entries_;
  state_undo<State> undo_;
  tsl::ordered_map<std::string, slot, text_hash, std::equal_to<>, std::allocator<keyed_slot>, std::vector<keyed_slot>>
      keyed_;
  std::optional<slot> keyless_;
  std::vector<std::uint32_t> changed_; ///< Indexes into `keyed_`, which only grows between two captures.
  std::size_t bytes_ = 0;
  std::size_t next_dropped_ = 0;
  std::uint32_t captures_ = 0;
  std::uint32_t max_charge_ = 0; ///< It spares a cache of small states the search for large ones.
  std::string key_;
  std::string value_;
};

} // namespace weir::detail
