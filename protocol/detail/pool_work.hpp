// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/attempt.hpp>
#include <weir/protocol/codec.hpp>
#include <weir/protocol/detail/packed_batch.hpp>

#include <functional>

namespace weir::detail {

/// Begins the next record, or gives null if the worker must leave it.
using attempt_source = std::function<const attempt*()>;

/// Runs a pool's handler on each record, for as long as `begin` allows. Each worker has a copy.
using sub_batch_handler = std::function<record_block(const packed_batch& sub_batch, const attempt_source& begin)>;

/// A pool's handler, apart from its types.
struct pool_work {
  sub_batch_handler handle;
  bool has_output = false;
  std::string signature; ///< What two nodes must agree on.
  codec_hooks hooks{};
};

} // namespace weir::detail
