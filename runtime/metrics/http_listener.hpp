// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <functional>
#include <memory>

namespace weir::detail {

struct http_reply {
  unsigned status = 200;
  std::string text;
};

/// Answers GET and HEAD requests, on a thread of its own.
class http_listener {
public:
  /// Makes the reply for a path, which comes without its query.
  using handler = std::function<http_reply(std::string_view path)>;

  /// The address is `HOST:PORT`, or `PORT` for 127.0.0.1.
  static expected<std::shared_ptr<http_listener>> open(const std::string& address, handler answer);

  virtual ~http_listener() = default;

  [[nodiscard]] virtual std::uint16_t port() const = 0;
};

} // namespace weir::detail
