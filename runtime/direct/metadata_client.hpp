// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/broker_link.hpp>
#include <weir/runtime/direct/messages/metadata.hpp>

namespace weir::detail::direct {

/// Asks some broker of the cluster for metadata, on a connection where no fetch waits. When a broker fails, it tries
/// the next: first those that the cluster has named, and then the bootstrap brokers.
class metadata_client {
public:
  explicit metadata_client(fetch_context& context);

  /// Works towards a connection that takes a request. Returns the present time once `ask` may be called, and otherwise
  /// when to call again.
  instant prepare();

  /// Fails with `errc::unsupported` if the broker is too old.
  expected<void> ask(const std::vector<std::string>& topics);

  void note_ready(const api_versions& offered);

  /// Gives up on a broker that is silent. Returns when to call again.
  instant watch();

  /// Gives the response if it can be used.
  std::optional<metadata_response> read(std::string_view body);

  /// Goes on to the next broker, because this one has failed, or is behind the others.
  void fail(const error& reason);
  void ask_another();

  /// The answers do not help some partition. A broker that is cut off from the controller gives the same old ones for
  /// ever, so this too goes on to the next broker, but not so often that connections become a burden.
  void doubt();

  [[nodiscard]] broker_link& link() { return link_; }
  [[nodiscard]] const broker_link& link() const { return link_; }

  /// The topics of the last request.
  [[nodiscard]] const std::vector<std::string>& asked() const { return asked_; }

private:
  [[nodiscard]] expected<void> check(const metadata_response& answer) const;

  fetch_context* context_;
  broker_link link_;
  std::vector<host_port> candidates_;
  std::size_t turn_;
  host_port address_;
  std::int16_t version_ = 0;
  std::vector<std::string> asked_;
  instant not_before_;
  instant trusted_until_;
  milliseconds patience_;
  milliseconds last_setup_{}; ///< What the last connection took to be ready.
};

} // namespace weir::detail::direct
