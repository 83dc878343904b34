// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/sql_store.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/store/advice.hpp>
#include <weir/runtime/store/locked_rows.hpp>
#include <weir/runtime/store/tables.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

using namespace sql;

template <class Work>
expected<void> transact(database& db, bool changes_tables, Work work) try {
  db.begin(changes_tables);
  work();
  db.run("COMMIT", {});
  return {};
} catch (const failure& problem) {
  db.roll_back();
  return fail(problem.code, problem.what());
}

template <class Value>
std::set<topic_partition> sources_of(const std::map<topic_partition, Value>& entries) {
  std::set<topic_partition> sources;
  for (const auto& entry : entries)
    sources.insert(sources.end(), entry.first);
  return sources;
}

/// The checkpoint store in any SQL database. Each call is one transaction, which locks the rows of its partitions.
class sql_store final : public checkpoint_store {
public:
  sql_store(std::unique_ptr<database> db, region_layout layout, std::size_t kept)
      : db_{std::move(db)}, layout_{std::move(layout)}, kept_{std::max<std::size_t>(kept, 1)} {}

  expected<std::map<topic_partition, restored_partition>> take(const std::set<topic_partition>& sources) override {
    std::map<topic_partition, restored_partition> taken;
    const auto work = [&] {
      auto locked = lock(sources);
      std::map<topic_partition, checkpoint_number> numbers;
      for (auto& [source, rows] : locked.partitions) {
        rows.record.owner = following(rows.record.owner);
        taken[source] = restored_partition_of(rows);
        numbers[source] = rows.record.complete;
      }
      for (auto& [source, states] : locked.load_states(numbers))
        taken[source].states = std::move(states);
      count_for_new_partitions(taken);
      locked.save();
    };
    return transact(*db_, false, work).map([&] { return std::move(taken); });
  }

  expected<void> write(const std::map<topic_partition, partition_update>& updates, timestamp time,
                       checkpoint_status status) override {
    return transact(*db_, false, [&] {
      auto locked = lock(sources_of(updates));
      for (const auto& [source, update] : updates) {
        auto& rows = locked.partitions.at(source);
        require_owner(rows, source, update.owner);
        require_base(rows, source, update.base);
        learn(rows.record.topic, update.topic);
        if (update.is_unchanged)
          continue;
        rows.add_checkpoint(apply(rows, update, time));
        rows.record.prepared = rows.record.last;
        rows.record.output_from = update.output_from;
        rows.record.prepared_log_mark = update.log_mark;
        if (status == checkpoint_status::complete || update.is_certain)
          complete(rows);
      }
      locked.save();
    });
  }

  expected<void> settle(const std::map<topic_partition, owner_number>& owners, bool counts) override {
    return transact(*db_, false, [&] {
      auto locked = lock(sources_of(owners));
      for (auto& [source, rows] : locked.partitions) {
        require_owner(rows, source, owners.at(source));
        if (!rows.find(rows.record.prepared))
          continue;
        if (counts)
          complete(rows);
        else
          rows.drop_checkpoint(std::exchange(rows.record.prepared, {}));
      }
      locked.save();
    });
  }

  expected<std::map<topic_partition, std::vector<checkpoint_mark>>> list() override {
    std::map<topic_partition, std::vector<checkpoint_mark>> all;
    const auto work = [&] {
      const auto locked = lock(sources_of(stored_partitions(*db_, layout_.name)));
      for (const auto& [source, rows] : locked.partitions)
        for (const auto& [number, kept] : rows.checkpoints)
          all[source].emplace_back(kept.mark).is_prepared = number == rows.record.prepared;
    };
    return transact(*db_, false, work).map([&] { return std::move(all); });
  }

  expected<partition_states> read(const topic_partition& source, checkpoint_number number) override {
    partition_states states;
    const auto work = [&] {
      const auto locked = lock({source});
      const auto& rows = locked.partitions.at(source);
      const auto chosen =
          number == checkpoint_number{} ? rows.record.complete : require_kept(rows, source, number).mark.number;
      states = std::move(locked.load_states({{source, chosen}}).at(source));
    };
    return transact(*db_, false, work).map([&] { return std::move(states); });
  }

