// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <stop_token>

namespace weir {

/// One call of a pool's handler for one record. A handler may take it, or only its `std::stop_token`, as its last
/// argument.
struct attempt {
  /// 1 for a record's first call, and one more after each of its retries. A restart or a rebalance begins anew.
  std::int64_t number = 1;
  /// Asks the handler to return soon, because its worker stops or its partition is given up. The handler may still
  /// finish the record. If it returns a retry instead, the record goes to the next worker, and has used no attempt.
  std::stop_token stop{};

  /// Lets a handler take only the token.
  operator const std::stop_token&() const { return stop; }
};

} // namespace weir
