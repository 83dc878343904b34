// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/refusal_attempt.hpp>

#include <weir/runtime/store/advice.hpp>

namespace weir::detail {

namespace {

/// Returns the advice for the operator.
expected<std::string> store_refusals(checkpoint_store& store, const std::map<topic_partition, log_change>& changes) {
  std::map<topic_partition, log_change> stored;
  std::set<std::string> replaced;
  for (const auto& [source, change] : changes) {
    if (!change.intact_to && !replaced.insert(source.topic).second)
      continue;
    auto refusal = store.refuse(source, change);
    if (!refusal)
      return fail(refusal.error());
    stored.emplace(source, std::move(*refusal));
  }
  return explain_refusals(stored);
}

} // namespace

void refusal_attempt::begin() {
  const auto& changes = partitions_->log_changes();
  use_store(
      rules().store_timeout, [changes](checkpoint_store& store) { return store_refusals(store, changes); },
      [this, count = changes.size()](std::string advice) {
        if (partitions_->log_changes().size() > count)
          finish();
        else
          fail_with({{errc::checkpoint_mismatch, std::move(advice)}, failure_class::lasting});
      });
}

} // namespace weir::detail
