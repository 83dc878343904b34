// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/network/connection.hpp>

namespace weir::detail {

/// Copies bytes both ways between a peer and the local end of a socket pair, until either ends. It also ends when the
/// peer has sent nothing, or taken nothing, for `silence`.
void relay(connection& peer, connection& local, milliseconds silence);

} // namespace weir::detail
