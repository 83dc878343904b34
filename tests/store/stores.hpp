// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/checks.hpp"
#include "support/process.hpp"

#include <weir/runtime/store/sql_store.hpp>

#include <boost/mpl/list.hpp>
#include <spdlog/fmt/fmt.h>

#include <random>

namespace weir::test {

/// An empty SQLite file, to which each `connect` gives a new connection.
struct in_sqlite {
  [[nodiscard]] expected<std::unique_ptr<detail::sql::database>>
  connect(std::chrono::milliseconds timeout = 60s) const {
    return detail::sql::open_sqlite(path, timeout);
  }

  scratch_dir files;
  std::string path = files.path() + "/store.db";
};

/// A new schema in the PostgreSQL that CTest has started, to which each `connect` gives a new connection.
struct in_postgres {
  in_postgres() {
    const auto* dir =
        std::getenv("WEIR_POSTGRES_DIR"); // NOLINT(concurrency-mt-unsafe): no test changes the environment.
    const auto lines = lines_of(read_file(std::string{dir ? dir : "build/postgres"} + "/url"));
    BOOST_REQUIRE_MESSAGE(!lines.empty(),
                          "PostgreSQL is not running; use ctest, or scripts/postgres up build/postgres");
    const auto schema = "test_" + std::to_string(std::random_device{}());
    url = lines.front() + "?options=-csearch_path%3D" + schema;
    must(connect())->run("CREATE SCHEMA " + schema, {});
  }

  [[nodiscard]] expected<std::unique_ptr<detail::sql::database>>
  connect(std::chrono::milliseconds timeout = 60s) const {
    return detail::sql::open_postgres(url, timeout);
  }

  std::string url;
};

template <class Place>
struct store_in : Place {
  [[nodiscard]] expected<std::unique_ptr<detail::checkpoint_store>>
  open(std::chrono::milliseconds timeout = 60s) const {
    return this->connect(timeout).and_then([this](auto db) { return detail::open_store(std::move(db), layout, 3); });
  }

  /// The region's name has characters that SQL and encodings could trip over.
  detail::region_layout layout{std::string{"a'; --\xff\0b", 9}, 4, {"count", "sum"}};
};

/// Writes updates that build on the partitions' last complete checkpoints.
inline expected<void> write_next(detail::checkpoint_store& store,
                                 std::map<topic_partition, detail::partition_update> updates, timestamp time,
                                 detail::checkpoint_status status) {
  return store.list().and_then([&](const auto& all) {
    for (const auto& [source, marks] : all)
      for (const auto& mark : marks)
        if (updates.contains(source) && !mark.is_prepared)
          updates[source].base = {mark.owner, mark.number};
    return store.write(updates, time, status);
  });
}

/// Copies the rows that checkpoints change into tables of their own, as of one moment.
inline void back_up(detail::sql::database& db) {
  db.begin(false);
  db.run("UPDATE weir_partitions SET record = record", {}); // The update locks the rows against writers.
  for (const std::string table : {"partitions", "checkpoints", "states"})
    db.run(fmt::format("CREATE TABLE backup_{0} AS SELECT * FROM weir_{0}", table), {});
  db.run("COMMIT", {});
}

inline void restore_backup(detail::sql::database& db) {
  db.begin(false);
  for (const std::string table : {"partitions", "checkpoints", "states"}) {
    db.run("DELETE FROM weir_" + table, {});
    db.run(fmt::format("INSERT INTO weir_{0} SELECT * FROM backup_{0}", table), {});
  }
  db.run("COMMIT", {});
}

using all_stores = boost::mpl::list<store_in<in_sqlite>, store_in<in_postgres>>;

} // namespace weir::test
