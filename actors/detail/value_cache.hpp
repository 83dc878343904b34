// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/state_undo.hpp>
#include <weir/protocol/detail/state/cache_memory.hpp>
#include <weir/protocol/state_collections.hpp>

#include <tsl/ordered_map.h>

namespace weir::detail {

/// What a handler has decided about its record and its state.
enum class handled : std::uint8_t { keeps_state, forgets_state, not_done };

/// The keys from `from` to before `until`.
struct entry_range {
  std::string from;
  std::string until;
};

/// Gives the indexes of the keys in the order of the keys.
std::vector<std::uint32_t> sorted_order(const std::vector<std::string_view>& keys);

/// The decoded states of one task and one partition. A state that a handler was given stays until the next capture, so
/// a busy key is encoded once for each checkpoint. Its calls throw `state_failure`.
template <class State>
class value_cache {
public:
  value_cache(task_context& context, std::shared_ptr<const checkpoint_reader> checkpoint, copy_allowance allowance)
      : entries_{context, std::move(checkpoint)}, undo_{std::move(allowance)} {}

  /// Makes a cache whose keys are whole keys of entries, all in `range`. The states of windows come and go quickly, so
  /// it keeps no deleted state, and reads nothing while it has all states of the range.
  value_cache(task_context& context, std::shared_ptr<const checkpoint_reader> checkpoint, copy_allowance allowance,
              entry_range range)
      : entries_{context, std::move(checkpoint)}, undo_{std::move(allowance)}, range_{std::move(range)} {}

  /// Calls `handle(state)`, or `handle(state, exists)`. Returns false if the record is not done, and may have left
  /// changes.
  bool use(std::optional<std::string_view> key, const auto& handle) {
    auto& held = open(key);
    undo_.save(held.state);
    const auto outcome = [&] {
      if constexpr (std::is_invocable_v<decltype(handle), State&, bool>)
        return handle(held.state, held.exists);
      else
        return handle(held.state);
    }();
    if (outcome == handled::not_done && held.exists)
      return undo_.restore(held.state);
    held.exists = outcome == handled::keeps_state;
    if (!held.exists)
      clear(held);
    return true;
  }

  /// Gives null if there is no such state. This and the next two are for a cache with a range, and what they give lasts
  /// until the next call.
  const State* find(std::string_view key) {
    auto found = keyed_.find(key);
    if (found == keyed_.end() && has_all())
      return nullptr;
    const auto& held = (found == keyed_.end() ? add(key) : found)->second;
    return held.exists ? &held.state : nullptr;
  }

  /// Gives a state to be changed, which is a default one if there was none.
  State& change(std::string_view key) {
    auto& held = open(key);
    held.exists = true;
    return held.state;
  }

  /// Deletes a state, and gives what it was.
  State take(std::string_view key) {
    auto& held = open(key);
    auto taken = std::move(held.state);
    held.exists = false;
    clear(held);
    return taken;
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
    if (range_)
      drop_deleted();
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
    std::uint32_t used_in =
        0; ///< The number of captures before its last use; while it is changed, its place in `changed_`.
    bool exists = false;
    bool is_changed = false;
    bool is_intercepted = false;
  };

  struct text_hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
  };

  using keyed_slot = std::pair<std::string, slot>;
  using slot_map = tsl::ordered_map<std::string, slot, text_hash, std::equal_to<>, std::allocator<keyed_slot>,
                                    std::vector<keyed_slot>>;

  [[nodiscard]] bool is_busy(const slot& held, std::size_t min_bytes) const {
    return held.charged_bytes >= min_bytes && captures_ - held.used_in <= max_kept_states;
  }

  /// The room of dropped states is given back, because `bytes_` does not count it.
  void drop_to(std::size_t wanted) {
    if (wanted < bytes_)
      has_all_ = false;
    if (wanted < bytes_ / 3 * 2) { // Dropping all is then quicker than dropping each.
      keyed_.clear();
      bytes_ = 0;
    }
    while (bytes_ > wanted) {
      next_dropped_ = (next_dropped_ + 1) % keyed_.size();
      drop(next_dropped_);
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
    if (found == keyed_.end()) [[unlikely]]
      found = add(*key);
    if (!std::exchange(found.value().is_changed, true)) {
      found.value().used_in = static_cast<std::uint32_t>(changed_.size());
      changed_.push_back(static_cast<std::uint32_t>(found - keyed_.begin()));
    }
    return found.value();
  }

  typename slot_map::iterator add(std::string_view key) {
    auto added = keyed_.try_emplace(std::string{key}, has_all() ? slot{} : load(key)).first;
    auto& fresh = added.value();
    charge(key, fresh, fresh.exists ? fresh.stored_bytes : entries_.context().record_bytes);
    entries_.context().added_bytes += fresh.charged_bytes;
    return added;
  }

  bool has_all() {
    if (range_ && !has_all_) {
      has_all_ = true;
      entries_.visit({range_->from, range_->until}, [this](const entry_view&) { return *(has_all_ = false); });
    }
    return has_all_.value_or(false);
  }

  /// A changed slot has lost its state. If no entry has to be deleted for that, a cache with a range needs no slot.
  void clear(slot& held) {
    held.state = State{};
    if (!range_ || held.stored_bytes > 0)
      return;
    const auto place = held.used_in;
    const auto index = changed_[place];
    keyed_.nth(changed_[place] = changed_.back()).value().used_in = place;
    changed_.pop_back();
    if (const auto& last = keyed_.back().second; last.is_changed && &last != &held) // It takes the slot's place.
      changed_[last.used_in] = index;
    auto& added = entries_.context().added_bytes;
    added -= std::min<std::size_t>(added, held.charged_bytes);
    drop(index);
  }

  void drop_deleted() {
    std::erase_if(changed_, [this](std::uint32_t index) { return keyed_.nth(index)->second.exists; });
    std::ranges::sort(changed_, std::greater{});
    for (const auto index : changed_)
      drop(index);
  }

  void drop(std::size_t index) {
    const auto dropped = keyed_.nth(index);
    bytes_ -= dropped->second.charged_bytes;
    keyed_.unordered_erase(dropped);
  }

  void set_entry_key(std::optional<std::string_view> key) {
    if (range_)
      key_ = key.value_or("");
    else
      set_state_key(key_, entries_.context().schema.id, key);
  }

  slot load(std::optional<std::string_view> key) {
    auto& context = entries_.context();
    slot loaded;
    set_entry_key(key);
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
    set_entry_key(key);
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
  std::optional<entry_range> range_;
  std::optional<bool> has_all_; ///< Whether each entry of the range has a slot. It is absent until that is needed.
  slot_map keyed_;
  std::optional<slot> keyless_;
  std::vector<std::uint32_t> changed_; ///< Indexes into `keyed_`.
  std::size_t bytes_ = 0;
  std::size_t next_dropped_ = 0;
  std::uint32_t captures_ = 0;
  std::uint32_t max_charge_ = 0; ///< It spares a cache of small states the search for large ones.
  std::string key_;
  std::string value_;
};

} // namespace weir::detail
