// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/token_source.hpp>
#include <weir/runtime/base/logger.hpp>

#include <condition_variable>
#include <mutex>

namespace weir::detail::kafka {

/// Keeps a source's token for half of its life. librdkafka asks again after four fifths, and must get a new one then.
///
/// A source of Weir's own is also tried again after a passing fault, and while it is slow or down, its last token
/// stands in.
class token_cache {
public:
  using clock = std::function<timestamp()>;

  token_cache(token_source source, bool is_builtin, logger log, clock now)
      : source_{std::move(source)}, is_builtin_{is_builtin}, log_{std::move(log)}, now_{std::move(now)} {}

  [[nodiscard]] bool is_builtin() const { return is_builtin_; }

  /// Any thread may call it, and one at a time gets to ask the source. It throws nothing.
  expected<oauth_token> get(const std::stop_token& stop);

private:
  [[nodiscard]] bool can_stand_in() const;
  [[nodiscard]] expected<oauth_token> ask(const std::stop_token& stop) const;
  [[nodiscard]] expected<oauth_token> ask_repeatedly(const std::stop_token& stop);

  token_source source_;
  bool is_builtin_;
  logger log_;
  clock now_;
  std::mutex mutex_;
  std::condition_variable_any answered_;
  bool is_asking_ = false;
  oauth_token token_;
  timestamp stale_at_;
};

} // namespace weir::detail::kafka
