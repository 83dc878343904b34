// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "tally.hpp"

#include <string>

namespace weir::bench {

/// Shows how fast one decoding thread can be. Another thread fetches, while this one checks each batch's CRC and copies
/// each key and value into a reused string. It is no client: it knows one broker in plain text, and no groups, commits,
/// transactions or retries. Returns the size of the largest batch, unpacked.
std::size_t run_ceiling(const std::string& broker, const std::string& topic, tally& seen);

inline std::size_t find_largest_batch(const std::string& broker, const std::string& topic, std::int32_t partitions,
                                      std::int64_t records_in_each) {
  tally seen{partitions, records_in_each};
  return run_ceiling(broker, topic, seen);
}

} // namespace weir::bench
