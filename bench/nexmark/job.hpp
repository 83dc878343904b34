// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <iostream>
#include <tuple>

namespace weir::bench::nexmark {

/// One run of a query. An *engine* is a process that reads jobs from its standard input, one on a line. For each, it
/// prints `first` when it decodes its first event, runs until it reads `stop`, and prints `closed STATE_BYTES` when it
/// has stopped. That number is the most state that it has seen, or 0 if it cannot tell. An engine that fails ends.
struct job {
  std::string query{};
  std::string brokers{};
  std::string persons = "-"; ///< The input topics, of which a query has only those that it reads.
  std::string auctions = "-";
  std::string bids = "-";
  std::string output{};
  std::string group{}; ///< The name of each topic that the engine creates must contain this.
  bool is_on_disk = false;
  int threads = 1;
  std::int64_t period_ms = 1000; ///< Of checkpoints or commits.
  std::string folder{};          ///< An empty one, for checkpoints and state. It is last, since it may have blanks.

  static auto words(auto& x) {
    return std::tie(x.query, x.brokers, x.persons, x.auctions, x.bids, x.output, x.group, x.is_on_disk, x.threads,
                    x.period_ms);
  }

  friend std::ostream& operator<<(std::ostream& out, const job& x) {
    std::apply([&](const auto&... word) { ((out << std::boolalpha << word << ' '), ...); }, words(x));
    return out << x.folder;
  }

  friend std::istream& operator>>(std::istream& in, job& x) {
    std::apply([&](auto&... word) { ((in >> std::boolalpha >> word), ...); }, words(x));
    return std::getline(in >> std::ws, x.folder);
  }
};

/// Makes this process Weir's engine.
void serve_jobs();

} // namespace weir::bench::nexmark