  expected<void> rewind(const std::map<topic_partition, rewind_target>& targets, timestamp time) override {
    return transact(*db_, false, [&] {
      auto locked = lock(sources_of(targets));
      for (const auto& [source, target] : targets) {
        auto& rows = locked.partitions.at(source);
        auto copy = require_kept(rows, source, target.number);
        if (const auto refusal = std::exchange(rows.record.refusal, std::nullopt)) {
          const auto intact_to = refusal->intact_to.value_or(offset{0});
          rows.record.initial = std::min(rows.record.initial, intact_to);
          if (!target.next && copy.mark.next > intact_to)
            throw failure{errc::invalid_command, printable(explain_refusal(source, *refusal))};
          rows.record.topic.id.clear();
        }
        if (target.next) // The operator vouches for the offset in whichever topic has the name.
          rows.record.topic.id.clear();
        rows.record.output_from = no_offset;
        rows.record.prepared_log_mark.clear();
        rows.record.owner = following(rows.record.owner);
        copy.mark = {rows.record.owner, following(rows.record.last), target.next.value_or(copy.mark.next), time};
        rows.add_checkpoint(std::move(copy));
        if (rows.find(rows.record.prepared))
          rows.drop_checkpoint(rows.record.prepared);
        rows.record.prepared = rows.record.last;
        complete(rows);
      }
      locked.save();
    });
  }

  expected<log_change> refuse(const topic_partition& source, const log_change& change) override {
    auto stored = change;
    const auto work = [&] {
      auto locked = lock(change.intact_to ? std::set{source} : partitions_of(source.topic));
      for (auto& [partition, rows] : locked.partitions) {
        if (rows.checkpoints.empty())
          continue;
        auto next = change;
        if (next.intact_to)
          next.intact_to = std::min(*next.intact_to, rows.checkpoints.rbegin()->second.mark.next);
        if (const auto& earlier = rows.record.refusal; earlier && earlier->intact_to <= next.intact_to)
          next = *earlier;
        rows.record.refusal = next;
        if (partition == source)
          stored = std::move(next);
      }
      locked.save();
    };
    return transact(*db_, false, work).map([&] { return std::move(stored); });
  }

  expected<void> accept_partitions(const std::string& topic, std::int32_t count) override {
    return transact(*db_, false, [&] {
      auto locked = lock(partitions_of(topic));
      if (locked.partitions.empty())
        throw failure{errc::unknown_topic, printable("the region has no checkpoint of the topic '" + topic + "'")};
      for (auto& [source, rows] : locked.partitions)
        rows.record.topic.partition_count = count;
      locked.save();
    });
  }

private:
  [[nodiscard]] locked_rows lock(const std::set<topic_partition>& sources) const {
    return {*db_, layout_.name, sources};
  }

  [[nodiscard]] std::set<topic_partition> partitions_of(const std::string& topic) const {
    auto sources = sources_of(stored_partitions(*db_, layout_.name));
    std::erase_if(sources, [&topic](const topic_partition& source) { return source.topic != topic; });
    return sources;
  }

  static restored_partition restored_partition_of(const partition_rows& rows) {
    const auto& record = rows.record;
    const auto mark_of = [&rows](checkpoint_number number) {
      const auto* found = rows.find(number);
      return found ? std::optional{found->mark} : std::nullopt;
    };
    return {record.owner, record.initial, mark_of(record.complete), mark_of(record.prepared), {},
            record.last,  record.topic,   record.output_from,       record.refusal,           record.log_mark};
  }

  /// Gives each new partition the stored count of its topic. The group member that gets an added partition may own no
  /// other, and must still find that the topic has grown.
  void count_for_new_partitions(std::map<topic_partition, restored_partition>& taken) const {
    if (std::ranges::all_of(taken, [](const auto& entry) { return entry.second.complete.has_value(); }))
      return;
    std::map<std::string, std::int32_t> counts;
    for (const auto& [source, record] : stored_partitions(*db_, layout_.name))
      counts[source.topic] = std::max(counts[source.topic], record.topic.partition_count);
    for (auto& [source, held] : taken)
      if (!held.complete)
        held.topic.partition_count = counts[source.topic];
  }

  static void learn(topic_identity& stored, const topic_identity& seen) {
    if (stored.id.empty())
      stored.id = seen.id;
    if (stored.partition_count == 0)
      stored.partition_count = seen.partition_count;
  }

  [[noreturn]] static void report_restore(const topic_partition& source) {
    throw failure{errc::checkpoint_mismatch, "the checkpoint store does not have what this member stored last of " +
                                                 to_string(source) +
                                                 ", as after a restore from a backup or a failover"};
  }

  static void require_owner(const partition_rows& rows, const topic_partition& source, owner_number owner) {
    if (owner > rows.record.owner)
      report_restore(source);
    if (owner != rows.record.owner || owner == owner_number{})
      throw failure{errc::fenced, to_string(source) + " has been taken by another member, or rewound"};
  }

