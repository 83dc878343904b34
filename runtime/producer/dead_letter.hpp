// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/packed_batch.hpp>
#include <weir/protocol/outgoing.hpp>

#include <array>

namespace weir::detail {

/// The headers that a dead letter gains. They follow the record's own headers, in this order.
inline constexpr std::array<std::string_view, 6> letter_headers{"weir.topic",     "weir.partition", "weir.offset",
                                                                "weir.timestamp", "weir.reason",    "weir.attempts"};

/// Stands before those in a letter that must not be sent again, because a part of a region may have counted its record.
inline constexpr std::string_view no_redrive_header = "weir.no_redrive";

/// Adds the dead letter of a record that has come from `source`.
void add_dead_letter(record_set& letters, const std::string& topic, const topic_partition& source, raw_record raw,
                     const record_failure& cause, bool may_redrive = true);

/// The record of `batch` at `cause.at`, as it is, with headers that say where it was and why it failed.
record_set make_dead_letter(const std::string& topic, const packed_batch& batch, const record_failure& cause);

} // namespace weir::detail
