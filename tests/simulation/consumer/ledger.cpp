// SPDX-License-Identifier: Apache-2.0
#include "ledger.hpp"

namespace weir::test::simulated {

namespace {

constexpr int any_number = 1'000'000;
constexpr auto no_end = std::numeric_limits<std::int64_t>::max();

} // namespace

/// Leaves out control records, and what retention has deleted.
template <class Action>
void ledger::for_each(std::int32_t partition, std::int64_t from, std::int64_t before, Action visit) {
  const auto& log = topic_->log(partition);
  for (auto at = std::max(from, log.beginning); at < std::min(before, log.end()); ++at)
    if (!log.at(at).is_control_record)
      visit(entries_[log.at(at).id], at);
}

std::size_t ledger::add(std::int32_t partition, bool is_control_record) {
  auto& added = entries_.emplace_back();
  if (is_control_record || topic_->log(partition).end() < furthest_.at(static_cast<std::size_t>(partition)))
    added.owed = obligation::none;
  else if (topic_->id > 1)
    added.owed = obligation::eventual;
  return entries_.size() - 1;
}

void ledger::note_position(std::int32_t partition, std::int64_t position) {
  auto& furthest = furthest_.at(static_cast<std::size_t>(partition));
  furthest = std::max(furthest, position);
}

void ledger::note_new_topic() {
  furthest_ = {};
  for (auto& record : entries_) // No log is left to say which of them a failed batch brings again.
    record.allowed = any_number;
}

void ledger::note_truncation(std::int32_t partition, std::int64_t from) {
  if (max_lost_ == 0) // As for a topic that is deleted.
    for_each(partition, from, no_end, [](entry& record, std::int64_t) { record.allowed = any_number; });
}

void ledger::note_handled(std::int32_t partition, std::int64_t at, std::size_t id, bool is_owner) {
  auto& record = entries_.at(id);
  record.owed = obligation::none;
  if (is_owner || max_lost_ > 0)
    notes_->require(record.allowed-- > 0, "a record is repeated: t[{}] at {}", partition, at);
}

void ledger::check_committed_before_delivery(std::int32_t partition, std::int64_t at, std::size_t id) {
  notes_->require(entries_.at(id).was_committed || topic_->committed(partition).value > at,
                  "a record is delivered before its commit: t[{}] at {}", partition, at);
}

void ledger::note_commit(std::int32_t partition, std::int64_t position) {
  const auto& log = topic_->log(partition);
  for (std::int64_t at = 0; at < std::min(position, log.end()); ++at) // A reader may hold what retention has deleted.
    entries_[log.at(at).id].was_committed = true;
  for_each(partition, 0, position, [&](const entry& record, std::int64_t at) {
    notes_->require(max_lost_ > 0 || record.owed != obligation::firm,
                    "a commit passes a record that is not done: t[{}] at {}, by {}", partition, at, position);
  });
}

void ledger::note_foreign_commit(std::int32_t partition, std::int64_t position) {
  note_position(partition, position);
  excuse(partition, position);
  allow_again(partition, position);
  for_each(partition, position, no_end, [this](entry& record, std::int64_t) {
    record.owed = topic_->id > 1 ? obligation::eventual : obligation::firm;
  });
}

void ledger::note_rewind(std::int32_t partition, std::int64_t position) {
  for_each(partition, position, no_end,
           [](entry& record, std::int64_t) { record.owed = std::max(record.owed, obligation::provisional); });
}

void ledger::note_unclean_end(std::int32_t partition, std::int64_t lowest, std::int64_t highest) {
  notes_->trace("t[{}] ends uncleanly, between {} and {}", partition, lowest, highest);
  std::int64_t lost = 0;
  for_each(partition, 0, no_end, [&](entry& record, std::int64_t at) {
    const bool is_lost = max_lost_ > 0 && at < highest;
    lost += is_lost && record.owed == obligation::firm ? 1 : 0;
    if (is_lost || record.owed == obligation::provisional)
      record.owed = obligation::none;
  });
  notes_->require(lost <= max_lost_, "too many records are lost at once: {} of t[{}]", lost, partition);
  if (max_lost_ == 0)
    allow_again(partition, lowest);
}

void ledger::allow_again(std::int32_t partition, std::int64_t from) {
  // A reader may still hold records that retention has deleted.
  const auto& log = topic_->log(partition);
  for (auto at = std::max<std::int64_t>(from, 0); at < log.end(); ++at)
    ++entries_[log.at(at).id].allowed;
}

void ledger::excuse(std::int32_t partition, std::int64_t before, std::int64_t from) {
  for_each(partition, from, before, [](entry& record, std::int64_t) { record.owed = obligation::none; });
}

std::optional<std::int64_t> ledger::first_owed(std::int32_t partition) const {
  const auto& log = topic_->log(partition);
  for (auto at = log.beginning; at < log.end(); ++at)
    if (entries_[log.at(at).id].owed != obligation::none)
      return at;
  return std::nullopt;
}

} // namespace weir::test::simulated
