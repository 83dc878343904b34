// SPDX-License-Identifier: Apache-2.0
#include "letter_sender.hpp"

#include <spdlog/fmt/fmt.h>

namespace weir::cli {

void letter_counts::add(detail::letter_fate fate) {
  passed_over += fate == detail::letter_fate::passed_over ? 1 : 0;
  no_redrive += fate == detail::letter_fate::no_redrive ? 1 : 0;
  left += fate == detail::letter_fate::left ? 1 : 0;
}

std::string letter_counts::describe(std::string_view done) const {
  return fmt::format(
      "{} record(s) {}{}{}{}\n", chosen, done, passed_over > 0 ? fmt::format(", {} passed over", passed_over) : "",
      left > 0 ? fmt::format(", {} left for a later run", left) : "",
      no_redrive > 0
          ? fmt::format("; {} late or re-keyed record(s) passed over, because their region may have counted them",
                        no_redrive)
          : "");
}

expected<void> letter_sender::send(const letter_batch& letters, detail::redrive_partition& partition) {
  if (auto kept = group_->keep(); !kept)
    return kept;
  confirmed_.clear();
  for (const auto& letter : letters) {
    const auto fate = partition.judge(letter);
    counts_.add(fate);
    if (fate == detail::letter_fate::chosen && !submit(letter))
      break;
  }
  std::ignore = target_->flush(); // The handlers have each failure, with its offset.
  const std::scoped_lock lock{mutex_};
  counts_.chosen += std::ssize(confirmed_);
  if (failure_)
    return fail(commit_failure(letters.source(), partition, failure_->first, failure_->second));
  partition.note_sent();
  return commit(letters.source(), partition);
}

/// Returns whether to go on with the next letter.
bool letter_sender::submit(const raw_message& letter) {
  const auto restored = restore_dead_letter(letter, time_);
  if (!restored) {
    note_outcome(letter.offset, fail(restored.error()));
    return false;
  }
  record_set one;
  one.add(*restored).mark_verbatim();
  target_->submit(std::move(one), [this, at = letter.offset](const expected<delivery_report>& result) {
    note_outcome(at, result.map([](const delivery_report&) {}));
  });
  // Only a write shows whether a topic is denied. Later letters wait for that, so that none overtakes a failure.
  return !tried_topics_.insert(restored->topic).second || target_->flush().has_value();
}

void letter_sender::note_outcome(offset at, const expected<void>& outcome) {
  const std::scoped_lock lock{mutex_};
  if (outcome)
    confirmed_.insert(at);
  else if (!failure_ || at < failure_->first)
    failure_ = {at, outcome.error()};
}

expected<void> letter_sender::commit(const topic_partition& source, const detail::redrive_partition& partition) {
  return group_->commit({{source, partition.progress().to_commit()}}).map_error([&](error reason) {
    if (!confirmed_.empty())
      reason.message +=
          fmt::format("; {} letter(s) of {} from offset {} to {} have arrived, and the next run would "
                      "send them again",
                      confirmed_.size(), to_string(source), confirmed_.begin()->value, confirmed_.rbegin()->value);
    return reason;
  });
}

/// Commits what has arrived of a batch in which a letter has failed, and says how to go on.
error letter_sender::commit_failure(const topic_partition& source, detail::redrive_partition& partition, offset at,
                                    const error& reason) {
  auto text = fmt::format("cannot send back the record at offset {} of {}: {}; the letters before it are sent, and the "
                          "next run goes on there, or past it with --skip '{}'{}",
                          at.value, to_string(source), reason.message, detail::letter_address(source, at),
                          reason.code == errc::malformed_record ? " or --skip-foreign" : "");
  partition.note_sent(at);
  if (const auto committed = commit(source, partition); !committed)
    return {errc::record_failed, text + "; " + committed.error().message};
  const auto later = std::ranges::subrange{confirmed_.upper_bound(at), confirmed_.end()};
  for (const auto next : later)
    partition.note_arrived(next);
  if (!commit(source, partition)) { // So many gaps may not fit into the metadata.
    text += "; some later letters were under way and have arrived, so give the next run";
    for (const auto next : later)
      text += fmt::format(" --skip '{}'", detail::letter_address(source, next));
  }
  return {errc::record_failed, std::move(text)};
}

} // namespace weir::cli
