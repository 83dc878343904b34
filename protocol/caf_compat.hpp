// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/caf_seam.hpp>

/// \file
/// What an application would have to spell differently for CAF 0.17 and for CAF 1.x.

namespace weir {

/// One entry of a `caf::typed_actor`'s interface: the actor takes a `Request`, and answers with a `Reply`, which may be
/// `void`.
///
/// \code
/// using receiver = caf::typed_actor<weir::handles<void, weir::batch<std::string, std::string>>,
///                                   weir::handles<weir::start_offsets, weir::assignment_event>>;
/// \endcode
template <class Reply, class Request>
using handles = detail::seam::signature<Reply, Request>;

/// Selects CAF's work-sharing scheduler, whose threads sleep when they are idle. The default scheduler polls. Call it
/// before the actor system is made.
inline void use_work_sharing(caf::actor_system_config& config) {
  detail::seam::select_work_sharing(config);
}

/// Makes a block of the application's type ids, such as `caf::id_block::shop`, known to CAF. Call it before the actor
/// system is made.
template <class Block>
void register_block(caf::actor_system_config& config) {
  detail::seam::add_type_ids<Block>(config);
}

} // namespace weir
