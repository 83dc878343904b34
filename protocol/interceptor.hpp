// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/record.hpp>

#include <functional>
#include <memory>

namespace weir {

/// A record whose key and value are still, or already, bytes.
using raw_message = record<std::string, std::string>;

/// May change a record, and returns whether to keep it. It may block, and several threads may call it at once.
///
/// A producer runs it after the codecs; there an error fails the whole set. A consumer runs it in the receiver, before
/// the codecs, and treats its errors as theirs.
using interceptor = std::function<expected<bool>(raw_message&)>;

/// Interceptors that run in order, until one drops the record or fails.
using interceptor_chain = std::vector<interceptor>;

/// An interceptor for a consumer that passes claim-checked records on as they are, without their values.
struct keep_claims {
  /// Keeps the record unchanged.
  expected<bool> operator()(raw_message& /*message*/) const { return true; }
};

namespace detail {

/// Copies the chain for use by several threads. Gives null for an empty chain.
inline std::shared_ptr<const interceptor_chain> share_interceptors(const interceptor_chain& chain) {
  return chain.empty() ? nullptr : std::make_shared<const interceptor_chain>(chain);
}

inline expected<bool> intercept(const interceptor_chain& chain, raw_message& message) {
  for (const auto& next : chain)
    if (auto kept = next(message); !kept || !*kept)
      return kept;
  return true;
}

} // namespace detail

} // namespace weir
