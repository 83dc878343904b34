// SPDX-License-Identifier: Apache-2.0
#include "partition_log.hpp"

#include "support/record_batches.hpp"

#include <algorithm>

namespace weir::test::scripted {

namespace {

void add_marker(partition_log& log, record_batch marker) {
  marker.leader_epoch = log.epoch;
  log.open_transactions.erase(marker.producer);
  log.batches.push_back({marker.base + 1, marker.bytes()});
}

} // namespace

std::string label_of(const topic_partition& source, std::int64_t at) {
  return source.topic + '/' + std::to_string(source.partition) + '@' + std::to_string(at) + ';';
}

void partition_log::append(const new_batches& wanted) {
  if (wanted.producer >= 0)
    open_transactions.emplace(wanted.producer, end());
  for (auto left = wanted.count; left > 0; --left) {
    record_batch next{
        .base = end(), .leader_epoch = epoch, .producer = wanted.producer, .is_transactional = wanted.producer >= 0};
    for (auto at = next.base; at < next.base + wanted.records; ++at) {
      auto value = label_of(source, at);
      value.resize(std::max(value.size(), wanted.value_size), '.');
      next.records.push_back({.value = std::move(value)});
    }
    batches.push_back({next.base + wanted.records, next.bytes()});
  }
}

void partition_log::append_in_format_1() {
  batches.push_back({end() + 1, old_message(end(), label_of(source, end()))});
}

void partition_log::commit(std::int64_t producer) {
  add_marker(*this, commit_marker(end(), producer));
}

void partition_log::abort(std::int64_t producer) {
  aborted.push_back({producer, open_transactions.at(producer), end()});
  add_marker(*this, abort_marker(end(), producer));
}

void partition_log::elect(std::int32_t next_leader, std::int64_t kept) {
  std::erase_if(batches, [kept](const batch& next) { return next.next > kept; });
  std::erase_if(epoch_starts, [this](const auto& next) { return next.second >= end(); });
  leader = next_leader;
  epoch_starts[++epoch] = end();
}

std::pair<std::int32_t, std::int64_t> partition_log::end_of_epoch(std::int32_t wanted) const {
  if (wanted == epoch)
    return {epoch, end()};
  const auto later = epoch_starts.upper_bound(wanted);
  if (wanted < 0 || later == epoch_starts.end())
    return {-1, -1};
  return {later == epoch_starts.begin() ? wanted : std::prev(later)->first, later->second};
}

void partition_log::read(std::int64_t from, const read_rules& rules, response::partition& into) const {
  if (from < start || from > end()) {
    into.error = code::out_of_range;
    return;
  }
  into.last_stable = into.high_watermark = std::min(replicated, end());
  for (const auto& [producer, first] : open_transactions)
    into.last_stable = std::min(into.last_stable, first);
  const auto visible = rules.is_read_committed ? into.last_stable : into.high_watermark;
  auto next = std::ranges::upper_bound(batches, from, {}, &batch::next);
  if (next == batches.end() || (next->bytes.size() > rules.max_bytes && !rules.may_exceed))
    return;
  // Kafka sends a slice of its file, so the last batch may be cut short.
  const auto limit = std::max(rules.max_bytes, next->bytes.size());
  auto reached = from;
  for (; next != batches.end() && next->next <= visible && into.batches.size() < limit; ++next) {
    into.batches += next->bytes.substr(0, limit - into.batches.size());
    reached = next->next;
  }
  if (rules.is_read_committed)
    std::ranges::copy_if(aborted, std::back_inserter(into.aborted),
                         [&](const aborted_range& range) { return range.marker >= from && range.first < reached; });
}

} // namespace weir::test::scripted
