// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/actor_ref.hpp>

#include <functional>

namespace weir::detail {

/// A function that the receiving actor runs on its own thread.
struct continuation {
  std::function<void()> run;
};

/// Makes a callback that any thread may call, and that has `self` call `then`. It does not keep `self` alive.
template <class Result>
std::function<void(Result)> actor_callback(self_ref<continuation> self, std::function<void(Result)> then) {
  return [owner = self.weak_ref(), then = std::move(then)](Result result) {
    owner.send(continuation{
        [then, kept = std::decay_t<Result>{std::forward<Result>(result)}]() mutable { then(std::move(kept)); }});
  };
}

} // namespace weir::detail
