// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "events.hpp"

#include <functional>

namespace weir::bench::nexmark {

/// Nexmark's events, of which each follows from its number and these settings alone. Of 50 in a row, the first is a
/// person, the next 3 are auctions, and 46 are bids, of about 200, 500 and 100 bytes.
struct generator {
  std::int64_t events = 0;
  std::int64_t rate = 10'000;   ///< Events in a second of event time.
  std::int64_t disorder_ms = 0; ///< Each event's time is set back by up to this much.

  void persons(const std::function<void(const person&)>& take) const;
  void auctions(const std::function<void(const auction&)>& take) const;
  void bids(const std::function<void(const bid&)>& take) const;

  /// A time that closes the windows of all events.
  [[nodiscard]] std::int64_t closing_time() const;
};

} // namespace weir::bench::nexmark
