// SPDX-License-Identifier: Apache-2.0
#include "model_group.hpp"

#include <utility>

namespace weir::test::simulated {

namespace {

constexpr auto heartbeat = 200ms;

} // namespace

void model_group::join(const shared_client& client) {
  time_->after(time_->between(1ms, heartbeat), [this, client] {
    if (!client->is_closed && !client->is_dead && members_.try_emplace(client->id, member_state{client}).second)
      rebalance();
  });
}

void model_group::release(const model_client& client) {
  const auto found = members_.find(client.id);
  if (found == members_.end())
    return;
  for (const auto partition : std::exchange(found->second.revoked, std::nullopt).value_or(std::set<std::int32_t>{}))
    found->second.owned.erase(partition);
  assign_if_released();
}

void model_group::leave(const model_client& client) {
  if (members_.erase(client.id) == 0)
    return;
  rebalance();
  assign_if_released();
}

std::set<std::int32_t> model_group::expel(const model_client& client, duration delay) {
  const auto found = members_.find(client.id);
  if (found == members_.end())
    return {};
  notes_->trace("the group expels client {}", client.id);
  auto owned = found->second.owned;
  tell(found->second, assignment_change::lost, {}, delay);
  leave(client);
  return owned;
}

void model_group::rebalance() {
  is_rebalance_due_ = phase_ != phase::stable;
  if (is_rebalance_due_ || members_.empty())
    return;
  phase_ = phase::revoking;
  for (auto& [id, member] : members_)
    member.target.clear();
  for (std::int32_t partition = 0; topic_->exists && partition < partition_count; ++partition)
    std::next(members_.begin(), time_->below(std::ssize(members_)))->second.target.insert(partition);
  const bool is_eager = protocol_ == group_protocol::eager;
  for (auto& [id, member] : members_) {
    auto revoked = member.owned;
    std::erase_if(revoked, [&, &kept = member.target](std::int32_t next) { return !is_eager && kept.contains(next); });
    if (is_eager ? member.generation == 0 : revoked.empty())
      continue;
    member.revoked = revoked;
    tell(member, assignment_change::revoked, revoked, time_->between(1ms, heartbeat));
  }
  assign_if_released();
}

void model_group::assign_if_released() {
  if (phase_ != phase::revoking ||
      std::ranges::any_of(members_, [](const auto& entry) { return entry.second.revoked.has_value(); }))
    return;
  phase_ = phase::assigning;
  time_->after(time_->between(1ms, 30ms), [this] { assign(); });
}

void model_group::assign() {
  for (auto& [id, member] : members_) {
    auto gained = member.target;
    std::erase_if(gained, [&owned = member.owned](std::int32_t next) { return !owned.insert(next).second; });
    // KIP-848 sends no assignment that changes nothing.
    const bool is_silent = protocol_ == group_protocol::consumer && gained.empty() && member.generation != 0;
    member.generation = ++generations_;
    tell(member, assignment_change::assigned, gained, time_->between(1ms, 30ms), is_silent);
  }
  phase_ = phase::stable;
  if (is_rebalance_due_)
    rebalance();
}

void model_group::tell(const member_state& member, assignment_change change, const std::set<std::int32_t>& partitions,
                       duration delay, bool is_silent) {
  assignment_event event{change, {}};
  for (const auto partition : partitions)
    event.partitions.push_back(source_of(partition));
  member.client->from_coordinator.post(delay,
                                       [client = member.client, generation = member.generation, event, is_silent] {
                                         client->generation = generation;
                                         if (!is_silent)
                                           client->events.push_back(event);
                                         client->wakeup->wake_up();
                                       });
}

bool model_group::has_unowned_partitions() const {
  return std::ranges::all_of(members_, [](const auto& entry) { return entry.second.target.empty(); });
}

bool model_group::owns(const model_client& client, std::int32_t partition) const {
  const auto found = members_.find(client.id);
  return found != members_.end() && found->second.owned.contains(partition);
}

expected<void> model_group::admit_commit(const model_client& client, std::uint64_t generation) const {
  const auto found = members_.find(client.id);
  if (found == members_.end())
    return fail(errc::client_failed, "cannot commit: unknown member");
  if (generation == 0 || found->second.generation != generation)
    return fail(errc::commit_failed, "cannot commit: the generation is not valid");
  return {};
}

} // namespace weir::test::simulated
