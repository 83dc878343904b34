// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "fetcher_pair.hpp"
#include "segments.hpp"
#include "support/wait.hpp"
#include "writer.hpp"

#include <random>
#include <set>

namespace weir::test {

/// Writes logs, and compares what both fetchers read of them. The program's arguments after `--` are the writer's
/// command. Without any, librdkafka writes.
class conformance_fixture {
public:
  static constexpr std::int64_t base_timestamp = 1'700'000'000'000;

  conformance_fixture();

  written_log make_log(const std::string& name, property_map config = {});

  /// Returns the new producer's name.
  std::string open_producer(const std::string& codec, bool is_transactional = false);

  /// A transactional producer begins a transaction if it has none.
  void write(written_log& log, const std::string& producer, const std::vector<input>& records);
  void end_transaction(written_log& log, const std::string& producer, bool commit);

  /// Waits until Kafka gives the same ends for the log, at both isolation levels.
  void await_ends(const written_log& log) const;

  /// Random bytes in which each codec finds something to save.
  std::string make_bytes(std::size_t size);

  /// Records with timestamps in no order, and every mix of null, empty and other keys, values and headers.
  std::vector<input> make_records(std::size_t count);

  [[nodiscard]] consumer_options options_for(const std::vector<written_log>& logs) const;

  /// Reads the logs from each of these offsets, at both isolation levels, in fetches of the default size and in
  /// fetches that are smaller than most batches.
  void compare_from(const std::vector<written_log>& logs, const offsets& starts) const;

  broker kafka;

private:
  std::unique_ptr<writer> writer_;
  std::set<std::string> transactional_;
  std::set<std::string> in_transaction_;
  std::map<isolation, detail::kafka::client_ptr> observers_;
  std::minstd_rand dice_{1};
};

/// Whether the broker holds a batch of several records in this codec. Clients leave it out if it saves nothing.
bool has_batch_in(const written_log& log, std::size_t codec);

} // namespace weir::test
