// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/status.hpp>

namespace weir::detail {

/// How a consumer ended.
struct exit_status {
  expected<void> outcome;
  consumer_status status;
};

} // namespace weir::detail
