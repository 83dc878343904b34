// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/checks.hpp"
#include "support/process.hpp"

#include <weir/runtime/state/store_upkeep.hpp>
#include <weir/runtime/store/sql_store.hpp>
#include <weir/runtime/store/stored_states.hpp>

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
  [[nodiscard]] expected<std::unique_ptr<detail::sql_store>> open(std::chrono::milliseconds timeout = 60s) const {
    return this->connect(timeout).and_then([this](auto db) { return detail::open_store(std::move(db), layout, 3); });
  }

  /// The region's name has characters that SQL and encodings could trip over.
  detail::region_layout layout{std::string{"a'; --\xff\0b", 9}, {{"count/key", {}}, {"sum/key", {}}}};
};

/// The id that a new store gives the stage `sum`.
inline constexpr detail::stage_id sum_stage{2};

using state_texts = std::map<std::string, std::string>;
using state_changes = std::map<std::string, std::optional<std::string>>;

inline detail::shared_entries changes_of(const state_changes& states, detail::stage_id stage = sum_stage) {
  auto entries = std::make_shared<detail::entry_list>();
  for (const auto& [key, state] : states)
    entries->add(
        {detail::state_key(stage, key), state ? std::optional{detail::tagged_value({1}, *state)} : std::nullopt});
  return entries;
}

/// All states of one checkpoint, by their keys.
inline expected<state_texts> read_states(detail::sql_store& store, const topic_partition& source,
                                         detail::checkpoint_number number = {}) {
  state_texts found;
  const auto add = [&](const std::string& stage, const topic_partition& from, const detail::entry_view& entry) {
    if (const auto state = detail::as_stored_state(stage, from, entry))
      found[state->key.value_or("")] = state->bytes;
    return expected<void>{};
  };
  return store.visit({source}, number, add).map([&found] { return found; });
}

/// Prunes and merges until there is no more to do.
inline expected<void> finish_upkeep(detail::sql_store& store, const detail::owner_map& owners,
                                    const detail::state_limits& limits = {}) {
  detail::store_upkeep upkeep{store.layout().removed, limits};
  for (detail::store_upkeep::orders given{owners, {owners.begin()->first}};; given.changed.clear()) {
    given.random = std::random_device{}();
    if (const auto made = upkeep.step(store, given); !made || !made->has_more)
      return made.map([](const auto&) {});
  }
}

template <class Place>
std::size_t count_rows(const Place& place, const std::string& table) {
  return must(place.connect())->run("SELECT region FROM " + table, {}).size();
}

/// Writes updates that build on the partitions' last complete checkpoints.
inline expected<void> write_next(detail::checkpoint_store& store,
                                 std::map<topic_partition, detail::partition_update> updates, timestamp time,
                                 detail::checkpoint_status status) {
  return store.list().and_then([&](const auto& all) {
    for (auto& [source, update] : updates) {
      update.line = static_cast<std::uint64_t>(update.owner);
      if (const auto marks = all.find(source); marks != all.end())
        for (const auto& mark : marks->second)
          if (!mark.is_prepared)
            std::tie(update.base, update.base_state) =
                std::pair{detail::checkpoint_name{mark.owner, mark.number}, mark.state};
    }
    return store.write(updates, time, status);
  });
}

/// Copies the rows that checkpoints change into tables of their own, as of one moment.
inline void back_up(detail::sql::database& db) {
  db.begin(false);
  db.run("UPDATE weir_partitions SET record = record", {}); // The update locks the rows against writers.
  for (const std::string table : {"partitions", "checkpoints", "runs", "chunks"})
    db.run(fmt::format("CREATE TABLE backup_{0} AS SELECT * FROM weir_{0}", table), {});
  db.run("COMMIT", {});
}

inline void restore_backup(detail::sql::database& db) {
  db.begin(false);
  for (const std::string table : {"partitions", "checkpoints", "runs", "chunks"}) {
    db.run("DELETE FROM weir_" + table, {});
    db.run(fmt::format("INSERT INTO weir_{0} SELECT * FROM backup_{0}", table), {});
  }
  db.run("COMMIT", {});
}

using all_stores = boost::mpl::list<store_in<in_sqlite>, store_in<in_postgres>>;

} // namespace weir::test
