// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/timed/sender_lane.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

constexpr std::size_t queued_record_bytes = 128;

} // namespace

sender_lane::sender_lane(const timed_input::setup& given, std::int32_t sender, const sender_record& stored,
                         std::function<bool(sender_lane&)> read_more)
    : next_offset{stored.at}, given_{given}, sender_{sender},
      place_{fmt::format("{}/{}", given.about->topic, sender), given.stages->partition},
      entry_{&given.stages->entry(given.about->stage)}, read_more_{std::move(read_more)}, stored_{stored},
      queued_to_{stored.first} {
  hash = stable_hash(place_.topic) | 1U;
  clock = clock_at(stored.clock);
  follow_progress();
  given.merge->add(*this);
}

void sender_lane::set_run_start(offset first) {
  run_start_ = first;
  follow_progress();
}

void sender_lane::follow_progress() {
  is_ended = run_start_ != no_offset && stored_.ended_at >= run_start_;
  quiet_as_of = is_ended && stored_.quiet_as_of != no_time ? end_of_time : stored_.quiet_as_of;
}

void sender_lane::add(offset at, const rekey_head& head, std::string_view records) {
  if (const auto first = head.first; first != queued_to_)
    throw state_failure{
        {{errc::checkpoint_mismatch,
          fmt::format(
              "it begins with record {} of task {}, but record {} comes next, so {}; the region cannot go on: {}",
              first, sender_, queued_to_,
              first > queued_to_ ? "the topic has lost records"
                                 : "that task has gone back, as after a restore of its store",
              new_name_advice)},
         failure_class::lasting,
         record_place{{given_.about->topic, place_.partition}, at},
         true}};
  queued_to_ += head.count;
  next_offset = at + 1;
  bytes_ += queued_record_bytes + records.size();
  queue_.push_back({at, head, std::string{records}});
}

bool sender_lane::fill(bool is_awaited) {
  if (queue_.empty())
    return is_awaited && read_more_(*this);
  const auto& first = queue_.front();
  if (!rest_) {
    rest_ = first.records;
    for (auto number = first.head.first; number < stored_.next; ++number) // An earlier owner has handled these.
      take_stamped(*rest_, head_);
  }
  is_progress = rest_->empty();
  if (is_progress)
    head_.stamp = first.head.clock;
  else
    take_stamped(*rest_, head_);
  has_head = !is_progress || head_.stamp > stored_.clock;
  is_written = first.at < given_.output_from;
  seen_at = first.head.written_at;
  if (has_head)
    clock = clock_at(std::max(stored_.clock, head_.stamp));
  else
    finish_first();
  return true;
}

bool sender_lane::take(bool is_behind) {
  if (!is_progress) {
    const step_origin origin{&place_, next_place().at, &head_.data, true, is_written || is_behind};
    if (const auto time = given_.stages->decode(origin, *entry_, head_.data))
      given_.stages->pass(origin, *entry_, *time);
    ++stored_.next;
  }
  stored_.clock = std::max(stored_.clock, head_.stamp);
  has_head = false;
  if (is_progress)
    finish_first();
  return is_written || is_behind;
}

void sender_lane::finish_first() {
  const auto& first = queue_.front();
  stored_.quiet_as_of = first.head.quiet_as_of;
  stored_.ended_at = first.head.is_ended != 0 ? first.at : no_offset;
  follow_progress();
  bytes_ -= queued_record_bytes + first.records.size();
  queue_.pop_front();
  rest_.reset();
}

sender_record sender_lane::save(offset position) const {
  auto saved = stored_;
  saved.at = queue_.empty() ? wanted_from(position) : queue_.front().at;
  saved.first = queue_.empty() ? queued_to_ : queue_.front().head.first;
  return saved;
}

std::pair<topic_partition, std::string> sender_lane::awaited() const {
  const topic_partition source{given_.about->topic, place_.partition};
  return {source, fmt::format("the task of {}, through {}", to_string(topic_partition{given_.about->sender, sender_}),
                              to_string(source))};
}

} // namespace weir::detail
