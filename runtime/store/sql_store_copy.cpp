// SPDX-License-Identifier: Apache-2.0
// The part of `sql_store` that copies a region into another store.
#include <weir/runtime/store/sql_store.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/store/copy_errors.hpp>
#include <weir/runtime/store/tables.hpp>
#include <weir/runtime/store/version1.hpp>

#include <filesystem>

namespace weir::detail {

using namespace sql;

namespace {

/// A failure of the store that a copy goes to.
struct target_failure : failure {
  using failure::failure;
};

template <class Work>
auto on_target(const Work& work) try {
  return work();
} catch (const failure& problem) {
  throw target_failure{problem.code, problem.what()};
}

/// Marks the failures of the target, whose statements alternate with those of the source.
class target_database final : public database {
public:
  explicit target_database(database& inner) : inner_{&inner} {}

  void begin(bool changes_tables) override {
    on_target([&] { inner_->begin(changes_tables); });
  }
  void begin_reading() override {
    on_target([&] { inner_->begin_reading(); });
  }
  void lock_region(const std::string& name) override {
    on_target([&] { inner_->lock_region(name); });
  }
  void roll_back() noexcept override { inner_->roll_back(); }
  bool has_table(const std::string& name) override {
    return on_target([&] { return inner_->has_table(name); });
  }
  std::vector<row> run(const std::string& statement, const std::vector<parameter>& parameters) override {
    return on_target([&] { return inner_->run(statement, parameters); });
  }
  std::vector<std::vector<row>> run_each(const std::string& statement,
                                         const std::vector<std::vector<parameter>>& runs) override {
    return on_target([&] { return inner_->run_each(statement, runs); });
  }

private:
  database* inner_;
};

/// Asks the databases, because one store has many addresses. Both must be in a transaction.
bool is_same_store(database& from, database& to) {
  const auto is_postgres = [](database& db) { return db.has_table("pg_class"); };
  const bool is_from_postgres = is_postgres(from);
  if (is_from_postgres != is_postgres(to))
    return false;
  if (!is_from_postgres) {
    const auto file_of = [](database& db) { return db.run("PRAGMA database_list", {}).at(0).at(2); };
    std::error_code ignored;
    return std::filesystem::equivalent(file_of(from), file_of(to), ignored);
  }
  // An advisory lock holds in one database of one server, and a table's oid tells the schemas there apart.
  const auto lock = static_cast<std::int64_t>(random_number());
  const std::string table = "SELECT CAST(CAST(to_regclass('weir_regions') AS OID) AS TEXT)";
  from.run("SELECT pg_advisory_xact_lock($1)", {lock});
  return to.run("SELECT 1 WHERE pg_try_advisory_xact_lock($1)", {lock}).empty() &&
         from.run(table, {}) == to.run(table, {});
}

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

expected<void> sql_store::copy_to(database& target, bool replaces) try {
  target_database to{target};
  const auto require_permission = [&] {
    if (!replaces && !to.run("SELECT region FROM weir_regions WHERE region = $1", {layout_.name}).empty())
      throw target_failure{
          errc::invalid_command,
          printable("the store to copy to has " + region_place(layout_.name) +
                    " already; to give up the checkpoints that it has there, ask to replace it (--replace)")};
  };
  in_transaction(*db_, access::reads, [&] {
    db_->allow_idling();
    const auto layout = present_layout();
    // No region can start while the tables are locked, so the copy has a transaction of its own.
    in_transaction(to, access::changes_tables, [&] {
      if (is_same_store(*db_, to))
        throw target_failure{errc::invalid_option, "the store to copy to is the store to copy from; name another"};
      on_target([&] { open_tables(to, if_missing::create); });
      require_permission();
    });
    in_transaction(to, access::writes, [&] {
      to.lock_region(layout.name);
      require_permission();
      const auto former_owners = delete_region(to, layout.name);
      store_layout(to, layout);
      copy_partitions(*db_, to, layout, former_owners);
    });
  });
  return {};
} catch (const target_failure& problem) {
  return fail(as_copy_target_error({problem.code, problem.what()}));
} catch (const failure& problem) {
  return fail(as_copy_source_error({problem.code, problem.what()}));
}

} // namespace weir::detail
