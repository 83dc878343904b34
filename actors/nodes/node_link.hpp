// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/worker_node.hpp>
#include <weir/runtime/network/lease.hpp>

namespace weir::detail {

/// A service's way to the source, for one session.
struct node_port {
  caf::event_based_actor* self;                                            ///< It runs continuations.
  std::function<void(std::uint64_t channel, std::string_view bytes)> send; ///< Any thread may call it.
  std::shared_ptr<const detail::lease> lease;
  std::shared_ptr<const interceptor_chain> interceptors;
};

/// What a node does for its source. It lasts for one session.
class node_service {
public:
  virtual ~node_service() = default;

  /// A failure ends the session.
  virtual expected<void> take(std::uint64_t channel, std::string_view bytes) = 0;
};

} // namespace weir::detail
