// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/timed/timer_queue.hpp>

#include <weir/protocol/detail/state/ordered_bytes.hpp>

namespace weir::detail {

namespace {

/// More than a change takes, because each may cost a lookup at the capture, which must stay short.
constexpr std::size_t timer_change_bytes = 256;
constexpr std::uint64_t timer_page_size = 256;
constexpr value_tag timer_tag{1};

} // namespace

timer_queue::timer_queue(task_context& context, std::shared_ptr<const checkpoint_reader> checkpoint,
                         std::uint8_t number)
    : entries_{context, std::move(checkpoint)}, prefix_{timers_key(context.schema.id, number)} {
  if (!entries_.get(prefix_, head_))
    return;
  auto rest = context.state_bytes(head_);
  wire::get(rest, stored_);
  wire::get(rest, latest_);
  cursor_ = rest;
  latest_stored_ = latest_;
}

inline bool timer_queue::is_later(const timer_change& left, const timer_change& right) const {
  if (left.at != right.at)
    return left.at > right.at;
  if (left.key_start != right.key_start)
    return left.key_start > right.key_start;
  const auto order = key_of(left).compare(key_of(right));
  return order != 0 ? order > 0 : left.place > right.place;
}

void timer_queue::change(event_time at, std::optional<std::string_view> key, bool is_set) {
  const auto bytes = key.value_or("");
  std::array<char, sizeof(std::uint64_t)> start{};
  bytes.copy(start.data(), start.size());
  changes_.push_back({at, __builtin_bswap64(std::bit_cast<std::uint64_t>(start)), keys_.size(),
                      key ? static_cast<std::uint32_t>(1 + bytes.size()) : 0, is_set});
  (keys_ += '\1') += bytes;
  entries_.context().added_bytes += timer_change_bytes + 1 + bytes.size();
  std::ranges::push_heap(changes_, heap_order());
  if (is_set)
    expect(at);
}

event_time timer_queue::next() {
  if (next_stored_ == no_time)
    load_page();
  return std::min(next_stored_, changes_.empty() ? end_of_time : changes_.front().at);
}

void timer_queue::load_page() {
  if (page_index_ == page_.size()) {
    page_ = {};
    page_index_ = 0;
    auto until = prefix_;
    ++until.back();
    if (stored_ > 0)
      entries_.visit({cursor_, until}, [this](const entry_view& next) {
        page_.add(next);
        return page_.size() < std::min(timer_page_size, stored_);
      });
  }
  auto rest = page_.empty() ? "" : page_[page_index_].key.substr(prefix_.size());
  next_stored_ = page_.empty() ? end_of_time : take_ordered<event_time>(rest);
}

std::string_view timer_queue::next_stored_key() const {
  return page_[page_index_].key.substr(prefix_.size() + sizeof(event_time));
}

bool timer_queue::pop(std::optional<std::string_view>& key) {
  const auto at = next();
  auto& added_bytes = entries_.context().added_bytes;
  bool is_set = at == next_stored_ &&
                (changes_.empty() || changes_.front().at > at || key_of(changes_.front()) >= next_stored_key());
  popped_ = is_set ? next_stored_key() : key_of(changes_.front());
  if (is_set) {
    const auto entry = page_[page_index_++];
    fired_.add({entry.key, std::nullopt});
    fired_.growth -= static_cast<std::int64_t>(entry.live_bytes());
    added_bytes += 3 * entry.key.size();
    cursor_.assign(entry.key).push_back('\0');
    --stored_;
    next_stored_ = no_time;
  }
  for (; !changes_.empty() && changes_.front().at == at && key_of(changes_.front()) == popped_; changes_.pop_back()) {
    is_set = changes_.front().is_set;
    added_bytes -= std::min(added_bytes, timer_change_bytes);
    std::ranges::pop_heap(changes_, heap_order());
  }
  key = popped_.empty() ? std::nullopt : std::optional{std::string_view{popped_}.substr(1)};
  return is_set;
}

entry_list timer_queue::capture_changes() {
  std::ranges::sort(changes_, [this](const auto& one, const auto& other) { return is_later(other, one); });
  const auto value = tagged_value(timer_tag, "");
  const bool has_stored = stored_ > 0;
  entry_list changed;
  std::string key;
  std::string found;
  std::optional<std::string> first_added;
  for (auto next = changes_.begin(); next != changes_.end(); ++next) {
    if (const auto later = next + 1;
        later != changes_.end() && later->at == next->at && key_of(*later) == key_of(*next))
      continue;
    key = prefix_;
    append_ordered(key, next->at);
    key += key_of(*next);
    if (next->is_set == (has_stored && next->at <= latest_stored_ && key >= cursor_ && entries_.get(key, found)))
      continue;
    changed.add({key, next->is_set ? std::optional<std::string_view>{value} : std::nullopt});
    changed.growth += (next->is_set ? 1 : -1) * (std::ssize(key) + std::ssize(value));
    stored_ = next->is_set ? stored_ + 1 : stored_ - 1;
    if (next->is_set && !first_added)
      first_added = key;
  }
  if (first_added && (!has_stored || *first_added < cursor_))
    cursor_ = *first_added;
  changes_ = std::vector<timer_change>{}; // Their memory is no longer counted.
  std::string{}.swap(keys_);
  return changed;
}

void timer_queue::capture_head(entry_list& head) {
  std::string value;
  if (stored_ > 0) {
    append_tag(value, timer_tag);
    wire::put(value, stored_);
    wire::put(value, latest_);
    value += cursor_;
  }
  const auto entry_of = [this](std::string_view bytes) {
    return entry_view{prefix_, bytes.empty() ? std::nullopt : std::optional{bytes}};
  };
  if (value == head_)
    return;
  head.add(entry_of(value));
  head.growth =
      static_cast<std::int64_t>(entry_of(value).live_bytes()) - static_cast<std::int64_t>(entry_of(head_).live_bytes());
  head_ = std::move(value);
}

shared_entries timer_queue::capture() {
  const auto changed = std::make_shared<entry_list>(capture_changes());
  if (!changed->empty()) {
    page_index_ = page_.size();
    next_stored_ = no_time;
  }
  latest_stored_ = latest_;
  const auto head = std::make_shared<entry_list>();
  capture_head(*head);
  return entries_.capture(*merge_entries({head, std::make_shared<entry_list>(std::exchange(fired_, {})), changed}));
}

} // namespace weir::detail
