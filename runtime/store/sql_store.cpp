// SPDX-License-Identifier: Apache-2.0
// The part of `sql_store` that takes partitions, and writes and rewinds their checkpoints.
#include <weir/runtime/store/sql_store.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/store/advice.hpp>
#include <weir/runtime/store/layout_changes.hpp>
#include <weir/runtime/store/tables.hpp>
#include <weir/runtime/store/version1.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

using namespace sql;

namespace {

restored_partition restored_partition_of(const partition_rows& rows) {
  const auto& record = rows.record;
  const auto mark_of = [&rows](checkpoint_number number) {
    const auto* found = rows.find(number);
    return found ? std::optional{found->mark} : std::nullopt;
  };
  return {record.owner, record.initial, mark_of(record.complete), mark_of(record.prepared), {},
          record.last,  record.topic,   record.output_from,       record.refusal,           record.log_mark};
}

void learn(topic_identity& stored, const topic_identity& seen) {
  if (stored.id.empty())
    stored.id = seen.id;
  if (stored.partition_count == 0)
    stored.partition_count = seen.partition_count;
}

[[noreturn]] void report_restore(const topic_partition& source) {
  throw failure{errc::checkpoint_mismatch, "the checkpoint store does not have what this member stored last of " +
                                               to_string(source) + ", as after a restore from a backup or a failover"};
}

void require_base(const partition_rows& rows, const topic_partition& source, const partition_update& update) {
  if (rows.record.refusal)
    throw failure{errc::checkpoint_mismatch, printable(rows.record.refusal->reason)};
  const auto* found = rows.find(rows.record.complete);
  const auto last = found ? found->mark : checkpoint_mark{};
  if (update.base != checkpoint_name{last.owner, last.number} || update.base_state != last.state)
    report_restore(source);
  if (rows.find(rows.record.prepared))
    throw failure{errc::checkpoint_mismatch,
                  to_string(source) + " has a prepared checkpoint, which must be settled first"};
}

void check_target(const partition_rows& rows, const topic_partition& source, const rewind_target& target) {
  const auto newest = rows.checkpoints.rbegin()->first;
  if (target.newest &&
      (target.newest->number != newest || target.newest->is_prepared != (newest == rows.record.prepared)))
    throw failure{errc::try_later, "the region has stored a checkpoint of " + to_string(source) +
                                       " meanwhile; stop its members, and try again"};
  auto lowest = rows.checkpoints.at(target.number).mark.next;
  if (rows.record.refusal)
    lowest = std::min(lowest, rows.record.refusal->intact_to.value_or(offset{0}));
  if (target.only_moves_forward && target.next && *target.next < lowest)
    throw failure{errc::invalid_command,
                  fmt::format("the task's state has the records of {} before offset {}, and its clock does not go "
                              "back, so from offset {} they would count twice, or be late. If the log was truncated or "
                              "replaced, start the region, and follow its error. Otherwise rewind to an earlier "
                              "checkpoint, or {}",
                              to_string(source), lowest.value, target.next->value, new_name_advice)};
}

} // namespace

sql_store::sql_store(std::unique_ptr<database> db, region_layout layout, std::size_t kept)
    : db_{std::move(db)}, layout_{std::move(layout)}, kept_{std::max<std::size_t>(kept, 1)} {}

expected<void> sql_store::change(const source_finder& sources, const std::function<void(locked_rows&)>& work) {
  return attempt([&] {
    if (!is_open_)
      open_layout(if_missing::refuse, [this] { return present_layout(); });
    for (partition_list old;; old.clear()) {
      in_transaction(*db_, access::writes, [&] {
        locked_rows locked{*db_, layout_.name, sources()};
        for (const auto& [source, rows] : locked.partitions)
          if (rows.has_key_groups())
            old.push_back(source);
        if (!old.empty())
          return;
        work(locked);
        locked.save();
      });
      if (old.empty())
        return;
      for (const auto& source : old)
        migrate_partition(*db_, layout_, source);
    }
  });
}

expected<void> sql_store::try_and_change(const source_finder& sources, const std::function<void(locked_rows&)>& work) {
  const auto trial = [&] {
    locked_rows found{*db_, layout_.name, sources(), access::reads};
    work(found);
  };
  return transact(*db_, access::reads, trial).and_then([&] { return change(sources, work); });
}

