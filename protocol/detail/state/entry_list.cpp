// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/state/entry_list.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

shared_entries merge_two_lists(const entry_list& earlier, const entry_list& later) {
  auto both = std::make_shared<entry_list>();
  both->growth = earlier.growth + later.growth;
  std::size_t index = 0;
  for (auto rest = later.bytes(); !rest.empty();) {
    const auto next = take_entry(rest);
    for (; index < earlier.size() && earlier[index].key <= next.key; ++index)
      if (earlier[index].key != next.key)
        both->add(earlier[index]);
    both->add(next);
  }
  for (; index < earlier.size(); ++index)
    both->add(earlier[index]);
  return both;
}

} // namespace

std::optional<entry_list> entry_list::parse(std::string bytes) {
  entry_list parsed;
  std::string_view previous;
  for (std::string_view rest = bytes; !rest.empty();) {
    parsed.starts_.push_back(bytes.size() - rest.size());
    std::uint64_t size = 0;
    if (!wire::get_varint(rest, size) || size > rest.size() || rest.substr(0, size) <= previous)
      return std::nullopt;
    previous = rest.substr(0, size);
    rest.remove_prefix(size);
    if (!wire::get_varint(rest, size) || size > rest.size() + 1)
      return std::nullopt;
    rest.remove_prefix(std::max<std::uint64_t>(size, 1) - 1);
  }
  parsed.bytes_ = std::move(bytes);
  return parsed;
}

void entry_list::sort() {
  std::vector<entry_view> entries;
  entries.reserve(size());
  for (auto rest = bytes(); !rest.empty();)
    entries.push_back(take_entry(rest));
  std::ranges::sort(entries, {}, &entry_view::key);
  entry_list sorted;
  sorted.growth = growth;
  sorted.bytes_.reserve(bytes_.size());
  for (const auto& next : entries)
    sorted.add(next);
  *this = std::move(sorted);
}

std::optional<entry_view> entry_list::seek(std::string_view key) const {
  const auto entry_at = [this](std::size_t start) {
    auto rest = bytes().substr(start);
    return take_entry(rest);
  };
  const auto found = std::ranges::partition_point(starts_, [&](auto start) { return entry_at(start).key < key; });
  return found == starts_.end() ? std::nullopt : std::optional{entry_at(*found)};
}

std::optional<entry_view> entry_list::find(std::string_view key) const {
  const auto found = seek(key);
  return found && found->key == key ? found : std::nullopt;
}

std::vector<std::string_view> entry_list::split(std::size_t part_bytes) const {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start < bytes_.size(); start += parts.back().size()) {
    const auto end = std::ranges::lower_bound(starts_, start + part_bytes);
    parts.push_back(bytes().substr(start, end == starts_.end() ? std::string_view::npos : *end - start));
  }
  return parts;
}

shared_entries merge_entries(std::vector<shared_entries> lists) {
  std::erase_if(lists, [](const shared_entries& next) { return !next || next->empty(); });
  // Merging neighbours in rounds copies each entry only once for each doubling of the number of lists.
  while (lists.size() > 1) {
    std::vector<shared_entries> merged;
    for (std::size_t i = 0; i < lists.size(); i += 2)
      merged.push_back(i + 1 < lists.size() ? merge_two_lists(*lists[i], *lists[i + 1]) : lists[i]);
    lists = std::move(merged);
  }
  return lists.empty() ? std::make_shared<const entry_list>() : lists.front();
}

} // namespace weir::detail
