// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/runs.hpp>

#include <algorithm>
#include <set>

namespace weir::detail {

bool run_info::covers(state_id state) const {
  const auto line = std::ranges::lower_bound(lines, state.depth, {}, &state_id::depth);
  return state.depth >= first_depth && line != lines.end() && line->line == state.line;
}

run_info make_delta(state_id parent, std::uint64_t line, const entry_list& changes, std::size_t chunks) {
  const auto depth = parent.depth + 1;
  return {{line, depth},          parent,        {{line, depth}}, depth, static_cast<std::uint32_t>(chunks),
          changes.bytes().size(), changes.growth};
}

run_info make_merged(std::span<const run_info> inputs, std::uint64_t random) {
  constexpr std::size_t max_lines = 64;
  const auto result = inputs.back().result();
  run_info merged{{random, result.depth}, inputs.front().parent, {}};
  if (merged.is_snapshot()) { // It has no deletions, so it fits no earlier state.
    merged.lines = {result};
    merged.first_depth = result.depth;
    return merged;
  }
  auto& lines = merged.lines;
  for (const auto& next : inputs) {
    merged.growth += next.growth;
    if (lines.empty() || next.first_depth != next.parent.depth + 1) {
      lines.clear();
      merged.first_depth = next.first_depth;
    }
    if (!lines.empty() && lines.back().line == next.lines.front().line)
      lines.pop_back();
    lines.insert(lines.end(), next.lines.begin(), next.lines.end());
  }
  for (; lines.size() > max_lines; lines.erase(lines.begin()))
    merged.first_depth = lines.front().depth + 1;
  return merged;
}

std::optional<run_list> chain_to(const run_list& all, state_id state) {
  std::map<state_id, const run_info*> by_result;
  for (const auto& next : all)
    by_result[next.result()] = &next;
  run_list chain;
  for (; state != state_id{}; state = chain.back().parent) {
    const auto found = by_result.extract(state);
    if (!found)
      return std::nullopt;
    chain.push_back(*found.mapped());
  }
  std::ranges::reverse(chain);
  return chain;
}

std::optional<run_usage> usage_of(const run_list& all, const std::vector<state_id>& kept) {
  run_usage usage;
  std::set<run_id> used;
  for (bool is_first = true; const auto state : std::set<state_id>{kept.begin(), kept.end()}) {
    const auto chain = chain_to(all, state);
    if (!chain)
      return std::nullopt;
    for (const auto& next : *chain)
      used.insert(next.id);
    if (std::exchange(is_first, false))
      usage.shared = *chain;
    usage.shared.erase(std::ranges::mismatch(usage.shared, *chain, {}, &run_info::id, &run_info::id).in1,
                       usage.shared.end());
  }
  std::ranges::copy_if(all, std::back_inserter(usage.unused), [&](const auto& run) { return !used.contains(run.id); });
  return usage;
}

bool can_merge(const run_usage& usage, const std::vector<run_id>& inputs) {
  return !std::ranges::search(usage.shared, inputs, {}, &run_info::id).empty();
}

} // namespace weir::detail
