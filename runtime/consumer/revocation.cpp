// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/revocation.hpp>

#include <algorithm>

namespace weir::detail {

revocation::revocation(poller_context& context, partition_list sources, partition_list announced, instant deadline,
                       milliseconds patience)
    : context_{&context}, sources_{std::move(sources)}, announced_{std::move(announced)},
      drain_by_{deadline - std::min<instant::duration>((deadline - context.now) / 3, std::chrono::seconds{10})},
      deadline_{deadline}, patience_{patience} {
  std::ranges::sort(sources_);
}

instant revocation::step() {
  if (progress_->stage == phase::draining) {
    if (!check_drain_)
      check_drain_ = context_->policy->begin_drain(sources_);
    auto drained = check_drain_(context_->now >= drain_by_);
    if (!drained)
      return drain_by_;
    progress_->outcome = std::move(*drained);
    tell_listener();
  }
  if (progress_->stage == phase::told) {
    progress_->stage = phase::committing;
    context_->policy->commit_revoked(deadline_, patience_, [shared = progress_](const expected<void>& committed) {
      if (!committed)
        add_failure(shared->outcome, committed.error());
      shared->stage = phase::done;
    });
  }
  return never;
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
