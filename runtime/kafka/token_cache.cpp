// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/token_cache.hpp>

namespace weir::detail::kafka {

expected<oauth_token> token_cache::get(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  if (!answered_.wait(lock, stop, [this] { return !is_asking_ || can_stand_in(); }))
    return fail(errc::stopped, "the client is closing");
  const auto asked = now_();
  if (is_asking_ || asked < stale_at_)
    return token_;
  is_asking_ = true;
  lock.unlock();
  auto next = is_builtin_ ? ask_repeatedly(stop) : ask(stop);
  lock.lock();
  is_asking_ = false;
  answered_.notify_all();
  if (next) {
    stale_at_ = asked + (next->expires - asked) / 2;
    token_ = *next;
  } else if (can_stand_in() && !stop.stop_requested()) {
    log_.warn("cannot renew the login's token, so the last one is used while it lasts: " + next.error().message);
    stale_at_ = now_() + std::chrono::seconds{5};
    return token_;
  }
  return next;
}

/// The token must outlast a login.
bool token_cache::can_stand_in() const {
  return is_builtin_ && now_() + std::chrono::seconds{10} < token_.expires;
}

expected<oauth_token> token_cache::ask(const std::stop_token& stop) const try {
  return source_(stop);
} catch (const std::exception& thrown) {
  return fail(errc::login_failed, thrown.what());
} catch (...) {
  return fail(errc::login_failed, "it threw an exception");
}

/// A failure ends a start, and librdkafka waits 10 s after one, so a passing fault gets three more tries.
expected<oauth_token> token_cache::ask_repeatedly(const std::stop_token& stop) {
  for (std::chrono::milliseconds wait{100};; wait *= 2) {
    auto next = ask(stop);
    if (next || next.error().code != errc::unreachable || wait.count() > 400 || stop.stop_requested())
      return next;
    std::unique_lock lock{mutex_};
    answered_.wait_for(lock, stop, wait, [] { return false; });
  }
}

} // namespace weir::detail::kafka
