// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/batch.hpp>
#include <weir/protocol/type_ids.hpp>

#include <functional>

namespace weir::detail {

/// Makes the message that a receiver gets for a batch.
using batch_wrapper = std::function<caf::message(const packed_batch&)>;

/// For Weir's own receivers.
inline caf::message as_packed(const packed_batch& packed) {
  return caf::make_message(packed);
}

template <class Key, class Value>
batch_wrapper as_typed(std::shared_ptr<const codecs<Key, Value>> overrides = nullptr) {
  return [overrides = std::move(overrides)](const packed_batch& packed) {
    return caf::make_message(batch<Key, Value>{packed, overrides});
  };
}

} // namespace weir::detail
