// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/state/key_collection.hpp>

namespace weir::detail {

key_collection::key_collection(task_entries& entries, std::optional<std::string_view> key)
    : entries_{&entries}, key_{state_key(entries.context().schema.id, key)} {
  if (entries.get(key_, value_)) {
    std::string_view rest = value_;
    stored_.is_intercepted = take_tag(rest).is_intercepted;
    wire::get_varint(rest, stored_.size);
    wire::get_varint(rest, stored_.first);
    stored_.lowest = rest;
  }
  head_ = stored_;
  head_.is_intercepted = stored_.is_intercepted || context().is_intercepted;
}

std::optional<std::string_view> key_collection::get(std::string_view element) {
  if (head_.size == 0 || !entries_->get(element_key(key_, element), value_))
    return std::nullopt;
  return context().state_bytes(value_);
}

void key_collection::put(std::string_view element, std::string_view bytes) {
  ++puts_;
  if (head_.size == 0 || element < head_.lowest)
    head_.lowest = element;
  if (!entries_->put({element_key(key_, element), tagged_value({context().schema.type.version}, bytes)}))
    ++head_.size;
}

bool key_collection::erase(std::string_view element) {
  const bool was_there = head_.size > 0 && entries_->put({element_key(key_, element), std::nullopt});
  head_.size -= was_there ? 1 : 0;
  if (element == head_.lowest)
    head_.lowest = key_after(element);
  return was_there;
}

void key_collection::clear() {
  if (head_.size > 0)
    entries_->visit({element_key(key_, head_.lowest), state_end_key(key_)}, [this](const entry_view& next) {
      entries_->put({next.key, std::nullopt});
      return true;
    });
  head_.size = 0;
}

/// A scan that begins at the lower bound raises that for as long as its elements are erased. It may miss an element
/// that is put meanwhile, so it proves nothing after that.
void key_collection::scan(std::string_view from, std::optional<std::string_view> until, const visitor& visit) {
  std::string reached{std::max<std::string_view>(from, head_.lowest)};
  if (head_.size == 0 || (until && *until <= reached))
    return;
  const auto note_none_before = [&, puts = puts_](std::string_view element) {
    if (puts == puts_ && reached <= head_.lowest && head_.lowest < element)
      head_.lowest = element;
  };
  bool goes_on = true;
  entries_->visit({element_key(key_, reached), until ? element_key(key_, *until) : state_end_key(key_)},
                  [&](const entry_view& next) {
                    const auto element = next.key.substr(key_.size() + 1);
                    note_none_before(element);
                    reached.assign(element).push_back('\0');
                    return goes_on = visit(element, context().state_bytes(next.value.value_or("")));
                  });
  if (goes_on && until)
    note_none_before(*until);
}

void key_collection::finish() {
  if (head_.size == 0) {
    if (stored_.size > 0)
      entries_->put({key_, std::nullopt});
  } else if (head_ != stored_) {
    auto value = tagged_value({0, true, head_.is_intercepted}, "");
    wire::put_varint(value, head_.size);
    wire::put_varint(value, head_.first);
    entries_->put({key_, value += head_.lowest});
  }
}

void key_collection::move_to(key_collection& target) {
  scan("", std::nullopt, [&target](std::string_view element, std::string_view bytes) {
    target.put(element, bytes);
    return true;
  });
  target.set_first(first());
  clear();
  finish();
}

} // namespace weir::detail
