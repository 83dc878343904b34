// SPDX-License-Identifier: Apache-2.0
// The part of `sql_store` that opens a region, and changes its stages.
#include <weir/runtime/store/sql_store.hpp>

#include <weir/protocol/detail/topology.hpp>
#include <weir/runtime/store/layout_changes.hpp>
#include <weir/runtime/store/tables.hpp>
#include <weir/runtime/store/version1.hpp>

namespace weir::detail {

using namespace sql;

namespace {

/// No member takes the global partition once no stage has state there, so none would prune it.
void free_unused_global_state(database& db, const region_layout& layout, locked_rows& locked) {
  const auto is_global = [](const auto& stage) {
    return stage.first.ends_with("/shared") || stage.first == assignment_stage;
  };
  const auto global = locked.partitions.find(global_partition());
  if (global == locked.partitions.end() || std::ranges::any_of(layout.stages, is_global))
    return;
  auto& rows = global->second;
  for (auto [number, kept] : std::map{rows.checkpoints}) {
    kept.mark.state = {};
    rows.drop_checkpoint(number);
    rows.add_checkpoint(kept.mark);
  }
  for (const std::string table : {"weir_runs", "weir_chunks"})
    db.run("DELETE FROM " + table + " WHERE region = $1 AND source = $2", {layout.name, to_string(global->first)});
}

} // namespace

void sql_store::open_layout(if_missing missing, const std::function<region_layout()>& next) {
  bool has_version1 = false;
  // A copy into this region may take long. Waiting for it with the tables locked would hold up all other regions.
  in_transaction(*db_, access::writes, [&] { db_->lock_region(layout_.name); });
  in_transaction(*db_, access::changes_tables, [&] {
    db_->lock_region(layout_.name);
    has_version1 = open_tables(*db_, missing);
    store_layout(*db_, layout_ = next());
  });
  if (has_version1)
    migrate_region(*db_, layout_);
  is_open_ = true;
}

region_layout sql_store::present_layout() const {
  auto found = stored_layout(*db_, layout_.name);
  if (!found)
    report_damage(region_place(layout_.name) + " was deleted while in use");
  return std::move(*found);
}

expected<void> sql_store::open(const region_layout& wanted, if_missing missing) {
  const auto extended = [&] {
    if (missing == if_missing::refuse || stored_layout(*db_, wanted.name))
      return with_stages_of(present_layout(), wanted);
    if (!stored_sources(*db_, wanted.name).empty())
      report_damage(region_place(wanted.name) + " is missing, but its partitions are there");
    return with_stages_of({wanted.name}, wanted);
  };
  return attempt([&] { open_layout(missing, extended); });
}

expected<void> sql_store::change_layout(const std::function<void(region_layout&)>& alter) {
  const auto altered = [&] {
    auto next = present_layout();
    alter(next);
    return next;
  };
  return attempt([&] {
    in_transaction(*db_, access::reads, altered); // A request that is refused must not migrate the store.
    open_layout(if_missing::refuse, [this] { return present_layout(); }); // Version 1 lists key groups by name.
    open_layout(if_missing::refuse, [&] {
      locked_rows locked{*db_, layout_.name, partitions_of(std::nullopt)};
      for (auto& [source, rows] : locked.partitions)
        rows.record.owner = following(rows.record.owner);
      auto next = altered();
      free_unused_global_state(*db_, next, locked);
      locked.save();
      return next;
    });
  });
}

expected<std::unique_ptr<sql_store>> open_store(std::unique_ptr<database> db, const region_layout& layout,
                                                std::size_t kept, if_missing missing) {
  auto store = std::make_unique<sql_store>(std::move(db), layout, kept);
  return store->open(layout, missing).map([&store] { return std::move(store); });
}

expected<std::vector<region_layout>> list_regions(database& db) {
  std::vector<region_layout> layouts;
  return transact(db, access::reads, [&] { layouts = stored_regions(db); }).map([&] { return layouts; });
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