expected<std::map<topic_partition, restored_partition>> sql_store::take(const std::set<topic_partition>& sources) {
  std::map<topic_partition, restored_partition> taken;
  const auto work = [&](locked_rows& locked) {
    require_same_stages(present_layout(), layout_);
    const run_rows tables{*db_, layout_.name};
    const auto runs = tables.load(sources);
    for (auto& [source, rows] : locked.partitions) {
      rows.record.owner = following(rows.record.owner);
      auto& held = taken[source] = restored_partition_of(rows);
      held.runs = tables.require_chain(source, runs.at(source), held.complete.value_or(checkpoint_mark{}).state);
    }
    count_for_new_partitions(taken);
  };
  return change([&] { return sources; }, work).map([&] { return std::move(taken); });
}

expected<void> sql_store::write(const std::map<topic_partition, partition_update>& updates, timestamp time,
                                checkpoint_status status) {
  placed_runs deltas;
  std::vector<chunk_row> chunks;
  for (const auto& [source, update] : updates) {
    if (update.is_unchanged || !update.has_changes())
      continue;
    const auto parts = update.changed->split(chunk_bytes);
    auto& delta = deltas.emplace_back(source, make_delta(update.parent(), update.line, *update.changed, parts.size()));
    delta.second.removals = static_cast<std::uint32_t>(layout_.removed.size());
    for (std::uint32_t number = 0; const auto part : parts)
      chunks.emplace_back(layout_.name, chunk_place{source, delta.second.id, number++}, part);
  }
  const auto work = [&](locked_rows& locked) {
    for (const auto& [source, update] : updates) {
      auto& rows = locked.partitions.at(source);
      require_owner(rows, source, update.owner);
      require_base(rows, source, update);
      learn(rows.record.topic, update.topic);
      if (update.is_unchanged)
        continue;
      rows.add_checkpoint({update.owner, following(std::max(rows.record.last, update.after)), update.next, time, false,
                           update.state()});
      rows.record.prepared = rows.record.last;
      rows.record.output_from = update.output_from;
      rows.record.prepared_log_mark = update.log_mark;
      if (status == checkpoint_status::complete || update.is_certain)
        complete(rows);
    }
    const run_rows tables{*db_, layout_.name};
    tables.add(chunks);
    tables.add(deltas);
  };
  return change([&] { return sources_of(updates); }, work);
}

expected<void> sql_store::settle(const owner_map& owners, bool counts) {
  const auto work = [&](locked_rows& locked) {
    for (auto& [source, rows] : locked.partitions) {
      require_owner(rows, source, owners.at(source));
      if (!rows.find(rows.record.prepared))
        continue;
      if (counts)
        complete(rows);
      else
        rows.drop_checkpoint(std::exchange(rows.record.prepared, {}));
    }
  };
  return change([&] { return sources_of(owners); }, work);
}

expected<std::map<topic_partition, std::vector<checkpoint_mark>>> sql_store::list() {
  std::map<topic_partition, std::vector<checkpoint_mark>> all;
  const auto work = [&] {
    const locked_rows found{*db_, layout_.name, partitions_of(std::nullopt), access::reads};
    for (const auto& [source, rows] : found.partitions)
      for (const auto& [number, kept] : rows.checkpoints)
        all[source].emplace_back(kept.mark).is_prepared = number == rows.record.prepared;
  };
  return transact(*db_, access::reads, work).map([&] { return std::move(all); });
}

