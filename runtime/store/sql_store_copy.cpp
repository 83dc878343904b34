// SPDX-License-Identifier: Apache-2.0
// The part of `sql_store` that copies a region into another store.
#include <weir/runtime/store/sql_store.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/store/tables.hpp>
#include <weir/runtime/store/version1.hpp>

namespace weir::detail {

using namespace sql;

namespace {

/// Deletes a region, however damaged it is. Returns the owner numbers that could be read.
owner_map delete_region(database& db, const std::string& region) {
  owner_map owners;
  for (const auto& found : db.run("DELETE FROM weir_partitions WHERE region = $1 RETURNING source, record", {region}))
    std::ignore = attempt([&] {
      const auto source = parse_source(found[0]);
      owners[source] = decode_partition(found[1], partition_place(region, source)).owner;
    });
  for (const std::string table : {"weir_regions", "weir_checkpoints", "weir_runs", "weir_chunks", "weir_states"})
    if (table != "weir_states" || db.has_table(table))
      db.run("DELETE FROM " + table + " WHERE region = $1", {region});
  return owners;
}

/// Each chunk is checked on its way, so a backup is never made of a damaged store.
key_group_reader::converted copy_runs(const run_rows& from, const run_rows& to, const std::string& region,
                                      const topic_partition& source, const partition_rows& rows) {
  key_group_reader::converted copied;
  const auto all = from.load({source}).at(source);
  const auto unused = from.require_usage(source, all, rows.kept_states()).unused;
  for (const auto& run : all) {
    if (std::ranges::count(unused, run.id, &run_info::id) > 0)
      continue;
    for (chunk_place place{source, run.id, 0}; place.number < run.chunks; ++place.number)
      to.add(std::vector{chunk_row{region, place, from.read({place}).at(0).bytes()}});
    copied.runs.emplace_back(source, run);
  }
  for (const auto& [number, kept] : rows.checkpoints)
    copied.checkpoints.push_back(kept.mark);
  return copied;
}

void copy_partitions(database& from, database& to, const region_layout& layout, const owner_map& former_owners) {
  const run_rows target{to, layout.name};
  auto sources = stored_sources(from, layout.name);
  sources.merge(sources_of(former_owners));
  const locked_rows found{from, layout.name, sources, access::reads};
  locked_rows copies{to, layout.name, sources};
  for (const auto& [source, rows] : found.partitions) {
    key_group_reader::converted copied;
    if (rows.has_key_groups())
      copied = key_group_reader{from, layout, source}.convert(rows, [&](const auto& chunks) { target.add(chunks); });
    else if (!rows.kept_states().empty())
      copied = copy_runs({from, layout.name}, target, layout.name, source, rows);
    target.add(copied.runs);
    auto& copy = copies.partitions.at(source);
    copy.record = rows.record;
    if (const auto former = former_owners.find(source); former != former_owners.end())
      copy.record.owner = following(std::max(copy.record.owner, former->second));
    for (const auto& next : copied.checkpoints)
      copy.add_checkpoint(next);
  }
  copies.save();
}

} // namespace

expected<void> sql_store::copy_to(database& target, bool replaces) {
  const auto require_permission = [&] {
    if (!replaces && !target.run("SELECT region FROM weir_regions WHERE region = $1", {layout_.name}).empty())
      throw failure{errc::invalid_command,
                    printable("the store to copy to has " + region_place(layout_.name) +
                              " already; to give up the checkpoints that it has there, ask to replace it (--replace)")};
  };
  return transact(*db_, access::reads, [&] {
    db_->allow_idling();
    const auto layout = present_layout();
    // No region can start while the tables are locked, so the copy has a transaction of its own.
    in_transaction(target, access::changes_tables, [&] {
      open_tables(target, if_missing::create);
      require_permission();
    });
    in_transaction(target, access::writes, [&] {
      target.lock_region(layout.name);
      require_permission();
      const auto former_owners = delete_region(target, layout.name);
      store_layout(target, layout);
      copy_partitions(*db_, target, layout, former_owners);
    });
  });
}

} // namespace weir::detail
