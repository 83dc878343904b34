// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/request_queue.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

void request_queue::add(request next, const std::optional<error>& problem) {
  const bool revokes = next.kind == region_request_kind::leave;
  for (const auto& [source, unused] : next.offsets)
    if (revokes && partitions_->is(source, owned_partition::phase::wanted)) // The tasks have no state of it to store.
      partitions_->remove(source);
  const auto is_owned = [this](const auto& entry) { return partitions_->find(entry.first) != nullptr; };
  if (problem)
    effects_->tell(source_commands::answer{next.id, fail(*problem)});
  else if (revokes && std::ranges::none_of(next.offsets, is_owned))
    effects_->tell(source_commands::answer{next.id, {}});
  else
    (is_reset_request(next.kind) ? awaiting_reset_ : awaiting_checkpoint_).push_back(std::move(next));
}

void request_queue::begin_checkpoint() {
  const auto is_missing = [this](const auto& entry) {
    const auto* partition = partitions_->find(entry.first);
    return !partition || partition->is(owned_partition::phase::wanted);
  };
  for (auto& next : std::exchange(awaiting_checkpoint_, {})) {
    if (next.kind == region_request_kind::move && std::ranges::any_of(next.offsets, is_missing)) {
      effects_->tell(source_commands::answer{
          next.id, fail(errc::invalid_command, "the region has reset during the command; see its status")});
      continue;
    }
    if (next.kind == region_request_kind::move)
      for (const auto& [source, at] : next.offsets)
        partitions_->at(source).seek(at);
    for (const auto& [source, unused] : next.offsets)
      if (auto* partition = partitions_->find(source); partition && next.kind == region_request_kind::leave)
        partition->note_leaving();
    in_checkpoint_.push_back(std::move(next));
  }
}

partition_list request_queue::remove_revoked() {
  return remove_revoked_by(in_checkpoint_);
}

std::optional<request_queue::request> request_queue::pop_reset() {
  auto next = std::move(awaiting_reset_.front());
  awaiting_reset_.erase(awaiting_reset_.begin());
  if (next.kind != region_request_kind::reset_to_initial)
    return next;
  const auto possible = check_return_to_initial(next.offsets);
  if (possible)
    return next;
  effects_->tell(source_commands::answer{next.id, possible});
  return std::nullopt;
}

void request_queue::begin_reset(request next) {
  if (next.kind == region_request_kind::reset_to_initial)
    for (auto& [source, partition] : *partitions_)
      partition.return_to_initial();
  in_reset_.push_back(std::move(next));
}

void request_queue::fail_interrupted(const error& reason) {
  for (auto* requests : {&in_checkpoint_, &awaiting_checkpoint_, &in_reset_}) {
    remove_revoked_by(*requests);
    answer(*requests, fail(reason));
  }
}

expected<void> request_queue::check_return_to_initial(const offset_map& beginnings) const {
  for (const auto& [source, partition] : *partitions_)
    if (const auto first = beginnings.find(source); first != beginnings.end() && partition.initial() < first->second)
      return fail(errc::offset_out_of_range,
                  fmt::format("{} was first read at offset {}, but its log now begins at {}; to start anew from there, "
                              "without the records before it and with all output written again, give the region "
                              "another name and the start position beginning",
                              to_string(source), partition.initial().value, first->second.value));
  return {};
}

partition_list request_queue::remove_revoked_by(const std::vector<request>& requests) {
  partition_list removed;
  for (const auto& next : requests)
    for (const auto& [source, unused] : next.offsets)
      if (next.kind == region_request_kind::leave && partitions_->remove(source))
        removed.push_back(source);
  return removed;
}

void request_queue::answer(std::vector<request>& requests, const expected<void>& outcome) {
  for (const auto& next : std::exchange(requests, {}))
    effects_->tell(source_commands::answer{next.id, outcome});
}

} // namespace weir::detail
