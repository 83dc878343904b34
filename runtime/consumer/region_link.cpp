// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/region_link.hpp>

#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/consumer/assignment.hpp>

namespace weir::detail {

void region_link::region_request(region_request_kind kind, offset_map offsets, completion then) {
  region_requests_[++last_id_] = std::move(then);
  tell(source_events::region_request{last_id_, kind, std::move(offsets)});
}

void region_link::obey(const source_command& next) {
  std::visit([this](const auto& one) { carry_out(one); }, next);
}

void region_link::step() {
  answer_drain();
  if (context_->options->until_end && region_requests_.empty() && partitions_->is_steady() &&
      context_->records->is_finished() && !is_stored())
    region_request(region_request_kind::checkpoint, {}, [](const expected<void>&) {});
}

bool region_link::is_stored() const {
  return std::ranges::all_of(partitions_->owned(), [this](const topic_partition& source) {
    const auto* records = context_->records->find(source);
    return records != nullptr && records->done() == partitions_->commits().checkpointed(source);
  });
}

void region_link::close() {
  for (const auto& [id, then] : std::exchange(region_requests_, {}))
    then(fail(errc::stopped, "the consumer has stopped"));
}

/// A fetch goes on in a replaced topic or a refilled log as if nothing had happened. So the logs are checked before a
/// checkpoint counts their records. If Kafka does not answer, the checkpoint keeps the older marks, and a later check
/// finds the change.
void region_link::carry_out(const source_commands::drain& next) {
  constexpr milliseconds patience{2000};
  context_->records->hold_all(true);
  drain_ = {next.round, partitions_->check_new_records(),
            context_->now + std::min(patience, context_->options->region->drain_timeout.value_or(forever) / 2)};
  answer_drain();
}

void region_link::answer_drain() {
  if (!drain_ || (!partitions_->has_checked(drain_->checks) && context_->now < drain_->deadline))
    return;
  source_events::drained drained{drain_->round, {}};
  drain_.reset();
  for (const auto& source : partitions_->owned()) {
    const auto* records = context_->records->find(source);
    if (!records)
      continue;
    drained.offsets[source] = records->first_unsent();
    if (const auto mark = context_->plan->history().of(source).log.mark)
      drained.log_marks[source] = to_text(*mark);
  }
  tell(std::move(drained));
}

void region_link::carry_out(const source_commands::resume& next) {
  drain_.reset();
  for (const auto& source : next.closed)
    partitions_->stop_reading(source);
  context_->records->hold_all(false);
}

void region_link::carry_out(const source_commands::stop_delivery& /*next*/) {
  carry_out(source_commands::resume{partitions_->owned()});
}

void region_link::carry_out(const source_commands::start& next) {
  source_events::opened opened{next.epoch, {}};
  for (const auto& [source, at] : next.offsets) {
    const auto mark = next.log_marks.find(source);
    if (partitions_->start_reading(source, at,
                                   mark == next.log_marks.end() ? std::nullopt : parse_log_mark(mark->second)))
      opened.partitions.push_back(source);
  }
  tell(std::move(opened));
}

void region_link::carry_out(const source_commands::limit_batches& next) {
  context_->records->set_batch_size(std::min(next.records, static_cast<std::size_t>(context_->options->batch_size)));
}

void region_link::carry_out(const source_commands::acknowledge& next) {
  if (next.is_final)
    context_->records->answer(next.sent, std::nullopt, context_->now);
  else
    context_->records->make_room(next.sent);
}

void region_link::carry_out(const source_commands::stored& next) {
  partitions_->commits().note_checkpoint(next.commits);
}

void region_link::carry_out(const source_commands::answer& next) {
  if (const auto open = region_requests_.extract(next.id))
    open.mapped()(next.outcome);
}

void region_link::carry_out(const source_commands::read_commits& next) {
  context_->lookups->run(
      [cluster = context_->cluster, next] { return cluster.committed(next.partitions); },
      [this, id = next.id](const expected<commit_map>& found) { tell(source_events::commits{id, found}); });
}

void region_link::carry_out(const source_commands::end_consumer& next) {
  context_->give_up(next.reason, true);
}

} // namespace weir::detail
