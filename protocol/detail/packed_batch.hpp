// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/ack_state.hpp>
#include <weir/protocol/detail/batch_progress.hpp>
#include <weir/protocol/detail/record_block.hpp>

#include <memory>

namespace weir::detail {

/// A batch before decoding. Copies share the records. Only a default-constructed one lacks records or an `ack_state`.
struct packed_batch {
  topic_partition source;
  weir::epoch epoch{};
  std::uint64_t sequence = 0; ///< Counts the batches of this partition and epoch from 0, without gaps.
  std::shared_ptr<const record_block> records;
  std::shared_ptr<detail::ack_state> ack_state;
  bool is_derived = false; ///< A stage has made the records. They have their sources' offsets, and pass no interceptor.
  std::shared_ptr<batch_progress> progress{}; ///< Null unless the sender has a deadline for it.
  message_guard guard{};
  bool shares_offsets = false; ///< Other batches may have records that are derived from the same source records.
};

/// The most workers that a pool or a stage may have on one node.
inline constexpr std::uint32_t max_workers = 1000;

inline constexpr std::size_t max_wire_bytes = std::size_t{256} << 20U;

/// Gives the form that crosses between nodes. It starts with its version.
std::string to_wire(const packed_batch& batch);

/// Gives the part of the wire form that stands before the records.
std::string wire_head(const packed_batch& batch);

/// Reads the wire form. Refuses damaged bytes, too many, and unknown versions. The result has a new `ack_state`.
expected<packed_batch> from_wire(std::string_view bytes);

/// Runs the interceptors, and keeps what they made. The result counts as derived, so it passes none again. If it
/// `will_be_decoded`, records whose values are still in claim-check files are rejected.
packed_batch after_interceptors(packed_batch batch, bool will_be_decoded = false);

/// Whether a record with an empty value stands for a claim-check file that no interceptor was given for.
bool is_unresolved_claim(const std::vector<header>& headers, const ack_state::policy& rules);

} // namespace weir::detail
