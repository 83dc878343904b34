// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/checks.hpp"
#include "support/process.hpp"

#include <weir/runtime/store/sql_store.hpp>

#include <boost/mpl/list.hpp>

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

/// Likewise a new schema in the PostgreSQL that CTest has started.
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

  /// The name has what SQL and encodings could trip over.
  detail::region_layout layout{std::string{"a'; --\xff\0b", 9}, 4, {"count", "sum"}};
};

using all_stores = boost::mpl::list<store_in<in_sqlite>, store_in<in_postgres>>;

} // namespace weir::test
