// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/region_attempt.hpp>

#include <weir/runtime/region/topic_work.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

fault region_attempt::timeout_fault() const {
  if (wait_->awaited == peer::kafka)
    return {{errc::timed_out, "Kafka did not answer for the region's transaction in time"}, failure_class::outside};
  if (wait_->awaited == peer::background)
    return {{errc::timed_out, "the restore has made no progress for " + format_duration(wait_->timeout)},
            failure_class::outside};
  return {{errc::timed_out, "the checkpoint store did not answer within " + format_duration(wait_->timeout)},
          failure_class::outside};
}

error region_attempt::timeout_error(std::string_view activity, const std::vector<std::string>& late) const {
  return {errc::timed_out, fmt::format("the {} took longer than {}, waiting for {}", activity,
                                       format_duration(wait_->timeout), fmt::join(late, ", "))};
}

void region_attempt::transact(transaction_step step, std::function<void()> then) {
  constexpr milliseconds margin{1000}; // The producer's own timeout comes first, because its error gives the cause.
  begin_wait(peer::kafka, step.timeout + margin);
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of the moved std::function.
  auto on_answer = [this, guard = guard_answer(), then = std::move(then)](const expected<void>& outcome) {
    guard([&] {
      if (outcome)
        then();
      else
        fail_with(output_fault(outcome.error()));
    });
  };
  effects().transact(std::move(step), std::move(on_answer));
}

void region_attempt::begin_wait(peer awaited, milliseconds timeout) {
  wait_ = std::make_shared<const wait>(wait{awaited, timeout, deadline_after(effects().now(), timeout)});
}

region_attempt::answer_guard region_attempt::guard_answer() {
  // The guard has its own copy of `after_answer`, because that call may destroy the attempt.
  return
      [this, awaited = std::weak_ptr{wait_}, after_answer = setup_.after_answer](const std::function<void()>& handle) {
        if (awaited.expired())
          return;
        wait_.reset();
        handle();
        after_answer();
      };
}

fault region_attempt::store_fault(const error& reason) const {
  if (reason.code == errc::fenced && !rules().is_in_group)
    return {{errc::fenced, reason.message + "; only one process at a time may read it in this region"},
            failure_class::lasting};
  const bool may_pass =
      is_passing(reason.code) || reason.code == errc::client_failed ||
      reason.code == errc::checkpoint_mismatch; // Taking the partitions again shows what the store has.
  return {reason, may_pass ? failure_class::outside : failure_class::lasting};
}

} // namespace weir::detail
