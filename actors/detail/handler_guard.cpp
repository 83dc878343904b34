// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/handler_guard.hpp>

#include <algorithm>

namespace weir::detail {

handler_guard::call::call(handler_guard& guard) {
  const std::scoped_lock lock{guard.mutex_};
  if (guard.is_closed_)
    return;
  guard.callers_.push_back(std::this_thread::get_id());
  guard_ = &guard;
}

handler_guard::call::~call() {
  if (!guard_)
    return;
  const std::scoped_lock lock{guard_->mutex_};
  guard_->callers_.erase(std::ranges::find(guard_->callers_, std::this_thread::get_id()));
  guard_->returned_.notify_all();
}

void handler_guard::close() {
  std::unique_lock lock{mutex_};
  is_closed_ = true;
  returned_.wait(lock,
                 [this] { return std::ranges::count(callers_, std::this_thread::get_id()) == std::ssize(callers_); });
}

bool handler_guard::is_inside_call() const {
  const std::scoped_lock lock{mutex_};
  return std::ranges::count(callers_, std::this_thread::get_id()) > 0;
}

token_provider guard_tokens(token_provider provider, shared_guard guard) {
  if (!provider)
    return {};
  return [provider = std::move(provider), guard = std::move(guard)]() -> expected<oauth_token> {
    const handler_guard::call running{*guard};
    return running.is_admitted() ? provider() : fail(errc::stopped, "the owner of the token provider is destroyed");
  };
}

} // namespace weir::detail
