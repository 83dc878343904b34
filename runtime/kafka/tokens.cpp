// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/tokens.hpp>

#include <memory>
#include <mutex>

namespace weir::detail::kafka {

token_provider share_tokens(token_provider provider) {
  if (!provider)
    return {};
  using clock = std::chrono::system_clock;
  struct cache {
    std::mutex mutex;
    oauth_token token;
    timestamp stale_at;
  };
  return [provider = std::move(provider), shared = std::make_shared<cache>()]() -> expected<oauth_token> {
    const std::scoped_lock lock{shared->mutex};
    const auto now = std::chrono::floor<std::chrono::milliseconds>(clock::now());
    if (now < shared->stale_at)
      return shared->token;
    try {
      // librdkafka asks again after four fifths of a token's life, and must get a new one then.
      return provider().map([&](const oauth_token& token) {
        shared->stale_at = now + (token.expires - now) / 2;
        return shared->token = token;
      });
    } catch (const std::exception& thrown) {
      return fail(errc::login_failed, thrown.what());
    } catch (...) {
      return fail(errc::login_failed, "it threw an exception");
    }
  };
}

} // namespace weir::detail::kafka
