// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weir::test {

/// A record batch on the broker's disk. The tests look there to be sure that a log has the shape that they are about.
struct stored_batch {
  std::int64_t offset = 0; ///< In format 1, that of its last record.
  int format = 0;
  std::size_t codec = 0;
  bool is_control = false;
  std::int64_t count = 0; ///< Only in format 2.
  std::string bytes;
};

/// The files of partition 0, in the order of their offsets.
std::vector<std::string> segments_of(const std::string& topic);

std::vector<stored_batch> batches_in(const std::string& segment);
std::vector<stored_batch> batches_of(const std::string& topic);

} // namespace weir::test
