// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

namespace weir::detail {

/// A task keeps so many large states beyond its memory, each for so many checkpoints after its last use.
inline constexpr std::size_t max_kept_states = 8;

/// Makes caches with the calls of a `value_cache` fit into `memory` together. `for_each(visit)` calls `visit` with each
/// of them. It must directly follow their capture.
///
/// Loading a few large states again would fill the memory at once, so that one checkpoint would follow the other. The
/// largest of the busy ones therefore stay, even if they do not fit.
template <class ForEach>
void shrink_caches(const ForEach& for_each, std::size_t memory) {
  std::size_t total = 0;
  for_each([&total](const auto& cache) { total += cache.bytes(); });
  if (total <= memory)
    return;
  auto kept_from = memory / max_kept_states;
  std::vector<std::size_t> sizes;
  for_each([&](const auto& cache) { cache.list_busy(kept_from, sizes); });
  std::ranges::sort(sizes, std::greater{});
  if (sizes.empty())
    kept_from = SIZE_MAX;
  else if (sizes.size() > max_kept_states)
    kept_from = sizes[max_kept_states] + 1;
  const auto share = static_cast<double>(memory) / static_cast<double>(total);
  for_each([&](auto& cache) {
    cache.shrink_to(static_cast<std::size_t>(static_cast<double>(cache.bytes()) * share), kept_from);
  });
}

} // namespace weir::detail
