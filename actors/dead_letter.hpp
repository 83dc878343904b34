// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/interceptor.hpp>
#include <weir/protocol/outgoing.hpp>

namespace weir {

/// The timestamp of a record that goes back to its topic.
enum class restored_time : std::uint8_t {
  original,
  now, ///< For a topic that would not keep an old record. The header `weir.original.timestamp` has the first time.
};

/// Makes of a dead letter the record that it was, for its topic and partition. It fails for any other record.
expected<outgoing<std::string, std::string>> restore_dead_letter(const raw_message& letter,
                                                                 restored_time time = restored_time::original);

} // namespace weir
