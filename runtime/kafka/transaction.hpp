// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/base/time.hpp>
#include <weir/runtime/kafka/types.hpp>

#include <functional>

namespace weir::detail {

enum class transaction_action : std::uint8_t {
  open,   ///< Ends what an earlier producer of the same id left open, and begins a transaction.
  offer,  ///< Adds the offsets to the transaction.
  commit, ///< Also begins the next one.
};

/// One step of a transaction. After a step has failed, its producer cannot be used again.
struct transaction_step {
  transaction_action action = transaction_action::open;
  milliseconds timeout{};
  commit_map offsets{};
};

/// Whether a producer's failure says that Kafka is away, or that a transaction took too long, so that it may pass.
inline bool is_passing(errc code) {
  return code == errc::timed_out || code == errc::unreachable || code == errc::too_few_replicas ||
         code == errc::try_later || code == errc::fenced;
}

} // namespace weir::detail
