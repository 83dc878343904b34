// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/revocation.hpp>

#include <weir/runtime/consumer/region_link.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::detail {

revocation::revocation(poller_context& context, committer& commits, partition_list sources, partition_list announced,
                       instant deadline, milliseconds patience)
    : context_{&context}, commits_{&commits}, sources_{std::move(sources)}, announced_{std::move(announced)},
      drain_by_{deadline - std::min<instant::duration>((deadline - context.now) / 3, std::chrono::seconds{10})},
      deadline_{deadline}, patience_{patience} {
  std::ranges::sort(sources_);
}

instant revocation::step() {
  if (context_->region && !has_told_listener()) {
    if (const auto next = await_checkpoint(); next != never)
      return next;
    tell_listener();
  }
  if (progress_->stage == phase::draining) {
    if (!is_drained()) {
      if (context_->now < drain_by_)
        return drain_by_;
      add_failure(progress_->outcome, report_late_receivers());
    }
    tell_listener();
  }
  if (progress_->stage == phase::told) {
    progress_->stage = phase::committing;
    const bool is_needed = context_->region == nullptr;
    commits_->request(std::min(deadline_, context_->now + (is_needed ? patience_ : region_commit_patience)),
                      [shared = progress_, is_needed](const expected<void>& committed) {
                        if (!committed && is_needed)
                          add_failure(shared->outcome, committed.error());
                        shared->stage = phase::done;
                      });
  }
  return never;
}

/// Returns `never` once the wait is over.
instant revocation::await_checkpoint() {
  if (progress_->stage == phase::draining) {
    progress_->stage = phase::checkpointing;
    offset_map leaving;
    for (const auto& source : sources_)
      leaving[source] = no_offset;
    context_->region->region_request(region_request_kind::leave, std::move(leaving),
                                     [shared = progress_](const expected<void>& stored) {
                                       if (shared->stage != phase::checkpointing)
                                         return;
                                       shared->outcome = stored;
                                       shared->stage = phase::checkpointed;
                                     });
  }
  if (progress_->stage == phase::checkpointing && context_->now < drain_by_)
    return drain_by_;
  if (progress_->stage == phase::checkpointing)
    add_failure(progress_->outcome,
                {errc::timed_out, "the region did not store a checkpoint of " + to_string(sources_) + " in time"});
  return never;
}

bool revocation::is_drained() const {
  return std::ranges::none_of(sources_, [this](const topic_partition& source) {
    const auto* records = context_->records->find(source);
    return records && records->in_flight() > 0;
  });
}

error revocation::report_late_receivers() const {
  std::map<receiver_id, partition_list> late;
  for (const auto& [sent, open] : context_->records->in_flight_batches())
    if (auto& sources = late[open.receiver];
        std::ranges::binary_search(sources_, open.source) && std::ranges::count(sources, open.source) == 0)
      sources.push_back(open.source);
  std::vector<std::string> culprits;
  for (const auto& [receiver, sources] : late)
    if (!sources.empty())
      culprits.push_back(fmt::format("actor {} for {}", static_cast<std::uint64_t>(receiver), to_string(sources)));
  return {errc::timed_out, fmt::format("batches were not answered in time, by {}", fmt::join(culprits, " and "))};
}

void revocation::tell_listener() {
  progress_->stage = announced_.empty() ? phase::told : phase::telling;
  if (announced_.empty())
    return;
  const auto tell_by = drain_by_ + (deadline_ - drain_by_) / 3;
  const auto timeout = std::max(std::chrono::ceil<milliseconds>(tell_by - context_->now), milliseconds{1});
  context_->port->announce({assignment_change::revoked, announced_}, timeout,
                           [shared = progress_](const expected<start_offsets>& reply) {
                             if (!reply)
                               add_failure(shared->outcome, reply.error());
                             shared->stage = phase::told;
                           });
}

} // namespace weir::detail
