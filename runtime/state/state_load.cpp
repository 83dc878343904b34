// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/state/state_load.hpp>

namespace weir::detail {

namespace {

/// Partitions that one step opens or checks.
constexpr std::size_t partitions_in_a_step = 8;

} // namespace

expected<state_load::progress> state_load::step(checkpoint_store& store) {
  progress made;
  std::erase_if(unread_, [](const unread_run& next) { return !next.lease->is_held(); });
  auto outcome = open_some(made);
  if (outcome && opened_ == targets_.size())
    outcome = read_some(store, made);
  if (outcome && opened_ == targets_.size() && unread_.empty())
    outcome = check_some();
  if (!outcome)
    return fail(outcome.error());
  for (const auto& [lease, run, chunk] : unread_)
    made.unread_bytes += run->bytes / std::max(run->chunks, 1U) * (run->chunks - chunk);
  made.is_finished = checked_ == targets_.size();
  return made;
}

expected<void> state_load::open_some(progress& made) {
  for (const auto end = std::min(opened_ + partitions_in_a_step, targets_.size()); opened_ < end; ++opened_) {
    const auto& [lease, chain, mark, upgrade] = targets_[opened_];
    const auto opened = lease->open(chain, state_->plan().layout.removed);
    if (!lease->is_held())
      continue;
    if (!opened)
      return fail(opened.error());
    if (!opened->dropped.empty() && !chain.empty())
      made.notes.push_back("the local state of " + to_string(lease->source()) +
                           " is rebuilt from the checkpoint store: " + opened->dropped);
    for (auto index = opened->next.run; index < chain.size(); ++index)
      unread_.push_back({lease.get(), &chain[index], index == opened->next.run ? opened->next.chunk : 0});
  }
  return {};
}

expected<void> state_load::read_some(checkpoint_store& store, progress& made) {
  std::vector<unread_run> parts;
  std::vector<chunk_place> places;
  for (std::uint64_t bytes = 0; !unread_.empty() && bytes < limits_.step_bytes;) {
    auto& [lease, run, chunk] = unread_.front();
    parts.push_back(unread_.front());
    if (chunk < run->chunks) {
      places.push_back({lease->source(), run->id, chunk});
      bytes += run->bytes / run->chunks;
    }
    if (++chunk >= run->chunks)
      unread_.pop_front();
  }
  const auto chunks = places.empty() ? std::vector<entry_list>{} : store.read_chunks(places);
  if (!chunks)
    return fail(chunks.error());
  for (std::size_t index = 0; const auto& [lease, run, chunk] : parts) {
    const auto entries = chunk < run->chunks ? chunks->at(index++).bytes() : std::string_view{};
    made.read_bytes += entries.size();
    if (auto loaded = lease->load(*run, chunk, entries); !loaded && lease->is_held())
      return loaded;
  }
  return {};
}

expected<void> state_load::check_some() {
  for (const auto end = std::min(checked_ + partitions_in_a_step, targets_.size()); checked_ < end; ++checked_) {
    auto& next = targets_[checked_];
    auto& lease = *next.lease;
    expected<void> outcome;
    if (!std::exchange(is_checking_, true))
      outcome = state_upgrade::begin(state_->plan().schemas, lease.source(), lease).map([&next](state_upgrade begun) {
        next.upgrade = std::move(begun);
      });
    outcome = outcome.and_then([&] { return next.upgrade.advance(lease, limits_.slice_bytes); });
    if (outcome && !next.upgrade.has_read_all() && !next.upgrade.has_slice())
      return {};
    if (outcome && next.mark)
      outcome = lease.apply(*next.mark, nullptr);
    if (!outcome && lease.is_held())
      return outcome;
    is_checking_ = false;
  }
  return {};
}

} // namespace weir::detail