  static void require_base(const partition_rows& rows, const topic_partition& source, checkpoint_name base) {
    if (rows.record.refusal)
      throw failure{errc::checkpoint_mismatch, printable(rows.record.refusal->reason)};
    const auto* last = rows.find(rows.record.complete);
    if (base != (last ? checkpoint_name{last->mark.owner, last->mark.number} : checkpoint_name{}))
      report_restore(source);
    if (rows.find(rows.record.prepared))
      throw failure{errc::checkpoint_mismatch,
                    to_string(source) + " has a prepared checkpoint, which must be settled first"};
  }

  static const checkpoint_record& require_kept(const partition_rows& rows, const topic_partition& source,
                                               checkpoint_number number) {
    if (!rows.checkpoints.contains(number))
      throw failure{errc::invalid_command, fmt::format("{} has no checkpoint {} any more, or never had",
                                                       to_string(source), static_cast<std::uint64_t>(number))};
    return rows.checkpoints.at(number);
  }

  /// Stores the changed state, and gives the checkpoint that refers to it and to all that is unchanged.
  [[nodiscard]] checkpoint_record apply(partition_rows& rows, const partition_update& update, timestamp time) const {
    checkpoint_record next{{update.owner, following(std::max(rows.record.last, update.after)), update.next, time}, {}};
    if (const auto* last = rows.find(rows.record.complete); last && !update.forgets_the_rest)
      next.state_versions = last->state_versions;
    for (const auto& [key, value] : update.changed) {
      if (!layout_.stages.contains(key.stage) || key.key_group >= layout_.key_groups)
        throw failure{errc::invalid_command, printable(fmt::format("the region has no key group {} of a stage '{}'",
                                                                   key.key_group, key.stage))};
      if (value && value->bytes.size() > max_state_bytes)
        throw failure{errc::invalid_command,
                      printable(fmt::format("key group {} of the stage '{}' has more than {} MiB of state",
                                            key.key_group, key.stage, max_state_bytes >> 20U))};
      next.state_versions.erase(key);
      if (value)
        rows.add_state(key, next.state_versions[key] = next.mark.number, *value);
    }
    return next;
  }

  void complete(partition_rows& rows) const {
    rows.record.complete = std::exchange(rows.record.prepared, {});
    rows.record.log_mark = std::exchange(rows.record.prepared_log_mark, {});
    if (rows.record.initial == no_offset)
      rows.record.initial = rows.find(rows.record.complete)->mark.next;
    while (rows.checkpoints.size() > kept_)
      rows.drop_checkpoint(rows.checkpoints.begin()->first);
  }

  std::unique_ptr<database> db_;
  region_layout layout_;
  std::size_t kept_;
};

void require_layout(const region_layout& stored, const region_layout& wanted) {
  if (stored.stages != wanted.stages || stored.key_groups != wanted.key_groups)
    throw failure{errc::invalid_option,
                  printable(fmt::format(
                      "the region '{}' was created with the stages [{}] and {} key groups, but now has [{}] and {}; go "
                      "back to those, or give the region another name and {}",
                      wanted.name, fmt::join(stored.stages, ", "), stored.key_groups, fmt::join(wanted.stages, ", "),
                      wanted.key_groups, rebuild_advice))};
}

} // namespace

expected<std::unique_ptr<checkpoint_store>> open_store(std::unique_ptr<database> db, const region_layout& layout,
                                                       std::size_t kept, if_missing missing) {
  if (const auto opened = transact(*db, true, [&] { require_layout(open_region(*db, layout, missing), layout); });
      !opened)
    return fail(opened.error());
  return std::make_unique<sql_store>(std::move(db), layout, kept);
}

expected<std::vector<region_layout>> list_regions(database& db) {
  std::vector<region_layout> layouts;
  return transact(db, false, [&] { layouts = stored_regions(db); }).map([&] { return layouts; });
}

expected<std::unique_ptr<database>> open_database(const store_address& address, std::chrono::milliseconds timeout,
                                                  if_missing missing) {
  if (!is_url(address))
    return open_sqlite(address.text, timeout, missing);
  if (!address.open_url || !address.text.starts_with("postgres"))
    return fail(errc::invalid_option,
                "the checkpoint store is a URL, but only postgresql:// is known, and only through "
                "weir::file_or_postgres; give an SQLite file as a plain path");
  return address.open_url(address.text, timeout);
}

} // namespace weir::detail
