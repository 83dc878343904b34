// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <caf/fwd.hpp>

#include <memory>

namespace weir::detail {

/// Makes an actor system that knows Weir's messages, for a caller that has none. Its idle threads sleep.
std::shared_ptr<caf::actor_system> make_own_system();

} // namespace weir::detail
