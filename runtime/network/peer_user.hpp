// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/network/tcp.hpp>

#include <sys/types.h>

namespace weir::detail {

/// The user who owns the other end of a TCP connection, as the kernel knows it. There is none if that end is on another
/// machine or in another network namespace, is not accepted yet, or is closed.
std::optional<uid_t> peer_user(const socket_handle& socket);

} // namespace weir::detail
