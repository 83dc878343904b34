// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/state/store_upkeep.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

std::uint64_t bytes_of(std::span<const run_info> runs) {
  std::uint64_t bytes = 0;
  for (const auto& next : runs)
    bytes += next.bytes;
  return bytes;
}

} // namespace

/// A state that only grows needs no snapshot, because that would free nothing.
std::span<const run_info> choose_merge(std::span<const run_info> runs, std::size_t removals,
                                       const state_limits& limits) {
  std::int64_t live = 0;
  for (const auto& next : runs)
    live += next.growth;
  const bool is_wasteful =
      runs.size() > 1 &&
      bytes_of(runs) > 2 * static_cast<std::uint64_t>(std::max<std::int64_t>(live, 0)) + limits.spare_bytes;
  const bool has_removed = std::ranges::any_of(runs, [removals](const auto& run) { return run.removals < removals; });
  if ((is_wasteful || has_removed) && runs.size() <= 2 * limits.max_runs) // A merge holds a chunk of each.
    return runs;
  if (runs.size() <= limits.max_runs)
    return {};
  const auto count = std::max<std::size_t>(limits.max_runs / 2, 2);
  auto smallest = runs.first(count);
  for (std::size_t first = 1; first + count <= runs.size(); ++first)
    if (const auto window = runs.subspan(first, count); bytes_of(window) < bytes_of(smallest))
      smallest = window;
  return smallest;
}

expected<store_upkeep::progress> store_upkeep::step(checkpoint_store& store, const orders& given) {
  const auto is_gone = [&given](const topic_partition& source) { return !given.owners.contains(source); };
  unreviewed_.insert(given.changed.begin(), given.changed.end());
  std::erase_if(unreviewed_, is_gone);
  std::erase_if(chosen_, [&](const auto& entry) { return is_gone(entry.first); });
  if (merge_ && is_gone(merge_->unwritten.first.source))
    merge_.reset();
  progress made;
  if (!merge_ && chosen_.empty())
    if (const auto reviewed = review(store, given.owners); !reviewed)
      return fail(reviewed.error());
  if (!merge_ && !chosen_.empty())
    begin_merge(given.random);
  if (merge_) {
    const auto owner = given.owners.at(merge_->unwritten.first.source);
    if (owner == owner_number{})
      return made;
    if (const auto advanced = advance(store, *merge_, owner, made); !advanced)
      return fail(advanced.error());
  }
  made.has_more = merge_ || !chosen_.empty() || std::ranges::any_of(unreviewed_, [&given](const auto& source) {
                    return given.owners.at(source) != owner_number{};
                  });
  return made;
}

expected<void> store_upkeep::review(checkpoint_store& store, const owner_map& owners) {
  owner_map due;
  for (const auto& source : unreviewed_)
    if (const auto owner = owners.at(source); owner != owner_number{})
      due[source] = owner;
  if (due.empty())
    return {};
  return store.prune(due).map([this](const auto& pruned) {
    for (const auto& [source, found] : pruned) {
      if (const auto runs = choose_merge(found.mergeable, removed_.size(), limits_); !runs.empty())
        chosen_[source] = {runs.begin(), runs.end()};
      else if (!found.has_more)
        unreviewed_.erase(source);
    }
  });
}

void store_upkeep::begin_merge(std::uint64_t random) {
  const auto next = chosen_.extract(chosen_.begin());
  const auto& runs = next.mapped();
  auto result = make_merged(runs, random);
  result.removals = static_cast<std::uint32_t>(removed_.size());
  merge_part first{{}, {next.key(), result.id, 0}};
  for (const auto& run : runs)
    first.inputs.push_back(run.id);
  merge_ = merge{{next.key(), runs}, std::move(result), std::move(first)};
}

expected<void> store_upkeep::advance(checkpoint_store& store, merge& running, owner_number owner, progress& made) {
  auto& part = running.unwritten;
  part.owner = owner;
  auto outcome = part.chunks.empty() && !part.result ? read_more(store, running) : expected<void>{};
  if (outcome && (!part.chunks.empty() || part.result))
    outcome = store.write_merge(part);
  if (!outcome && outcome.error().code == errc::fenced)
    return outcome;
  if (outcome && part.result && part.result->is_snapshot())
    ++made.snapshots;
  part.first.number += static_cast<std::uint32_t>(std::exchange(part.chunks, {}).size());
  if (!outcome || part.result)
    merge_.reset();
  return outcome;
}

/// Fills the next part. It stops at the end of a chunk, unless it finds little to keep.
expected<void> store_upkeep::read_more(checkpoint_store& store, merge& running) const {
  const chunk_reader read = [&store](const std::vector<chunk_place>& places) { return store.read_chunks(places); };
  auto& [inputs, result, part] = running;
  std::size_t merged_bytes = 0;
  for (bool is_chunk_full = true; merged_bytes < (is_chunk_full ? 1 : 4) * limits_.step_bytes;) {
    const auto found = inputs.next(read);
    if (!found)
      return fail(found.error());
    const auto& entry = *found;
    if (!entry) {
      part.result = result;
      break;
    }
    merged_bytes += entry->key.size() + entry->value.value_or("").size();
    if ((!entry->value && result.is_snapshot()) || removed_.contains(stage_of(entry->key)))
      continue;
    if (is_chunk_full) {
      part.chunks.emplace_back();
      ++result.chunks;
    }
    auto& chunk = part.chunks.back();
    const auto before = chunk.size();
    append_entry(chunk, *entry);
    result.bytes += chunk.size() - before;
    result.growth += result.is_snapshot() ? static_cast<std::int64_t>(entry->live_bytes()) : 0;
    is_chunk_full = chunk.size() >= limits_.merged_chunk_bytes;
  }
  return {};
}

} // namespace weir::detail
