// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>

namespace weir::detail {

class node_service;
struct node_port;

/// Makes what a worker node does for its source, once for each session. `actors/nodes/node_link.hpp` has the types.
using service_factory = std::function<std::unique_ptr<node_service>(node_port)>;

} // namespace weir::detail
