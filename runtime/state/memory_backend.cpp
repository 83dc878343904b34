// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/state/fair_mutex.hpp>
#include <weir/runtime/state/state_backend.hpp>

namespace weir::detail {

namespace {

/// Keeps the entries packed, in small sorted blocks. A tree with a node for each entry would take several times the
/// memory of the small states that are usual.
class memory_backend final : public state_backend {
public:
  expected<bool> get(std::string_view key, std::string& value) const override {
    const std::shared_lock lock{mutex_};
    for (std::string_view rest = std::prev(blocks_.upper_bound(key))->second; !rest.empty();) {
      const auto next = take_entry(rest);
      const auto order = next.key <=> key;
      if (std::is_eq(order))
        value = next.value.value_or("");
      if (std::is_gteq(order))
        return std::is_eq(order);
    }
    return false;
  }

  [[nodiscard]] expected<entry_list> scan(key_range range, std::size_t page_bytes) const override {
    const std::shared_lock lock{mutex_};
    entry_list found;
    for (auto block = std::prev(blocks_.upper_bound(range.from)); block != blocks_.end(); ++block) {
      for (std::string_view rest = block->second; !rest.empty();) {
        const auto next = take_entry(rest);
        if (next.key >= range.until || found.bytes().size() >= page_bytes)
          return found;
        if (next.key >= range.from)
          found.add(next);
      }
    }
    return found;
  }

  /// Only this thread changes the blocks, so it needs the lock only to replace one.
  expected<void> write(std::string_view entries, std::string_view position) override {
    while (!entries.empty()) {
      const auto after = blocks_.upper_bound(first_of(entries).key);
      const auto block = std::prev(after);
      merge(block->second, entries, after == blocks_.end() ? nullptr : &after->first);
      replace(block);
    }
    const std::scoped_lock lock{mutex_};
    position_ = position;
    return {};
  }

  [[nodiscard]] expected<std::string> position() const override {
    const std::shared_lock lock{mutex_};
    return position_;
  }

private:
  using block_map = std::map<std::string, std::string, std::less<>>;

  static constexpr std::size_t block_bytes = 512;

  static entry_view first_of(std::string_view entries) { return take_entry(entries); }

  /// Sets `merged_` to the block with the changes before `end`, and takes those off `changes`.
  void merge(std::string_view block, std::string_view& changes, const std::string* end) {
    merged_.clear();
    while (!changes.empty() && (end == nullptr || first_of(changes).key < *end)) {
      const auto change = take_entry(changes);
      while (!block.empty()) {
        auto rest = block;
        const auto order = take_entry(rest).key <=> change.key;
        if (std::is_gt(order))
          break;
        if (std::is_lt(order))
          merged_.append(block, 0, block.size() - rest.size());
        block = rest;
      }
      if (change.value)
        append_entry(merged_, change);
    }
    merged_ += block;
  }

  /// Takes the next block off `rest`. The last one may be twice as large, so that none is tiny.
  static std::string_view take_block(std::string_view& rest) {
    const auto all = rest;
    if (all.size() <= 2 * block_bytes)
      return std::exchange(rest, {});
    while (all.size() - rest.size() < block_bytes)
      take_entry(rest);
    return all.substr(0, all.size() - rest.size());
  }

  void replace(block_map::iterator block) {
    std::string_view rest = merged_;
    std::string first{take_block(rest)};
    block_map added;
    while (!rest.empty()) {
      const auto next = take_block(rest);
      added.emplace_hint(added.end(), first_of(next).key, next);
    }
    const auto after = std::next(block);
    const std::scoped_lock lock{mutex_};
    block->second.swap(first);
    while (!added.empty())
      blocks_.insert(after, added.extract(added.begin()));
    if (block->second.empty() && block != blocks_.begin())
      blocks_.erase(block);
  }

  mutable fair_mutex mutex_;
  block_map blocks_{{"", ""}}; ///< By a key that is not greater than any in the block.
  std::string position_;
  std::string merged_;
};

class memory_factory final : public backend_factory {
public:
  expected<std::unique_ptr<state_backend>> open(const topic_partition& /*source*/) override {
    return make_memory_backend();
  }

  expected<void> remove(const topic_partition& /*source*/) override { return {}; }
  void remove_all_but(const std::set<topic_partition>& /*sources*/) override {}
  void close() override {}
};

} // namespace

std::unique_ptr<state_backend> make_memory_backend() {
  return std::make_unique<memory_backend>();
}

std::unique_ptr<backend_factory> make_memory_factory() {
  return std::make_unique<memory_factory>();
}

} // namespace weir::detail
