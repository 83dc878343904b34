// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "written_log.hpp"

#include <weir/runtime/fetch/fetcher.hpp>

namespace weir::test {

using detail::kafka::fetch_outcome;

/// What a fetcher has given for one partition since its start.
struct reading {
  std::int64_t from = 0;
  std::vector<std::pair<std::int64_t, input>> records{};
  std::int64_t position = 0;
  fetch_outcome last_outcome = fetch_outcome::records;
  std::string problem{};
  std::int64_t known_end = -1; ///< As of the last outcome.
  std::chrono::steady_clock::time_point last_change{};

  /// Whether the fetcher has reported the end of the log, or has stopped the partition.
  [[nodiscard]] bool is_over() const { return last_outcome != fetch_outcome::records; }
};

/// One fetcher, and its readings. Any trouble, and any block that breaks the order, ends the test case.
class fetcher_run {
public:
  fetcher_run(consumer_options options, fetcher kind);

  void start(const topic_partition& source, std::int64_t from);
  void poll();

  [[nodiscard]] const reading& of(const topic_partition& source) const { return readings_.at(source); }

private:
  void accept(const detail::kafka::fetched& next);
  void require(bool condition, const std::string& otherwise) const;

  std::string name_;
  std::unique_ptr<detail::kafka::fetcher> fetcher_;
  std::map<topic_partition, reading> readings_;
};

/// Both fetchers, with the same options.
struct fetcher_pair {
  fetcher_pair(consumer_options options, isolation its_level);

  void start(const topic_partition& source, std::int64_t from);

  /// Takes what both have, and says whether both readings of the log are over.
  [[nodiscard]] bool poll_until_over(const written_log& log);

  /// Requires that each has given what the log must hold, and both the same. Returns the number of records.
  [[nodiscard]] std::size_t compare(const written_log& log) const;

  isolation level;
  std::string description;
  fetcher_run direct;
  fetcher_run librdkafka;
};

/// Says how the reading's records differ from those that were written, or gives an empty string.
std::string difference_in_records(const reading& got, const std::vector<const written_record*>& written);

} // namespace weir::test
