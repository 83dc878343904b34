// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/timed/output_buffer.hpp>

#include <weir/protocol/detail/state/task_entries.hpp>
#include <weir/runtime/producer/dead_letter.hpp>
#include <weir/runtime/region/topic_work.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

output_buffer::output_buffer(task_id self, region_epoch epoch, const topology& shape, post_function post)
    : self_{self}, epoch_{epoch}, post_{std::move(post)}, edges_{self, epoch, shape, post_} {}

void output_buffer::add(std::string_view topic, const raw_record& next, const step_origin& origin) {
  records_.add({topic, any_partition, next});
  origins_.emplace_back(origin.source, origin.at);
}

void output_buffer::add_rekeyed(std::string_view topic, std::int32_t partition, std::string_view value) {
  rekeyed_.mark_internal();
  rekeyed_.add({topic, partition, {no_offset, -1, std::nullopt, value, {}}});
  rekeyed_bytes_ += value.size();
}

void output_buffer::add_letter(const std::string& topic, const topic_partition& source, const raw_record& next,
                               const record_failure& cause, bool may_redrive) {
  add_dead_letter(letters_, topic, source, next, cause, may_redrive);
  if (first_letter_.empty())
    first_letter_ =
        fmt::format("the first is from offset {} of {}: {}", cause.at.value, to_string(source), cause.reason);
}

void output_buffer::add_for_stage(std::uint32_t stage, const topic_partition& source, const raw_record& next) {
  auto& blocks = batches_[{stage, source}];
  if (blocks.empty() || next.offset < blocks.back().last()) // The offsets in a batch do not fall.
    blocks.emplace_back();
  batch_bytes_ -= blocks.back().bytes().size();
  blocks.back().append(next);
  batch_bytes_ += blocks.back().bytes().size();
}

void output_buffer::flush() {
  send(records_, std::exchange(origins_, {}), {});
  send(rekeyed_, {}, {});
  send(letters_, {}, std::exchange(first_letter_, {}));
  for (auto& [target, blocks] : std::exchange(batches_, {})) {
    for (auto& records : blocks) {
      ++open_batches_;
      const packed_batch batch{target.second, {}, 0, std::make_shared<record_block>(std::move(records)), {}, true};
      edges_.send_to_stage(target.first, batch, [this](const std::vector<record_failure>&) { --open_batches_; });
    }
  }
  batch_bytes_ = 0;
}

void output_buffer::send(record_set& records, origin_list origins, std::string first_letter) {
  if (records.size() == 0 && !records.problem())
    return;
  const auto bytes = produce_request::footprint_of(records);
  unconfirmed_.emplace(++sets_, sent_set{bytes, std::move(origins)});
  unconfirmed_bytes_ += bytes;
  post_({epoch_, self_, source_task_id,
         timed_message{timed_messages::write{sets_, std::exchange(records, {}), std::move(first_letter)}}});
}

void output_buffer::note(const timed_messages::written& answer) {
  const auto sent = std::move(unconfirmed_.extract(answer.number).mapped());
  unconfirmed_bytes_ -= sent.bytes;
  if (!answer.failure)
    return;
  auto problem = output_fault(*answer.failure);
  if (const auto index = answer.refused.value_or(SIZE_MAX); index < sent.origins.size() && sent.origins[index].first) {
    problem.place = {*sent.origins[index].first, sent.origins[index].second};
    problem.is_exact = true;
  } else if (answer.refused) { // No record of Kafka's could be left out in its place.
    problem.kind = failure_class::lasting;
  }
  throw state_failure{std::move(problem)};
}

void output_buffer::acknowledge(task_id from, edge_ack ack) {
  if (!ack.notes.empty())
    throw state_failure{rejection_without_time(ack.notes.front().reason)};
  edges_.acknowledge(from, std::move(ack));
}

bool output_buffer::is_full() const {
  constexpr std::size_t max_bytes = 8U << 20U;
  constexpr std::size_t max_batch_bytes = 1U << 20U;
  constexpr std::size_t max_queued = 4;
  return unconfirmed_bytes_ + produce_request::footprint_of(records_) + rekeyed_.bytes().size() +
                 letters_.bytes().size() >=
             max_bytes ||
         batch_bytes_ >= max_batch_bytes || edges_.queued() >= max_queued;
}

} // namespace weir::detail
