// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "timed/scenario.hpp"

namespace weir::test::timed {

/// A case of `tests/timed/streams/`, with what Kafka Streams made of it. There, `_` is null, and its lines are:
///
///     case KIND final|updates|inner|left FIRST SECOND GRACE [STAGES]   The stages are m, f and x for flat_map.
///     in TOPIC KEY:TIME:VALUE...                                       The stream, and then what it is joined with.
///     late KEY VALUE@TIME...                                           The records that a window dropped.
///     out KEY START,END[,VALUE]... or VALUE@TIME...                    The results of windows, or those of a join.
struct streams_case {
  /// The file and the line.
  std::string place;
  scenario plan{};
  outcome results{};

  /// Lists where `found` differs, apart from what the two systems define differently.
  [[nodiscard]] std::string differences_from(outcome found) const;
};

/// Reads the cases of all files. The working directory must be the top of the source tree.
std::vector<streams_case> read_streams_cases();

} // namespace weir::test::timed
