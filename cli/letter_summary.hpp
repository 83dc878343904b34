// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "listing.hpp"

#include <weir/protocol/interceptor.hpp>

#include <set>

namespace weir::cli {

/// Counts dead letters by the topic that they are from, and by their reason.
///
/// Reasons often name an id or an amount. So where more than a few differ only in their numbers, they share a row, with
/// `#` for each number.
class letter_summary {
public:
  void add(const raw_message& letter, bool is_waiting);

  /// The rows, those with the most letters first.
  [[nodiscard]] listing to_listing(bool shows_waiting) const;

  /// The topics that the letters are from.
  [[nodiscard]] std::set<std::string> sources() const;

private:
  struct tally {
    std::int64_t letters = 0;
    std::int64_t waiting = 0;
    std::optional<timestamp> oldest{};
    std::optional<timestamp> newest{};
    std::string example{}; ///< The address of one of the letters.

    void add(const raw_message& letter, bool is_waiting);
  };

  /// The letters of one source whose reasons differ only in their numbers.
  struct similar_reasons {
    tally all;
    std::map<std::string, tally> each; ///< Complete only while it has at most `max_variants` entries.
  };

  static constexpr std::size_t max_variants = 5;
  static constexpr std::size_t max_kinds = 10'000;

  /// By source, shape of the reason, and whether they may be sent back.
  std::map<std::tuple<std::string, std::string, bool>, similar_reasons> kinds_;
  tally beyond_limit_;
  tally foreign_;
};

} // namespace weir::cli
