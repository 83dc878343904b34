// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/library_version.hpp>
#include <weir/protocol/error.hpp>

namespace weir::detail::kafka {

/// A connection that failed.
struct connection_fault {
  std::string text;        ///< What librdkafka says, or the direct fetcher in librdkafka's words.
  int x509_error = 0;      ///< Why the broker's certificate was refused, if it was.
  std::string mechanism;   ///< The SASL mechanism, if the client logs in.
  library_version version; ///< That of librdkafka, or all zero for a connection of the direct fetcher.
};

/// Says what is really wrong, as `errc::tls_failed`, `errc::login_failed` or `errc::unreachable`.
error explain(const connection_fault& fault);

} // namespace weir::detail::kafka