expected<void> sql_store::rewind(const std::map<topic_partition, rewind_target>& targets, timestamp time) {
  const auto work = [&](locked_rows& locked) {
    for (const auto& [source, target] : targets) {
      auto& rows = locked.partitions.at(source);
      require_kept(rows, source, target.number);
      check_target(rows, source, target);
      const auto copied = rows.checkpoints.at(target.number).mark;
      // Skipping records asks for no output to be written again, so a region that catches up goes on doing that.
      if (target.number != rows.record.complete || rows.record.refusal || target.next <= copied.next)
        rows.record.output_from = no_offset;
      if (const auto refusal = std::exchange(rows.record.refusal, std::nullopt)) {
        const auto intact_to = refusal->intact_to.value_or(offset{0});
        rows.record.initial = std::min(rows.record.initial, intact_to);
        if (!target.next && copied.next > intact_to)
          throw failure{errc::invalid_command, printable(explain_refusal(source, *refusal))};
        rows.record.topic.id.clear();
      }
      // The operator vouches for the offset in whichever topic has the name, but not for the output after it.
      if (target.next && rows.record.output_from <= *target.next)
        rows.record.topic.id.clear();
      rows.record.prepared_log_mark.clear();
      rows.record.owner = following(rows.record.owner);
      rows.add_checkpoint({rows.record.owner, following(rows.record.last), target.next.value_or(copied.next), time,
                           false, copied.state});
      if (rows.find(rows.record.prepared))
        rows.drop_checkpoint(rows.record.prepared);
      rows.record.prepared = rows.record.last;
      complete(rows);
    }
  };
  return try_and_change([&] { return sources_of(targets); }, work);
}

expected<log_change> sql_store::refuse(const topic_partition& source, const log_change& found) {
  auto stored = found;
  const auto work = [&](locked_rows& locked) {
    for (auto& [partition, rows] : locked.partitions) {
      if (rows.checkpoints.empty())
        continue;
      auto next = found;
      if (next.intact_to)
        next.intact_to = std::min(*next.intact_to, rows.checkpoints.rbegin()->second.mark.next);
      if (const auto& earlier = rows.record.refusal; earlier && earlier->intact_to <= next.intact_to)
        next = *earlier;
      rows.record.refusal = next;
      if (partition == source)
        stored = std::move(next);
    }
  };
  return change([&] { return found.intact_to ? std::set{source} : partitions_of(source.topic); }, work).map([&] {
    return std::move(stored);
  });
}

expected<void> sql_store::accept_partitions(const std::string& topic, std::int32_t count) {
  const auto work = [&](locked_rows& locked) {
    if (locked.partitions.empty())
      throw failure{errc::unknown_topic, printable("the region has no checkpoint of the topic '" + topic + "'")};
    for (auto& [source, rows] : locked.partitions)
      rows.record.topic.partition_count = count;
  };
  return try_and_change([&] { return partitions_of(topic); }, work);
}

std::set<topic_partition> sql_store::partitions_of(const std::optional<std::string>& topic) const {
  auto sources = stored_sources(*db_, layout_.name);
  std::erase_if(sources, [&topic](const topic_partition& source) { return topic && source.topic != *topic; });
  return sources;
}

/// Gives each new partition the stored count of its topic. The group member that gets an added partition may own no
/// other, and must still find that the topic has grown.
void sql_store::count_for_new_partitions(std::map<topic_partition, restored_partition>& taken) const {
  if (std::ranges::all_of(taken, [](const auto& entry) { return entry.second.complete.has_value(); }))
    return;
  std::map<std::string, std::int32_t> counts;
  for (const auto& [source, record] : stored_partitions(*db_, layout_.name))
    counts[source.topic] = std::max(counts[source.topic], record.topic.partition_count);
  for (auto& [source, held] : taken)
    if (!held.complete)
      held.topic.partition_count = counts[source.topic];
}

void sql_store::complete(partition_rows& rows) const {
  rows.record.complete = std::exchange(rows.record.prepared, {});
  rows.record.log_mark = std::exchange(rows.record.prepared_log_mark, {});
  if (rows.record.initial == no_offset)
    rows.record.initial = rows.find(rows.record.complete)->mark.next;
  while (rows.checkpoints.size() > kept_)
    rows.drop_checkpoint(rows.checkpoints.begin()->first);
}

void sql_store::require_owner(const partition_rows& rows, const topic_partition& source, owner_number owner) {
  if (owner > rows.record.owner)
    report_restore(source);
  if (owner != rows.record.owner || owner == owner_number{})
    throw failure{errc::fenced, to_string(source) + " has been taken by another member, or rewound"};
}

void sql_store::require_kept(const partition_rows& rows, const topic_partition& source, checkpoint_number number) {
  if (!rows.checkpoints.contains(number))
    throw failure{errc::invalid_command, fmt::format("{} has no checkpoint {} any more, or never had",
                                                     to_string(source), static_cast<std::uint64_t>(number))};
}

} // namespace weir::detail
