// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/commands.hpp>
#include <weir/protocol/error.hpp>
#include <weir/protocol/state_query.hpp>
#include <weir/protocol/status.hpp>

namespace weir::detail {

/// The answer to any request.
using reply = expected<std::variant<std::monostate, consumer_status, broker_list, state_reply, json_reply>>;

json_reply to_json_reply(const reply& answer);

} // namespace weir::detail
