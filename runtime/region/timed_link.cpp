// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/timed_link.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

timed_link::timed_link(const region_rules& rules, region_effects& effects, partition_table& partitions,
                       region_reporter& reporter, region_epoch epoch, const topology& shape)
    : rules_{&rules}, effects_{&effects}, partitions_{&partitions}, reporter_{&reporter}, epoch_{epoch},
      shape_{&shape} {
  for (std::uint32_t stage = 0; stage < shape.stages.size(); ++stage)
    for (const auto& topic : shape.stages[stage].topics)
      stages_[topic] = stage;
}

task_id timed_link::worker_of(const topic_partition& source) const {
  return shape_->owner(stages_.at(source.topic), source, 0);
}

void timed_link::deliver(const source_events::batch& next) const {
  effects_->post({epoch_, source_task_id, worker_of(next.records.source),
                  edge_batch{static_cast<std::uint64_t>(next.sent), next.records}});
}

void timed_link::note_opened(const topic_partition& source) const {
  post(worker_of(source), {timed_messages::opened{source, partitions_->at(source).granted().run_start}});
}

void timed_link::note_end(const timed_messages::end_changed& change) const {
  post(worker_of(change.source), {change});
}

void timed_link::resume() const {
  for (const auto task : shape_->tasks())
    if (shape_->stages[task.stage].has_time())
      post(task, {timed_messages::resume{}});
}

void timed_link::receive(task_id from, timed_message message) {
  if (auto* records = std::get_if<timed_messages::write>(&message.content)) {
    write(from, std::move(*records));
  } else if (const auto* wanted = std::get_if<timed_messages::reread>(&message.content)) {
    if (!partitions_->is(wanted->source, owned_partition::phase::flowing))
      return;
    partitions_->at(wanted->source).expect_first_batch();
    reporter_->count({.pauses = 1});
    effects_->tell(source_commands::start{epoch_, {{wanted->source, wanted->from}}});
  } else if (const auto* reports = std::get_if<timed_messages::reports>(&message.content)) {
    for (const auto& next : reports->tasks)
      note_report(next);
    reporter_->report();
  }
}

void timed_link::write(task_id from, timed_messages::write request) {
  const auto letters = request.first_letter.empty() ? 0 : request.records.size();
  if (letters > 0)
    effects_->log(severity::warning,
                  fmt::format("{} record(s) go to the dead-letter topic; {}", letters, request.first_letter));
  ++*unconfirmed_;
  effects_->produce(std::move(request.records), [this, from, letters, number = request.number,
                                                 alive = std::weak_ptr{unconfirmed_}](const produce_result& result) {
    if (alive.expired())
      return;
    timed_messages::written answer{number};
    if (result.outcome) {
      --*unconfirmed_;
      reporter_->count_dead_letters(letters);
    } else {
      answer.failure = result.outcome.error();
      answer.refused = result.is_exact ? std::optional{result.failed_at} : std::nullopt;
    }
    post(from, {std::move(answer)});
  });
}

void timed_link::note_report(const timed_messages::task_report& report) {
  constexpr std::chrono::seconds patience{30};
  const auto& status = report.status;
  reporter_->set_task(status);
  auto& known = standstills_[status.source];
  if (status.awaited.topic.empty() || known.status.awaited != status.awaited ||
      known.status.watermark != status.watermark)
    known = {status, effects_->now()};
  if (effects_->now() - known.since >= patience && (report.has_waiting_records || status.timers > 0) &&
      !std::exchange(known.is_logged, true))
    effects_->log(report.has_waiting_records ? severity::warning : severity::info,
                  fmt::format("the task of {} stands still: {}; a heartbeat or the option when_quiet lets it go on",
                              to_string(status.source), status.detail));
}

void timed_link::note_stored(const std::vector<task_capture>& tasks) {
  for (const auto& next : tasks) {
    reporter_->count(next.counted);
    reporter_->set_task(next.report.status);
    const auto& [lead, watermark, timers, awaited, detail] = next.report.status;
    if (reporter_->set_ended(lead, next.is_ended) &&
        (timers > 0 || next.report.has_waiting_records || rules_->tasks.group_of(lead.topic)->inputs.size() > 1) &&
        !detail.empty())
      effects_->log(severity::info, fmt::format("the task of {} ends with {} timer(s) set, open windows included: {}",
                                                to_string(lead), timers, detail));
  }
}

} // namespace weir::detail
