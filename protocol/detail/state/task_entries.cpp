// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/state/task_entries.hpp>

namespace weir::detail {

void task_context::fail_with(error reason, failure_class kind) {
  if (!failure)
    failure = fault{std::move(reason), kind};
  throw state_failure{*failure};
}

void task_context::check_size(const entry_view& entry) {
  if (entry.live_bytes() > max_state_bytes)
    fail_with({errc::actor_failed, "its state cannot be saved: one value has more than 256 MiB; keep it in a "
                                   "state_map or state_list, or under more keys"},
              failure_class::lasting);
}

std::string_view task_context::state_bytes(std::string_view value) {
  const auto tag = take_tag(value);
  const auto bytes = schema.in_present_version(tag.version, value, migrated);
  if (!bytes)
    fail_with(bytes.error(), bytes.error().code == errc::try_later ? failure_class::outside : failure_class::lasting);
  return *bytes;
}

bool task_entries::get(std::string_view key, std::string& value) {
  const auto found = changes_.find(key);
  if (found == changes_.end())
    return get_captured(key, value);
  const auto& changed = found->second.value;
  if (changed)
    value = *changed;
  return changed.has_value();
}

bool task_entries::get_captured(std::string_view key, std::string& value) {
  if (const auto* changes = captured()) {
    if (const auto found = changes->find(key)) {
      value = found->value.value_or("");
      return found->value.has_value();
    }
  }
  const auto found = checkpoint_->get(key, value);
  if (!found)
    context_->fail_with(found.error(), failure_class::outside);
  return *found;
}

const entry_list* task_entries::captured() {
  if (captured_ && checkpoint_->generation() != captured_in_)
    captured_.reset();
  return captured_.get();
}

void task_entries::visit(key_range range, const std::function<bool(const entry_view&)>& visit) {
  const auto own_change = [this](std::string_view key) -> std::optional<entry_view> {
    const auto found = changes_.lower_bound(key);
    return found == changes_.end() ? std::nullopt : std::optional{entry_view{found->first, found->second.value}};
  };
  const auto captured_pages = [this](key_range part, std::size_t page_bytes) {
    const auto* changes = captured();
    return scan_with_changes([changes](std::string_view key) { return changes ? changes->seek(key) : std::nullopt; },
                             pages_of(*checkpoint_), part, page_bytes);
  };
  const auto pages = [&](key_range part, std::size_t page_bytes) {
    return scan_with_changes(own_change, captured_pages, part, page_bytes);
  };
  if (const auto visited = visit_entries(pages, range, visit); !visited)
    context_->fail_with(visited.error(), failure_class::outside);
}

bool task_entries::put(const entry_view& entry) {
  context_->check_size(entry);
  auto found = changes_.find(entry.key);
  bool was_there = false;
  if (found == changes_.end()) {
    std::string stored;
    was_there = get_captured(entry.key, stored);
    if (!was_there && !entry.value)
      return false;
    found = changes_.emplace(entry.key, change{{}, was_there ? entry.key.size() + stored.size() : 0}).first;
    undo_.emplace_back(entry.key, std::nullopt);
    context_->added_bytes += node_bytes + 2 * entry.key.size();
  } else {
    was_there = found->second.value.has_value();
    undo_.emplace_back(entry.key, found->second);
  }
  auto& value = found->second.value;
  const auto before = value ? value->size() : 0;
  value = entry.value;
  context_->added_bytes += 2 * (std::max(value ? value->size() : 0, before) - before);
  return was_there;
}

void task_entries::insert(std::string_view key, std::string_view value) {
  context_->check_size({key, value});
  changes_[std::string{key}].value = value;
  context_->added_bytes += node_bytes + 2 * (key.size() + value.size());
}

void task_entries::erase(const entry_view& visited) {
  const auto [found, is_new] = changes_.try_emplace(std::string{visited.key}, change{{}, visited.live_bytes()});
  if (is_new)
    context_->added_bytes += node_bytes + 2 * visited.key.size();
  else if (found->second.stored_bytes > 0)
    found->second.value.reset();
  else
    changes_.erase(found);
}

void task_entries::undo() {
  for (; !undo_.empty(); undo_.pop_back()) {
    if (auto& [key, before] = undo_.back(); before)
      changes_[key] = std::move(*before);
    else
      changes_.erase(key);
  }
}

shared_entries task_entries::capture(entry_list others) {
  auto own = std::make_shared<entry_list>();
  for (const auto& [key, changed] : changes_) {
    const entry_view entry{key, changed.value};
    if (entry.value || changed.stored_bytes > 0)
      own->add(entry);
    own->growth += static_cast<std::int64_t>(entry.live_bytes()) - static_cast<std::int64_t>(changed.stored_bytes);
  }
  changes_.clear();
  undo_.clear();
  captured_in_ = checkpoint_->generation();
  return captured_ = merge_entries({std::move(own), std::make_shared<entry_list>(std::move(others))});
}

} // namespace weir::detail
