// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/interceptor.hpp>
#include <weir/protocol/outgoing.hpp>

namespace weir {

/// The timestamp of a record that goes back to its topic.
enum class restored_time : std::uint8_t {
  original, ///< The record's first timestamp.
  now, ///< The time of sending, for a topic that would not keep an old record. The header `weir.original.timestamp` has
       ///< the first time.
};

/// Turns a dead letter back into the original record, addressed to its topic and partition. Fails for a record that is
/// no dead letter, and with `errc::unsupported` for that of a late record, which its region may have counted.
expected<outgoing<std::string, std::string>> restore_dead_letter(const raw_message& letter,
                                                                 restored_time time = restored_time::original);

} // namespace weir
