// SPDX-License-Identifier: Apache-2.0
// The part of `restore_attempt` that loads the state, and adopts the partitions.
#include <weir/runtime/region/restore_attempt.hpp>

#include <weir/runtime/region/checkpoint_name.hpp>
#include <weir/runtime/region/restore_checks.hpp>
#include <weir/runtime/store/assignment_list.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

void restore_attempt::begin_load() {
  std::vector<state_load::target> targets;
  for (auto& [source, taken] : taken_) {
    const auto* partition = find_taken(source);
    if (!partition)
      continue;
    if (const auto possible = check_start(rules(), source, partition->granted(), taken); !possible) {
      fail_on_contradiction(source, taken.owner,
                            named_checkpoint(partition->granted().committed_metadata, rules().name), possible.error());
      return;
    }
    auto& next = targets.emplace_back(state_load::target{partition->state().lease(), {}, std::nullopt});
    if (!partition->drops_state()) {
      next.chain = std::move(taken.runs);
      next.mark = taken.complete;
    }
  }
  phase_ = phase::loading;
  load_ = std::make_shared<state_load>(partitions_->state(), std::move(targets), rules().limits);
  load_more();
}

void restore_attempt::load_more() {
  use_store(
      rules().reset_timeout, [load = load_](checkpoint_store& store) { return load->step(store); },
      [this](const state_load::progress& made) { note_progress(made); }, store_lane::background);
}

void restore_attempt::note_progress(const state_load::progress& made) {
  constexpr std::chrono::seconds log_period{5};
  for (const auto& line : made.notes)
    effects().log(severity::warning, line);
  read_bytes_ += made.read_bytes;
  reporter_->count_restored_bytes(made.read_bytes, made.unread_bytes);
  if (made.is_finished) {
    phase_ = phase::loaded;
    return;
  }
  auto text =
      fmt::format("restoring state: {} of {} MiB", read_bytes_ >> 20U, (read_bytes_ + made.unread_bytes) >> 20U);
  if (effects().now() - logged_at_ >= log_period) {
    logged_at_ = effects().now();
    effects().log(severity::info, text);
  }
  reporter_->report_wait(std::move(text));
  load_more();
}

/// The global partition is the first, so its assignment is known when the others are adopted.
void restore_attempt::adopt() {
  for (auto& loaded : load_->targets()) {
    const auto& source = loaded.lease->source();
    auto* partition = find_taken(source);
    if (!partition)
      continue;
    auto usable = loaded.lease->check_held(); // The load has passed over it if another poller has taken it.
    if (usable && source == global_partition() && rules().keeps_assignment && !partition->drops_state())
      usable = read_assignment(*loaded.lease);
    if (!usable) {
      fail_with({usable.error(), failure_class::outside});
      return;
    }
    const auto& taken = taken_.at(source);
    partition->adopt(source, taken, partitions_->stored_assignment().contains(source), effects().random());
    partition->state().note_loaded(loaded);
    if (const auto& upgrade = partition->state().upgrade(); !upgrade.pending() && upgrade.has_migrated_all())
      effects().log(severity::info, "all state of " + to_string(source) + " is migrated and stored");
    if (const auto warning = foreign_commit_warning(rules(), source, *partition, taken.complete.has_value()))
      effects().log(severity::warning, *warning);
    adopted_.push_back(source);
  }
  phase_ = phase::adopted;
}

expected<void> restore_attempt::read_assignment(const state_lease& global) {
  std::string value;
  return global.get(state_key(partitions_->assignment_id(), std::nullopt), value).map([&](bool exists) {
    partitions_->note_stored_assignment(unpack_assignment(exists ? value : ""));
  });
}

} // namespace weir::detail
