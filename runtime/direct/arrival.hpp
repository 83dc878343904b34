// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/connection/transport.hpp>
#include <weir/runtime/direct/records/batch_reader.hpp>
#include <weir/runtime/fetch/fetcher.hpp>

namespace weir::detail::direct {

/// What a response has brought for one partition: batches that are not decoded yet, and then an outcome.
struct arrival {
  topic_partition source;
  response_buffer buffer{}; ///< Holds the batches.
  fetched_batches batches{};
  kafka::fetch_outcome outcome = kafka::fetch_outcome::records; ///< `records` adds nothing to the batches.
  offset next = no_offset;
  std::string problem{};
  offset log_end = no_offset; ///< Set with batches.
};

/// Whether a partition gets nothing more after this outcome, until it is started again.
inline bool stops_partition(kafka::fetch_outcome outcome) {
  using enum kafka::fetch_outcome;
  return outcome != records && outcome != end && outcome != denied && outcome != trouble;
}

/// Whether this outcome says that the log is not the one that was fetched so far.
inline bool shows_changed_log(kafka::fetch_outcome outcome) {
  using enum kafka::fetch_outcome;
  return outcome == out_of_range || outcome == truncated || outcome == replaced;
}

} // namespace weir::detail::direct
