// SPDX-License-Identifier: Apache-2.0

#include <weir/config/buckets.hpp>

#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace weir {

expected<void> detail::check_shares(const bucket_shares& shares) {
  constexpr std::size_t longest_name = 249;
  std::set<std::string_view> names;
  std::int64_t total = 0;
  for (const auto& [name, percent] : shares) {
    const auto refuse = [shown = printable(name.substr(0, 100))](const std::string& why) {
      return fail(errc::invalid_option, fmt::format("the bucket '{}' {}", shown, why));
    };
    const auto is_control = [](unsigned char next) { return next < ' '; };
    if (name.empty() || name.size() > longest_name || name.front() == ' ' || name.back() == ' ' ||
        std::ranges::any_of(name, is_control))
      return refuse("needs a name of 1 to 249 bytes, without control characters, or blanks around it");
    if (!names.insert(name).second)
      return refuse("is named twice");
    if (percent < 1 || percent > 100)
      return refuse(fmt::format("has {}%; it takes 1 to 100", percent));
    total += percent;
  }
  if (!shares.empty() && total != 100)
    return fail(errc::invalid_option, fmt::format("the percentages add up to {}, but they must make 100", total));
  return {};
}

std::vector<bucket_range> detail::lay_out(bucket_shares shares, std::int32_t partitions) {
  std::ranges::stable_sort(shares, std::greater{}, &bucket_share::percent);
  std::vector<bucket_range> layout;
  std::int32_t dealt = 0;
  for (const auto& [name, percent] : shares) {
    // In 32 bits, as Java does it: 53% of 50 partitions are 26.
    const float size = static_cast<float>(percent) / 100 * static_cast<float>(partitions);
    layout.push_back({name, 0, static_cast<std::int32_t>(std::lround(size))});
    dealt += layout.back().count;
  }
  for (std::size_t next = 0; dealt < partitions && !layout.empty(); ++dealt)
    ++layout[next++ % layout.size()].count;
  for (std::int32_t first = 0; auto& range : layout) {
    range.first = first;
    range.count = std::min(range.count, partitions - first);
    first += range.count;
  }
  return layout;
}

expected<std::vector<bucket_range>> bucket_layout(const bucket_shares& shares, std::int32_t partitions) {
  if (const auto valid = detail::check_shares(shares); !valid)
    return fail(valid.error());
  auto layout = detail::lay_out(shares, std::max(partitions, 0));
  if (const auto empty = std::ranges::find(layout, 0, &bucket_range::count); empty != layout.end())
    return fail(errc::invalid_option, fmt::format("with {} partitions, the bucket '{}' gets none; add partitions, or "
                                                  "change the percentages",
                                                  partitions, printable(empty->name)));
  return layout;
}

} // namespace weir
