// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/actor_ref.hpp>

#include <caf/scoped_actor.hpp>

namespace weir::detail {

/// Sends a request to the actor of an `actor_ref`, and waits for the reply. Any error that is not Weir's own says that
/// the actor is gone or late, and becomes `ended`.
template <class Reply, class Ref, class Request, class Timeout = std::remove_const_t<decltype(caf::infinite)>>
expected<Reply> ask_and_wait(const Ref& target, Request request, const char* ended, Timeout timeout = caf::infinite) {
  expected<Reply> outcome;
  caf::scoped_actor self{target.actor().home_system()};
  const auto on_error = [&](const caf::error& reason) {
    outcome = fail(seam::has_category<errc>(reason) ? from_caf(self->system(), reason) : error{errc::stopped, ended});
  };
  auto sent = target.request(self, timeout, std::move(request));
  if constexpr (std::is_void_v<Reply>)
    std::move(sent).receive([] {}, on_error);
  else
    std::move(sent).receive([&](const Reply& answer) { outcome = answer; }, on_error);
  return outcome;
}

} // namespace weir::detail
