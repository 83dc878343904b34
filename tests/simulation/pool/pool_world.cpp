// SPDX-License-Identifier: Apache-2.0
#include "pool_world.hpp"

#include <spdlog/fmt/fmt.h>

namespace weir::test::pooled {

namespace {

constexpr auto start_marker_text = "weir1;start=default;partitions=2";

bool is_covered(const logged_record& record, offset position, const done_set& done) {
  const auto named = record.key ? done.keys.find(hash_key(*record.key)) : done.keys.end();
  return record.at < position ||
         (done.ranges.contains(record.at) && (named == done.keys.end() || record.at < named->second));
}

} // namespace

pool_world::pool_world(std::uint32_t seed, broken_promise broken_one) : broken{broken_one}, random_{seed} {
  order = std::array{pool_order::key, pool_order::key, pool_order::key, pool_order::none, pool_order::partition}.at(
      below(5));
  metadata_bytes = std::array<std::size_t, 3>{160, 256, 4096}.at(below(3));
  budget = std::array<std::size_t, 3>{8000, 20'000, 1'000'000}.at(below(3));
  has_crashes = one_in(4);
  if (order == pool_order::key && one_in(2))
    blocked_key = "0";
  for (std::int32_t partition = 0; partition < partition_count; ++partition) {
    write_log(log_of(partition));
    commits_[partition] = {{0}, start_marker_text};
  }
}

void pool_world::write_log(std::vector<logged_record>& log) {
  const auto keys = std::array<std::size_t, 3>{3, 12, 200}.at(below(3));
  const bool has_hot_key = one_in(2);
  const bool has_gaps = one_in(3);
  const auto failure_rate = std::array<std::size_t, 3>{8, 50, 1000}.at(below(3));
  offset next;
  for (auto count = 100 + below(500); count > 0; --count) {
    // A gap that is longer than a fetch is worth makes the queue jump, once it is known to be done.
    next = next + (has_gaps && one_in(4) ? 1 + static_cast<std::int64_t>(one_in(100) ? 20'000 : below(6)) : 0);
    auto& record = log.emplace_back(logged_record{std::exchange(next, next + 1), std::nullopt});
    if (!one_in(30))
      record.key = std::to_string(has_hot_key && one_in(2) ? 0 : below(keys));
    record.is_rejected = one_in(60);
    record.failures = one_in(failure_rate) ? 1 + static_cast<int>(below(3)) : 0;
    record.wait = milliseconds{one_in(3) ? below(1500) : 0};
  }
}

void pool_world::require(bool holds, const std::string& what) {
  if (!holds && violation.empty())
    violation = what;
}

std::vector<logged_record>::iterator pool_world::find(std::int32_t partition, offset at) {
  return std::ranges::lower_bound(log_of(partition), at, {}, &logged_record::at);
}

record_block pool_world::fetch(std::int32_t partition, offset& position) {
  record_block records;
  auto next = find(partition, position);
  for (auto count = 1 + below(30); count > 0 && next != log_of(partition).end(); --count, ++next) {
    records.append({next->at, 1000 + next->at.value, next->key, "a value of some length", {}});
    position = next->at + 1;
  }
  return records;
}

std::optional<record_failure> pool_world::handle(std::int32_t partition, offset at, std::uint64_t worker) {
  const auto record = find(partition, at);
  const auto place = fmt::format(": t[{}] at {}", partition, at.value);
  require(!record->is_handled, "a record is repeated" + place);
  if (order == pool_order::partition || (order == pool_order::key && record->key)) {
    const auto is_before = [&](const logged_record& next) {
      return order == pool_order::partition || next.key == record->key;
    };
    const auto earlier = std::find_if(std::make_reverse_iterator(record), log_of(partition).rend(), is_before);
    require(earlier == log_of(partition).rend() || earlier->is_handled, "a record is out of order" + place);
    const auto sequence = order == pool_order::key ? record->key.value_or("") : "";
    require(busy_keys_.try_emplace({partition, sequence}, worker).first->second == worker,
            "a key runs twice at a time" + place);
  }
  if (blocked_key && record->key == blocked_key)
    return record_failure{at, failure_cause::deferred, "blocked", 1, milliseconds{700}};
  require(now >= record->not_before, "a retry comes too early" + place);
  if (record->failures > 0) {
    --record->failures;
    record->not_before = now + record->wait;
    return record_failure{at, failure_cause::failed, "flaky", 1,
                          record->wait > milliseconds{} ? std::optional{record->wait} : std::nullopt};
  }
  record->is_handled = true;
  record->is_finished = record->is_finished || !record->is_rejected;
  return record->is_rejected ? std::optional{record_failure{at, failure_cause::rejected, "bad"}} : std::nullopt;
}

void pool_world::release_keys(std::uint64_t worker) {
  std::erase_if(busy_keys_, [worker](const auto& entry) { return entry.second == worker; });
}

void pool_world::note_dead_letter(std::int32_t partition, offset at) {
  const auto record = find(partition, at);
  require(record->is_rejected && record->is_handled && !std::exchange(record->is_finished, true),
          fmt::format("a dead letter is wrong or repeated: t[{}] at {}", partition, at.value));
}

void pool_world::commit(std::int32_t partition, offset position, done_set done, bool is_last) {
  const commit_owner owner{"g", source_of(partition)};
  auto& stored = commits_[partition] =
      with_done_set({position, start_marker_text}, owner, std::move(done), metadata_bytes);
  require(stored.metadata.size() <= metadata_bytes, "the metadata is too large");
  const auto read = read_done_set(stored, owner);
  require(read.has_value(), "a done set cannot be read");
  seen["a commit has a done set"] += read && !read->empty() ? 1 : 0;
  seen["a done set names a key"] += read && !read->keys.empty() ? 1 : 0;
  for (auto& record : log_of(partition)) {
    record.is_committed = read && is_covered(record, position, *read);
    if (record.is_committed != record.is_finished && (record.is_committed || is_last))
      require(false, fmt::format("{}: t[{}] at {}",
                                 record.is_committed ? "a commit covers a record that is not done"
                                                     : "the last commit lacks a record that is done",
                                 partition, record.at.value));
  }
  if (broken == broken_promise::done_sets_are_dropped)
    stored.metadata = start_marker_text;
}

std::pair<offset, done_set> pool_world::resume(std::int32_t partition) {
  for (auto& record : log_of(partition))
    record.not_before = {};
  const auto& stored = commits_.at(partition);
  return {stored.position, read_done_set(stored, {"g", source_of(partition)}).value_or(done_set{})};
}

void pool_world::note_crash(std::int32_t partition) {
  for (auto& record : log_of(partition))
    record.is_handled = record.is_finished = record.is_committed;
}

bool pool_world::is_all_committed() const {
  return std::ranges::all_of(commits_,
                             [this](const auto& entry) { return entry.second.position == end_of(entry.first); });
}

bool pool_world::are_others_handled() const {
  return std::ranges::all_of(logs_, [this](const auto& log) {
    return std::ranges::all_of(
        log, [this](const logged_record& next) { return next.is_handled || next.key == blocked_key; });
  });
}

} // namespace weir::test::pooled
