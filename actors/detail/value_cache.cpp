// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/value_cache.hpp>

namespace weir::detail {

/// The keys lie all over the memory. So this sorts by the eight bytes after their common beginning, which it copies,
/// and looks at a key itself only if those are equal.
std::vector<std::uint32_t> sorted_order(const std::vector<std::string_view>& keys) {
  auto common = keys.empty() ? std::string_view{} : keys.front();
  for (const auto key : keys)
    if (!key.starts_with(common))
      common = {common.begin(), std::ranges::mismatch(common, key).in1};
  std::vector<std::pair<std::uint64_t, std::uint32_t>> order;
  order.reserve(keys.size());
  for (const auto key : keys) {
    std::uint64_t start = 0;
    key.copy(reinterpret_cast<char*>(&start), sizeof start, common.size());
    order.emplace_back(__builtin_bswap64(start), static_cast<std::uint32_t>(order.size()));
  }
  std::ranges::sort(order, [&keys](const auto& left, const auto& right) {
    return left.first == right.first ? keys[left.second] < keys[right.second] : left.first < right.first;
  });
  std::vector<std::uint32_t> indexes;
  indexes.reserve(keys.size());
  for (const auto& next : order)
    indexes.push_back(next.second);
  return indexes;
}

} // namespace weir::detail
