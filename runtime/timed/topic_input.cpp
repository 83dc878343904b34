// SPDX-License-Identifier: Apache-2.0
// The input for a partition of one of the application's topics.
#include <weir/runtime/timed/timed_input.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

class topic_input final : public timed_input, public input_lane {
public:
  topic_input(const setup& given, const input_record& stored)
      : timed_input{given}, max_time_{stored.max_time},
        max_ahead_{std::ranges::find(given.worker->plan->stages, given.about->stage, &timed_node::index)->max_ahead} {
    const auto& plan = *given.worker->plan;
    checks_keys_ = given.about->checks_keys && plan.group.partitions > 1 && !plan.trusts_partitioner;
    clock = clock_at(max_time_);
    given.merge->add(*this);
  }

  void deliver(edge_batch next) override {
    note_end(input_end::open);
    timed_input::deliver(std::move(next));
  }

  void note_end(input_end end) override {
    is_ended = end == input_end::exhausted;
    at_end_since_ = end == input_end::open ? end_of_time : std::min(at_end_since_, given_.stages->wall_time);
    note_time();
  }

  /// Waiting for an input that `until_end` reads no more would change nothing.
  event_time note_time() override {
    const auto& plan = *given_.worker->plan;
    const auto quiet_from = plan.when_quiet.after ? at_end_since_ + plan.when_quiet.after->count() : end_of_time;
    const bool is_quiet = is_held() || quiet_from <= given_.stages->wall_time ||
                          (is_ended && (plan.when_quiet.after || plan.closes_at_end));
    if (const auto next = is_quiet ? end_of_time : no_time; std::exchange(quiet_as_of, next) != next)
      given_.merge->note_change();
    return is_quiet ? end_of_time : std::min(quiet_from, end_of_time);
  }

  [[nodiscard]] event_time at_end_since() const override { return at_end_since_; }

  void move_to(offset target) override {
    has_head = false;
    rest_ = {};
    clock = clock_at(max_time_);
    note_end(input_end::open);
    timed_input::move_to(target);
    given_.merge->note_change();
  }

  [[nodiscard]] input_record save() const override { return {position_, max_time_}; }

  bool fill(bool /*is_awaited*/) override {
    if (batches_.empty() || is_held())
      return false;
    const auto& [sent, came_at] = batches_.front();
    if (rest_.empty())
      rest_ = sent.batch.records->bytes();
    auto after = rest_;
    raw_ = record_block::read(after);
    position_ = raw_.offset;
    if (is_held()) {
      note_time();
      return true;
    }
    rest_ = after;
    is_written = position_ < given_.output_from;
    origin_ = {&source_, position_, &raw_, false, is_written, sent.batch.ack_state.get()};
    seen_at = came_at;
    has_head = admit();
    if (has_head)
      clock = clock_at(std::max(max_time_, time_));
    else
      finish_record();
    return true;
  }

  bool take(bool /*is_behind*/) override {
    if (!is_heartbeat_)
      given_.stages->pass(origin_, *entry_, time_);
    max_time_ = std::max(max_time_, time_);
    has_head = false;
    finish_record();
    return is_written;
  }

  [[nodiscard]] std::pair<topic_partition, std::string> awaited() const override {
    return {source_, "a later record of " + to_string(source_)};
  }

private:
  [[nodiscard]] event_time clock_at(event_time time) const {
    return time == no_time ? no_time : time - given_.about->delay;
  }

  void finish_record() {
    position_ = raw_.offset + 1;
    if (rest_.empty())
      finish_batch();
    if (is_held())
      note_time();
  }

  [[nodiscard]] bool is_held() const { return *given_.is_replaying && position_ >= given_.output_from; }

  /// Decodes the record, and finds its time. Returns false if it is left out.
  bool admit() {
    const auto* seen = given_.worker->policy.interceptors ? intercept_head() : &raw_;
    const auto time = seen ? given_.stages->decode(origin_, *entry_, *seen) : std::nullopt;
    if (!time)
      return false;
    time_ = *time;
    is_heartbeat_ = !seen->key && !seen->value;
    const auto now = given_.stages->wall_time;
    if (!is_plausible(time_) || time_ - max_ahead_ > (raw_.timestamp < 0 ? now : std::min(raw_.timestamp, now)))
        [[unlikely]] {
      given_.stages->refuse(origin_, {position_, failure_cause::rejected, explain_time()});
      return false;
    }
    if (checks_keys_)
      check_placement(*seen);
    return true;
  }

  void check_placement(const raw_record& seen) const {
    const bool is_encoded = given_.about->checks_encoded_keys;
    if (const auto key = is_encoded ? entry_->key() : seen.key)
      given_.placement->check(source_, position_, *key, is_encoded ? "" : entry_->key_frame());
  }

  [[nodiscard]] std::string explain_time() const {
    if (time_ == no_time)
      return "it has no time";
    if (!is_plausible(time_))
      return "its time, " + format_event_time(time_) + ", is outside the years 1 to 9999";
    const bool is_by_kafka = raw_.timestamp >= 0 && raw_.timestamp < given_.stages->wall_time;
    return fmt::format("its time, {}, is more than max_ahead past {}, {}", format_event_time(time_),
                       is_by_kafka ? "its timestamp" : "the wall clock",
                       format_event_time(is_by_kafka ? raw_.timestamp : given_.stages->wall_time));
  }

  /// Gives what the interceptors make of the head, or null if it is left out.
  const raw_record* intercept_head() {
    const auto& policy = given_.worker->policy;
    auto alone = std::make_shared<record_block>();
    alone->append(raw_);
    intercepted_ = after_interceptors(
        {source_,
         {},
         0,
         std::move(alone),
         std::make_shared<ack_state>(ack_state::policy{.interceptors = policy.interceptors, .codecs = policy.codecs})});
    if (const auto cause = intercepted_.ack_state->failed_record())
      given_.stages->refuse(origin_, *cause);
    auto bytes = intercepted_.records->bytes();
    return bytes.empty() ? nullptr : &(seen_ = record_block::read(bytes));
  }

  event_time max_time_; ///< Without the head.
  event_time max_ahead_;
  bool checks_keys_ = false;
  event_time at_end_since_ = end_of_time;
  std::string_view
      rest_; ///< Of the first batch, behind the head. If it is empty without a head, that batch is not begun.
  raw_record raw_;
  step_origin origin_;
  event_time time_ = no_time;
  bool is_heartbeat_ = false;
  packed_batch intercepted_;
  raw_record seen_;
};

} // namespace

std::unique_ptr<timed_input> make_topic_input(const timed_input::setup& given, const input_record& stored) {
  return std::make_unique<topic_input>(given, stored);
}

} // namespace weir::detail
