// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/run_rows.hpp>

#include <weir/runtime/store/tables.hpp>

#include <spdlog/fmt/fmt.h>

#include <deque>

namespace weir::detail::sql {

namespace {

/// So many chunks are deleted in one transaction.
constexpr std::uint32_t max_dropped_chunks = 64;

std::string run_column(run_id run) {
  std::string bytes;
  append_big_endian(bytes, run.random);
  append_big_endian(bytes, run.depth);
  return bytes;
}

std::string run_place(const std::string& region, const topic_partition& source) {
  return "a run of " + partition_place(region, source);
}

std::string chunk_name(const std::string& region, const chunk_place& place) {
  return fmt::format("chunk {} of run {:016x}.{} of {}", place.number, place.run.random, place.run.depth,
                     partition_place(region, place.source));
}

/// Collects the parameters of a statement for several rows, and owns the bytes that they point to.
class row_keys {
public:
  explicit row_keys(const std::string& region) : region_{&region} {}

  std::vector<parameter>& add(const topic_partition& source) {
    return lists_.emplace_back(std::vector<parameter>{*region_, own(to_string(source))});
  }

  void add(const topic_partition& source, std::string run, const std::vector<parameter>& more = {}) {
    auto& list = add(source);
    list.emplace_back(own(std::move(run)));
    list.insert(list.end(), more.begin(), more.end());
  }

  std::string_view own(std::string bytes) { return owned_.emplace_back(std::move(bytes)); }

  std::vector<std::vector<row>> run(database& db, const std::string& statement) const {
    return lists_.empty() ? std::vector<std::vector<row>>{} : db.run_each(statement, lists_);
  }

private:
  const std::string* region_;
  std::deque<std::string> owned_;
  std::vector<std::vector<parameter>> lists_;
};

std::string of_partition() {
  return " WHERE region = $1 AND source = $2";
}

std::string of_run() {
  return of_partition() + " AND run = $3";
}

} // namespace

chunk_row::chunk_row(const std::string& region, chunk_place where, std::string_view entries)
    : place{std::move(where)}, record{encode_chunk(entries, chunk_name(region, place))} {}

std::map<topic_partition, run_list> run_rows::load(const std::set<topic_partition>& sources) const {
  row_keys keys{region_};
  for (const auto& source : sources)
    keys.add(source);
  const auto found = keys.run(*db_, "SELECT record FROM weir_runs" + of_partition());
  std::map<topic_partition, run_list> runs;
  for (std::size_t index = 0; const auto& source : sources) {
    const auto place = run_place(region_, source);
    auto& list = runs[source];
    for (const auto& next : found.at(index++))
      list.push_back(decode_run(next[0], place));
  }
  return runs;
}

void run_rows::add(const placed_runs& runs) const {
  row_keys keys{region_};
  for (const auto& [source, run] : runs)
    keys.add(source, run_column(run.id), {keys.own(encode(run, run_place(region_, source)))});
  keys.run(*db_, "INSERT INTO weir_runs VALUES ($1, $2, $3, $4)");
}

void run_rows::drop(const placed_runs& runs) const {
  row_keys all{region_};
  row_keys small{region_};
  for (std::uint64_t chunks = 0; const auto& [source, run] : runs) {
    all.add(source, run_column(run.id));
    if (chunks + run.chunks > max_dropped_chunks)
      continue;
    chunks += run.chunks;
    small.add(source, run_column(run.id));
  }
  all.run(*db_, "DELETE FROM weir_runs" + of_run());
  small.run(*db_, "DELETE FROM weir_chunks" + of_run());
}

std::vector<entry_list> run_rows::read(const std::vector<chunk_place>& places) const {
  row_keys keys{region_};
  for (const auto& place : places)
    keys.add(place.source, run_column(place.run), {std::int64_t{place.number}});
  auto found = keys.run(*db_, "SELECT record FROM weir_chunks" + of_run() + " AND number = $4");
  std::vector<entry_list> chunks;
  for (const auto& place : places) {
    const auto rows = std::move(found.at(chunks.size()));
    if (rows.empty() &&
        db_->run("SELECT run FROM weir_runs" + of_run(), {region_, to_string(place.source), run_column(place.run)})
            .empty())
      throw failure{errc::checkpoint_mismatch,
                    "the stored state of " + to_string(place.source) + " has changed while it was being read"};
    if (rows.empty())
      report_damage(chunk_name(region_, place) + " is missing");
    chunks.push_back(decode_chunk(rows[0][0], chunk_name(region_, place)));
  }
  return chunks;
}

void run_rows::add(const std::vector<chunk_row>& chunks) const {
  row_keys keys{region_};
  for (const auto& [place, record] : chunks)
    keys.add(place.source, run_column(place.run), {std::int64_t{place.number}, record});
  keys.run(*db_, "INSERT INTO weir_chunks VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING");
}

bool run_rows::has_all_chunks(const topic_partition& source, const run_info& run) const {
  return db_->run("SELECT run FROM weir_chunks" + of_run(), {region_, to_string(source), run_column(run.id)}).size() ==
         run.chunks;
}

std::set<topic_partition> run_rows::drop_stray_chunks(const std::map<topic_partition, run_list>& runs) const {
  row_keys keys{region_};
  for (const auto& [source, known] : runs)
    keys.add(source);
  const auto found = keys.run(*db_, "SELECT DISTINCT run FROM weir_chunks" + of_partition());
  std::set<topic_partition> unfinished;
  std::size_t dropped = 0;
  for (std::size_t index = 0; const auto& [source, known] : runs) {
    std::set<std::string> stray;
    for (const auto& next : found.at(index++))
      stray.insert(next[0]);
    for (const auto& next : known)
      stray.erase(run_column(next.id));
    for (const auto& run : stray) {
      if (dropped < max_dropped_chunks)
        dropped += db_->run(fmt::format("DELETE FROM weir_chunks{0} AND number IN (SELECT number FROM weir_chunks{0} "
                                        "LIMIT {1}) RETURNING run",
                                        of_run(), max_dropped_chunks),
                            {region_, to_string(source), run})
                       .size();
      if (dropped >= max_dropped_chunks)
        unfinished.insert(source);
    }
  }
  return unfinished;
}

run_list run_rows::require_chain(const topic_partition& source, const run_list& all, state_id state) const {
  auto chain = chain_to(all, state);
  if (!chain)
    report_missing_run(source);
  return std::move(*chain);
}

run_usage run_rows::require_usage(const topic_partition& source, const run_list& all,
                                  const std::vector<state_id>& kept) const {
  auto usage = usage_of(all, kept);
  if (!usage)
    report_missing_run(source);
  return std::move(*usage);
}

void run_rows::report_missing_run(const topic_partition& source) const {
  report_damage(run_place(region_, source) + " is missing");
}

} // namespace weir::detail::sql
