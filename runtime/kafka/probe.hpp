// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/member.hpp>

namespace weir::detail::kafka {

/// Logs in with a client that joins no group and creates no topic, and returns what `ask` does with its `cluster`. It
/// blocks.
template <class Ask>
auto probe(settings options, Ask ask) {
  options.properties.erase("allow.auto.create.topics"); // A consumer's default is false; mocks warn if that is set.
  return member::make(options, 0, std::make_shared<waker>()).and_then([&](std::unique_ptr<member> client) {
    return client->cluster().reach(options.reads).and_then([&](const broker_list& live) {
      return ask(client->cluster(), live);
    });
  });
}

inline expected<broker_list> list_live_brokers(const settings& options) {
  return probe(options, [](const cluster&, const broker_list& live) { return expected<broker_list>{live}; });
}

/// `probe` for a consumer that runs, which must not take another cluster's answers for its own.
template <class Ask>
auto probe_again(const settings& options, Ask ask) {
  return probe(options, [&](const cluster& reached, const broker_list& live) -> decltype(ask(reached)) {
    if (live.cluster_id != options.memo->last().cluster_id)
      return fail(errc::client_failed,
                  "another cluster answers at the brokers' addresses now; use updateBrokers to move there");
    return ask(reached);
  });
}

} // namespace weir::detail::kafka
