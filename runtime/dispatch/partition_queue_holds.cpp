// SPDX-License-Identifier: Apache-2.0
// The part of `partition_queue` that keeps a record back until its codecs can decode it, as while a schema registry is
// asked. No receiver has seen the record by then, so the wait costs no attempt, no repeat and no reset of a region.
#include <weir/protocol/text.hpp>
#include <weir/runtime/dispatch/partition_queue.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

/// Asks the codecs about one record after another.
class record_screen {
public:
  record_screen(const dispatch_rules& rules, std::string_view topic)
      : rules_{&rules}, topic_{topic}, memos_(rules.look_aheads.size()) {}

  std::optional<std::string> reason_to_wait(const raw_record& next) {
    if (!next.headers.empty() || !headers_.empty())
      unpack_headers(next.headers, headers_);
    for (auto memo = memos_.begin(); const auto& hook : rules_->look_aheads) {
      const auto& bytes = hook.is_key ? next.key : next.value;
      const codec_context context{.topic = topic_,
                                  .headers = headers_,
                                  .is_key = hook.is_key,
                                  .setup = rules_->policy.codecs.get(),
                                  .memo = &*memo++};
      const auto ready =
          bytes && (hook.topic.empty() || hook.topic == topic_) ? hook.look_ahead(*bytes, context) : expected<void>{};
      if (ready || !is_deferral(ready.error().code)) // The receiver's codec reports a malformed record.
        continue;
      const auto& cause = ready.error().message;
      return cause.empty() ? ""
                           : fmt::format("the {} at offset {}: {}", hook.is_key ? "key" : "value", next.offset.value,
                                         printable(cause));
    }
    return std::nullopt;
  }

private:
  const dispatch_rules* rules_;
  std::string_view topic_;
  std::vector<codec_memo> memos_;
  std::vector<header> headers_;
};

} // namespace

bool partition_queue::is_decodable(const held_batch& batch) const {
  return rules_->look_aheads.empty() || batch.was_sent || batch.decodable_to > batch.records->last();
}

settlement partition_queue::look_ahead(instant now) {
  settlement result;
  // At-most-once delivery commits batches ahead of sending them.
  const auto window = rules_->at_most_once ? std::max(2 * rules_->max_in_flight, sent_ + 1) : sent_ + 1;
  for (auto index = sent_; index < std::min(window, batches_.size()); ++index) {
    if (is_decodable(batches_[index]))
      continue;
    if (!hold_ || now >= hold_->next_look)
      screen(index, now, result);
    if (!is_decodable(batches_[index]))
      break;
  }
  return result;
}

/// Finds how far a batch can be decoded. If that is not to its end, the rest becomes a batch of its own.
void partition_queue::screen(std::size_t index, instant now, settlement& result) {
  record_screen codecs{*rules_, source_.topic};
  auto& batch = batches_[index];
  std::size_t count = 0;
  std::optional<std::string> reason;
  for (auto rest = batch.records->bytes(); !rest.empty(); ++count) {
    const auto next = record_block::read(rest);
    if (next.offset >= batch.decodable_to && !ack_state_->is_exhausted(next.offset))
      reason = codecs.reason_to_wait(next);
    if (reason)
      break;
    batch.decodable_to = std::max(batch.decodable_to, next.offset + 1);
  }
  if (count > 0) {
    result.is_hold_over = hold_ && hold_->reason;
    hold_.reset();
    cut(index, count);
    return;
  }
  if (!hold_ || hold_->at != batch.records->first())
    hold_ = record_hold{batch.records->first(), now, now};
  // A short wait is noticed soon, and a long one costs little.
  hold_->next_look = now + std::clamp<instant::duration>((now - hold_->since) / 4, milliseconds{1}, milliseconds{100});
  if (reason.value_or("").empty())
    return;
  if (!hold_->reason)
    result.hold_reason = reason;
  hold_->reason = std::move(reason);
  cut(index, 1); // `trim` keeps this batch, so it should be small.
}

} // namespace weir::detail
