// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/handler_guard.hpp>

#include <utility>

namespace weir::detail {

// A call counts itself before it reads `is_closed_`, and `close` sets that before it reads the count. So at least one
// of them sees the other.
handler_guard::call::call(handler_guard& guard) : guard_{&guard}, outer_{std::exchange(innermost_, this)} {
  ++guard.calls_;
  is_admitted_ = !guard.is_closed_;
}

handler_guard::call::~call() {
  innermost_ = outer_;
  --guard_->calls_;
  if (guard_->is_closed_)
    guard_->calls_.notify_all();
}

void handler_guard::close() {
  is_closed_ = true;
  const auto own = own_calls();
  for (auto open = calls_.load(); open > own; open = calls_.load())
    calls_.wait(open);
}

int handler_guard::own_calls() const {
  int count = 0;
  for (const auto* next = innermost_; next != nullptr; next = next->outer_)
    count += next->guard_ == this ? 1 : 0;
  return count;
}

void guard_interceptors(interceptor_chain& chain, const shared_guard& guard) {
  for (auto& next : chain)
    if (next.target<keep_claims>() == nullptr) // Weir recognises that one by its type.
      guard_function(next, guard);
}

} // namespace weir::detail
