// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/state/region_state.hpp>

namespace weir::detail {

const state_schema* region_state::find_schema(std::string_view stage) const {
  const auto found = std::ranges::find(plan_.schemas, stage, &state_schema::stage);
  return found == plan_.schemas.end() ? nullptr : &*found;
}

std::shared_ptr<state_lease> region_state::lease(const topic_partition& source) {
  const std::scoped_lock lock{mutex_};
  auto& kept = states_[source];
  if (!kept.state) {
    kept.state =
        std::make_shared<local_state>(source, plan_.followers.contains(source.topic) ? memory_factory_ : factory_);
    if (is_closed_)
      kept.state->close(true);
  }
  kept.released_since = never;
  if (source != global_partition())
    partition_counts_.try_emplace(source.topic);
  return std::make_shared<state_lease>(kept.state);
}

std::shared_ptr<const local_state> region_state::find(const topic_partition& source) const {
  const std::scoped_lock lock{mutex_};
  const auto found = states_.find(source);
  if (found == states_.end() || found->second.state->present_status() == local_state::status::released)
    return nullptr;
  return found->second.state;
}

partition_list region_state::leased() const {
  const std::scoped_lock lock{mutex_};
  partition_list sources;
  for (const auto& [source, kept] : states_)
    if (kept.state->present_status() != local_state::status::released)
      sources.push_back(source);
  return sources;
}

void region_state::note_partition_count(const std::string& topic, std::int32_t count) {
  const std::scoped_lock lock{mutex_};
  auto& known = partition_counts_[topic];
  known = std::max(known, count);
}

std::map<std::string, std::int32_t> region_state::partition_counts() const {
  const std::scoped_lock lock{mutex_};
  auto counts = partition_counts_;
  for (const auto& topic : plan_.topics)
    counts.try_emplace(topic);
  return counts;
}

void region_state::expire(instant now) {
  std::vector<std::shared_ptr<local_state>> expired;
  std::set<topic_partition> wanted;
  std::unique_lock lock{mutex_};
  first_expiry_ = std::min(first_expiry_, now);
  for (auto& [source, kept] : states_) {
    if (kept.state->present_status() == local_state::status::released)
      kept.released_since = std::min(kept.released_since, now);
    if (kept.released_since != never && now - kept.released_since >= retention)
      expired.push_back(kept.state);
    else
      wanted.insert(source);
  }
  const bool is_due = now - first_expiry_ >= retention; // The folders of an earlier process are kept as long.
  lock.unlock();
  for (const auto& next : expired)
    next->close(false);
  if (is_due)
    factory_->remove_all_but(wanted);
}

void region_state::close() {
  std::unique_lock lock{mutex_};
  is_closed_ = true;
  const auto all = states_;
  lock.unlock();
  for (const auto& [source, kept] : all)
    kept.state->close(true);
  factory_->close();
}

} // namespace weir::detail
