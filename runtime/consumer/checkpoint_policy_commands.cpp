// SPDX-License-Identifier: Apache-2.0
// The part of `checkpoint_policy` that carries out the coordinator's commands.
#include <weir/runtime/consumer/checkpoint_policy.hpp>

#include <weir/config/detail/region_settings.hpp>

namespace weir::detail {

void checkpoint_policy::obey(const source_command& next) {
  std::visit([this](const auto& one) { carry_out(one); }, next);
}

/// A fetch goes on in a replaced topic or a refilled log as if nothing had happened. So the logs are checked before a
/// checkpoint counts their records. If Kafka does not answer, the checkpoint keeps the older marks, and a later check
/// finds the change. The check takes several round trips, so the barrier does not wait for it.
void checkpoint_policy::carry_out(const source_commands::drain& next) {
  constexpr milliseconds patience{2000};
  context_->records->hold_all(true);
  if (next.round == 0)
    return;
  source_events::drained drained{next.round, {}};
  for (const auto& source : partitions_->owned())
    if (const auto* records = context_->records->find(source))
      drained.offsets[source] = records->first_unsent();
  tell(std::move(drained));
  drain_ = {next.round, partitions_->check_new_records(),
            context_->now + std::min(patience, context_->options->region->drain_timeout.value_or(forever) / 2)};
  answer_drain();
}

void checkpoint_policy::answer_drain() {
  if (!drain_ || (!partitions_->has_checked(drain_->checks) && context_->now < drain_->deadline))
    return;
  source_events::logs_checked checked{drain_->round};
  drain_.reset();
  for (const auto& source : partitions_->owned())
    if (const auto mark = context_->plan->history().of(source).log.mark)
      checked.log_marks[source] = to_text(*mark);
  tell(std::move(checked));
}

void checkpoint_policy::carry_out(const source_commands::resume& next) {
  for (const auto& source : next.closed)
    stop_reading(source);
  context_->records->hold_all(false);
}

void checkpoint_policy::carry_out(const source_commands::stop_delivery& /*next*/) {
  drain_.reset();
  carry_out(source_commands::resume{partitions_->owned()});
}

void checkpoint_policy::carry_out(const source_commands::start& next) {
  source_events::opened opened{next.epoch, {}};
  for (const auto& [source, at] : next.offsets) {
    const auto mark = next.log_marks.find(source);
    if (start_reading(source, at, mark == next.log_marks.end() ? std::nullopt : parse_log_mark(mark->second)))
      opened.partitions.push_back(source);
  }
  tell(std::move(opened));
}

bool checkpoint_policy::start_reading(const topic_partition& source, offset at, const std::optional<log_mark>& mark) {
  const auto granted = granted_.find(source);
  if (granted == granted_.end() || partitions_->is_leaving(source))
    return false;
  // The records of a rekey topic are written in this run, and its senders say when they have ended.
  const auto stop_at = is_rekey(source) ? std::nullopt : context_->plan->stop_at(source);
  granted->second.end = input_end::open;
  partitions_->open(source, at, stop_at);
  auto& is_confirmed = granted->second.is_confirmed;
  is_confirmed = is_confirmed || (!mark && at <= stop_at.value_or(at));
  if (is_confirmed)
    return true;
  if (mark)
    context_->plan->history().note_mark(source, *mark);
  context_->records->suspend(source);
  partitions_->resolver().find_resume_offset(source, at, at);
  return true;
}

void checkpoint_policy::stop_reading(const topic_partition& source) {
  if (context_->records->find(source))
    partitions_->resolver().cancel(source);
  context_->records->close(source);
}

void checkpoint_policy::carry_out(const source_commands::limit_batches& next) {
  context_->records->set_batch_size(std::min(next.records, static_cast<std::size_t>(context_->options->batch_size)));
}

void checkpoint_policy::carry_out(const source_commands::acknowledge& next) {
  if (next.is_final)
    context_->records->answer(next.sent, std::nullopt, context_->now);
  else
    context_->records->make_room(next.sent);
}

void checkpoint_policy::carry_out(const source_commands::stored& next) {
  for (const auto& [source, stored] : next.commits) {
    const auto granted = granted_.find(source);
    if (granted == granted_.end())
      continue;
    granted->second.checkpoint = stored;
    if (context_->options->region->is_transactional)
      partitions_->commits().note_stored(source, stored);
  }
  partitions_->commits().commit_soon();
}

void checkpoint_policy::carry_out(const source_commands::answer& next) {
  if (const auto open = requests_.extract(next.id))
    open.mapped()(next.outcome);
}

void checkpoint_policy::carry_out(const source_commands::read_commits& next) {
  context_->lookups->run(
      [cluster = context_->cluster, next] { return cluster.committed(next.partitions); },
      [this, id = next.id](const expected<commit_map>& found) { tell(source_events::commits{id, found}); });
}

void checkpoint_policy::carry_out(const source_commands::end_consumer& next) {
  context_->fail_poller(next.reason, true);
}

} // namespace weir::detail
