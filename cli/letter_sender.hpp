// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "letter_reader.hpp"

#include <weir/actors/dead_letter.hpp>
#include <weir/actors/producer.hpp>
#include <weir/runtime/redrive/redrive_group.hpp>
#include <weir/runtime/redrive/redrive_plan.hpp>

namespace weir::cli {

/// How many records have met each fate in a run.
struct letter_counts {
  std::int64_t chosen = 0; ///< In a real run, only those that have arrived.
  std::int64_t passed_over = 0;
  std::int64_t no_redrive = 0;
  std::int64_t left = 0;

  /// Counts a record that is not sent.
  void add(detail::letter_fate fate);

  /// Gives a line such as `2 record(s) sent back, 1 passed over`, with `done` as its verb.
  [[nodiscard]] std::string describe(std::string_view done) const;
};

/// Sends the chosen letters back to their topics, and commits after each batch which of them have arrived.
class letter_sender {
public:
  letter_sender(const producer& target, detail::redrive_group& group, restored_time time)
      : target_{&target}, group_{&group}, time_{time} {}

  /// Sends a batch and waits for Kafka. Nothing may be sent after a failure.
  expected<void> send(const letter_batch& letters, detail::redrive_partition& partition);

  [[nodiscard]] const letter_counts& counts() const { return counts_; }

private:
  bool submit(const raw_message& letter);
  void note_outcome(offset at, const expected<void>& outcome);
  expected<void> commit(const topic_partition& source, const detail::redrive_partition& partition);
  error commit_failure(const topic_partition& source, detail::redrive_partition& partition, offset at,
                       const error& reason);

  const producer* target_;
  detail::redrive_group* group_;
  restored_time time_;
  letter_counts counts_;
  std::set<std::string> tried_topics_;
  std::mutex mutex_;                                ///< Guards the next two while letters are under way.
  std::set<offset> confirmed_;                      ///< The offsets of the current batch that Kafka has.
  std::optional<std::pair<offset, error>> failure_; ///< The first failure in the current batch.
};

} // namespace weir::cli
