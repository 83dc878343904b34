// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/timers.hpp>
#include <weir/runtime/consumer/poller_context.hpp>

namespace weir::detail {

/// Writes a poller's dead letters, outside a region. A batch's rejected records count as done once Kafka has confirmed
/// all their letters. A letter that fails is written again after a backoff, for as long as its batch's epoch lasts. A
/// letter that the topic refuses ends the consumer.
class dead_letter_writer {
public:
  explicit dead_letter_writer(poller_context& context) : context_{&context} {}

  void write_dead_letter(const dead_letter_batch& letters);

  /// Returns when the next step is due.
  instant step() { return retries_.run(context_->now); }

  /// Why a partition waits for a dead letter, or an empty string.
  [[nodiscard]] std::string problem(const topic_partition& source) const;

private:
  struct letter {
    std::shared_ptr<const dead_letter_batch> all;
    record_failure cause;
    std::shared_ptr<std::size_t> open; ///< How many letters of its batch are not confirmed yet.
    unsigned failures = 0;
    unsigned refusals = 0;
  };

  void write(const letter& next);
  void finish(letter next, const expected<void>& outcome);

  poller_context* context_;
  retry_rules rules_ = retry_rules::of(*context_->options);
  std::minstd_rand random_{std::random_device{}()};
  timers retries_;
  std::map<topic_partition, std::string> problems_;
};

} // namespace weir::detail
