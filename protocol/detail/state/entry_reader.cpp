// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/state/entry_reader.hpp>

#include <weir/protocol/detail/state/entry_format.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

bool comes_first(const std::optional<entry_view>& change, const std::optional<entry_view>& stored,
                 std::string_view until) {
  return change && change->key < until && (!stored || change->key <= stored->key);
}

std::optional<entry_view> entry_at(const entry_list& page, std::size_t index) {
  return index < page.size() ? std::optional{page[index]} : std::nullopt;
}

} // namespace

expected<entry_list> scan_with_changes(const change_finder& changes, const page_function& below, key_range range,
                                       std::size_t page_bytes) {
  auto change = changes(range.from);
  if (!change || change->key >= range.until)
    return below(range, page_bytes);
  entry_list found;
  for (std::string from{range.from};;) {
    const auto page = below({from, range.until}, page_bytes);
    if (!page)
      return fail(page.error());
    const bool is_last = page->bytes().size() < page_bytes;
    for (std::size_t index = 0; index < page->size() || is_last;) {
      const auto stored = entry_at(*page, index);
      const bool takes_change = comes_first(change, stored, range.until);
      const auto next = takes_change ? change : stored;
      if (!next)
        return found;
      if (next->value)
        found.add(*next);
      if (found.bytes().size() >= page_bytes)
        return found;
      index += static_cast<std::size_t>(stored && stored->key == next->key);
      if (takes_change)
        change = changes(key_after(next->key));
    }
    from = key_after(page->back().key);
  }
}

expected<void> visit_entries(const page_function& pages, key_range range,
                             const std::function<bool(const entry_view&)>& visit) {
  constexpr std::size_t max_page_bytes = 64U << 10U;
  std::string from{range.from};
  for (std::size_t page_bytes = 256;; page_bytes = std::min(4 * page_bytes, max_page_bytes)) {
    const auto page = pages({from, range.until}, page_bytes);
    if (!page)
      return fail(page.error());
    for (auto rest = page->bytes(); !rest.empty();)
      if (!visit(take_entry(rest)))
        return {};
    if (page->bytes().size() < page_bytes)
      return {};
    from = key_after(page->back().key);
  }
}

} // namespace weir::detail
