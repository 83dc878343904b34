// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/producer_settings.hpp>
#include <weir/runtime/producer/produce_request.hpp>

namespace weir::detail {

/// Whether a set must pass `complete_frames` before it is prepared.
bool needs_framing(const record_set& records, const producer_settings& options);

/// Replaces each local frame by that of the registry. It never blocks, and fails with `errc::try_later` while an id is
/// not known; that error's message is empty during an ordinary short wait.
tl::expected<record_set, produce_result> complete_frames(const record_set& records, const producer_settings& options);

} // namespace weir::detail
