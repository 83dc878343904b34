// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/fetch/fetcher.hpp>

namespace weir::detail::direct {

/// What the headers of one partition's fetched bytes show.
struct batch_scan {
  /// What lies behind the usable batches, where that is more than the start of a batch that did not fit.
  struct fault {
    kafka::fetch_outcome outcome; ///< `unreadable`, `out_of_order` or `unsupported`.
    offset at;
    std::string problem;
  };

  std::string_view batches;                              ///< Whole batches in format 2, with rising offsets.
  offset next;                                           ///< Where to fetch next. It never lies before the position.
  std::vector<std::pair<std::int32_t, offset>> epochs{}; ///< Each leader epoch, with the start of its first batch.
  std::optional<fault> stop{};
};

/// Walks the headers of the bytes that a fetch at `position` gave, which is enough to send the next fetch. It checks no
/// checksum, so the result holds only as far as a `batch_reader` then gets. With `follows_batch`, a batch of this log
/// is known to end just before `position`, so none may reach across it.
batch_scan scan_batches(std::string_view bytes, offset position, bool follows_batch = false);

} // namespace weir::detail::direct
