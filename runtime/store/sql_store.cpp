// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/sql_store.hpp>

#include <weir/protocol/text.hpp>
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

/// Partitions are locked in their order, so two members cannot wait for each other.
class sql_store final : public checkpoint_store {
public:
  sql_store(std::unique_ptr<database> db, region_layout layout, std::size_t kept)
      : db_{std::move(db)}, layout_{std::move(layout)}, kept_{std::max<std::size_t>(kept, 1)} {}

  expected<std::map<topic_partition, tenancy>> take(const std::set<topic_partition>& sources) override {
    std::map<topic_partition, tenancy> taken;
    return transact(*db_, false,
                    [&] {
                      for (const auto& source : sources) {
                        partition_rows rows{*db_, layout_.name, source};
                        auto& result = taken[source] = {rows.record.owner = following(rows.record.owner),
                                                        rows.record.initial,
                                                        {},
                                                        {},
                                                        {},
                                                        rows.record.last};
                        if (const auto* complete = rows.find(rows.record.complete))
                          std::tie(result.complete, result.states) =
                              std::pair{complete->mark, rows.load_states(complete->pieces)};
                        if (const auto* prepared = rows.find(rows.record.prepared))
                          result.prepared = prepared->mark;
                        rows.save();
                      }
                    })
        .map([&] { return std::move(taken); });
  }

  expected<void> write(const std::map<topic_partition, partition_update>& updates, timestamp time,
                       checkpoint_status status) override {
    return transact(*db_, false, [&] {
      for (const auto& [source, update] : updates) {
        auto rows = owned_rows(source, update.owner);
        require_settled(rows, source);
        if (update.is_unchanged)
          continue;
        rows.add_checkpoint(apply(rows, update, time));
        rows.record.prepared = rows.record.last;
        if (status == checkpoint_status::complete || update.is_certain)
          complete(rows);
        rows.save();
      }
    });
  }

  expected<void> settle(const std::map<topic_partition, owner_number>& owners, bool counts) override {
    return transact(*db_, false, [&] {
      for (const auto& [source, owner] : owners) {
        auto rows = owned_rows(source, owner);
        if (!rows.find(rows.record.prepared))
          continue;
        if (counts)
          complete(rows);
        else
          rows.drop_checkpoint(std::exchange(rows.record.prepared, {}));
        rows.save();
      }
    });
  }

  expected<std::map<topic_partition, std::vector<checkpoint_mark>>> list() override {
    std::map<topic_partition, std::vector<checkpoint_mark>> all;
    return transact(*db_, false,
                    [&] {
                      for (const auto& source : stored_partitions(*db_, layout_.name)) {
                        const partition_rows rows{*db_, layout_.name, source};
                        for (const auto& [number, kept] : rows.checkpoints)
                          all[source].emplace_back(kept.mark).is_prepared = number == rows.record.prepared;
                      }
                    })
        .map([&] { return std::move(all); });
  }

  expected<partition_states> read(const topic_partition& source, checkpoint_number number) override {
    partition_states states;
    return transact(*db_, false,
                    [&] {
                      const partition_rows rows{*db_, layout_.name, source};
                      if (number != checkpoint_number{})
                        states = rows.load_states(require_kept(rows, source, number).pieces);
                      else if (const auto* complete = rows.find(rows.record.complete))
                        states = rows.load_states(complete->pieces);
                    })
        .map([&] { return std::move(states); });
  }

  expected<void> rewind(const std::map<topic_partition, rewind_target>& targets, timestamp time) override {
    return transact(*db_, false, [&] {
      for (const auto& [source, target] : targets) {
        partition_rows rows{*db_, layout_.name, source};
        auto copy = require_kept(rows, source, target.number);
        rows.record.owner = following(rows.record.owner);
        copy.mark = {rows.record.owner, following(rows.record.last), target.next.value_or(copy.mark.next), time};
        rows.add_checkpoint(std::move(copy));
        if (rows.find(rows.record.prepared))
          rows.drop_checkpoint(rows.record.prepared);
        rows.record.prepared = rows.record.last;
        complete(rows);
        rows.save();
      }
    });
  }

private:
  [[nodiscard]] partition_rows owned_rows(const topic_partition& source, owner_number owner) const {
    partition_rows rows{*db_, layout_.name, source};
    if (owner != rows.record.owner || owner == owner_number{})
      throw failure{errc::fenced, to_string(source) + " has been taken by another member, or rewound"};
    return rows;
  }

  static const checkpoint_record& require_kept(const partition_rows& rows, const topic_partition& source,
                                               checkpoint_number number) {
    if (!rows.checkpoints.contains(number))
      throw failure{errc::invalid_command, fmt::format("{} has no checkpoint {} any more, or never had",
                                                       to_string(source), static_cast<std::uint64_t>(number))};
    return rows.checkpoints.at(number);
  }

  static void require_settled(const partition_rows& rows, const topic_partition& source) {
    if (rows.find(rows.record.prepared))
      throw failure{errc::invalid_command,
                    to_string(source) + " has a prepared checkpoint, which must be settled first"};
  }

  /// Stores the changed state, and gives the checkpoint that refers to it and to all that is unchanged.
  [[nodiscard]] checkpoint_record apply(const partition_rows& rows, const partition_update& update,
                                        timestamp time) const {
    checkpoint_record next{{update.owner, following(rows.record.last), update.next, time}, {}};
    if (const auto* last = rows.find(rows.record.complete); last && !update.forgets_the_rest)
      next.pieces = last->pieces;
    for (const auto& [key, value] : update.changed) {
      if (!layout_.stages.contains(key.stage) || key.key_group >= layout_.key_groups)
        throw failure{errc::invalid_command, printable(fmt::format("the region has no key group {} of a stage '{}'",
                                                                   key.key_group, key.stage))};
      if (value && value->bytes.size() > most_state_bytes)
        throw failure{errc::invalid_command,
                      printable(fmt::format("key group {} of the stage '{}' has more than {} MiB of state",
                                            key.key_group, key.stage, most_state_bytes >> 20U))};
      next.pieces.erase(key);
      if (value)
        rows.add_state(key, next.pieces[key] = next.mark.number, *value);
    }
    return next;
  }

  void complete(partition_rows& rows) const {
    rows.record.complete = std::exchange(rows.record.prepared, {});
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
                      "back to those, or give the region another name to start anew",
                      wanted.name, fmt::join(stored.stages, ", "), stored.key_groups, fmt::join(wanted.stages, ", "),
                      wanted.key_groups))};
}

} // namespace

expected<std::unique_ptr<checkpoint_store>> open_store(std::unique_ptr<database> db, const region_layout& layout,
                                                       std::size_t kept) {
  if (const auto opened = transact(*db, true, [&] { require_layout(open_region(*db, layout), layout); }); !opened)
    return fail(opened.error());
  return std::make_unique<sql_store>(std::move(db), layout, kept);
}

expected<std::vector<region_layout>> list_regions(database& db) {
  std::vector<region_layout> layouts;
  return transact(db, false, [&] { layouts = stored_regions(db); }).map([&] { return layouts; });
}

expected<std::unique_ptr<database>> open_database(const store_address& address, std::chrono::milliseconds timeout) {
  if (!is_url(address))
    return open_sqlite(address.text, timeout);
  if (!address.open_url || !address.text.starts_with("postgres"))
    return fail(errc::invalid_option,
                "the checkpoint store is a URL, but only postgresql:// is known, and only through "
                "weir::file_or_postgres; give an SQLite file as a plain path");
  return address.open_url(address.text, timeout);
}

} // namespace weir::detail
