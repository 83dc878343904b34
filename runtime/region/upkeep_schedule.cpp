// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/upkeep_schedule.hpp>

namespace weir::detail {

upkeep_schedule::upkeep_schedule(const region_rules& rules, region_effects& effects, partition_table& partitions,
                                 region_reporter& reporter, std::function<void(const error&)> on_damage)
    : rules_{&rules}, effects_{&effects}, partitions_{&partitions}, reporter_{&reporter},
      on_damage_{std::move(on_damage)},
      upkeep_{std::make_shared<store_upkeep>(partitions.state()->plan().layout.removed, rules.limits)} {}

void upkeep_schedule::note_taken(const partition_list& sources) {
  for (const auto& source : sources)
    if (partitions_->at(source).stored() != no_offset)
      changed_.insert(source);
  has_work_ = has_work_ || !changed_.empty();
}

void upkeep_schedule::note_checkpoint(const std::map<topic_partition, partition_update>& updates) {
  for (const auto& [source, update] : updates) {
    if (update.is_unchanged)
      continue;
    auto& [checkpoints, bytes] = unreviewed_[source];
    bytes += update.changed ? update.changed->bytes().size() : 0;
    if (++checkpoints < rules_->limits.review_period && bytes < rules_->limits.step_bytes)
      continue;
    changed_.insert(source);
    unreviewed_.erase(source);
  }
  has_work_ = has_work_ || !changed_.empty() || last_failure_;
}

void upkeep_schedule::step() {
  if (is_busy_ || !std::exchange(has_work_, false))
    return;
  is_busy_ = true;
  store_upkeep::orders given{{}, std::exchange(changed_, {}), effects_->random()};
  for (const auto& [source, partition] : *partitions_)
    given.owners[source] = partition.owner();
  effects_->use_store(store_lane::background, [this, upkeep = upkeep_, given](checkpoint_store& store) {
    return [this, outcome = upkeep->step(store, given)] { finish_step(outcome); };
  });
}

void upkeep_schedule::finish_step(const expected<store_upkeep::progress>& outcome) {
  is_busy_ = false;
  if (outcome) {
    has_work_ = has_work_ || outcome->has_more;
    last_failure_.reset();
    reporter_->count_snapshots(outcome->snapshots);
    return;
  }
  const auto& [code, message] = outcome.error();
  const bool is_new = std::exchange(last_failure_, message) != message;
  if (code == errc::unreadable_data)
    on_damage_(outcome.error());
  else if (is_new && code != errc::fenced && code != errc::checkpoint_mismatch) // The next checkpoint finds those too.
    effects_->log(severity::warning, "the stored state cannot be merged at present: " + message);
}

} // namespace weir::detail
