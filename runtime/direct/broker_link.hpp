// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/fetch_context.hpp>

namespace weir::detail::direct {

/// A connection that is made when it is needed, and made again after a backoff.
class broker_link {
public:
  explicit broker_link(fetch_context& context) : context_{&context} {}

  /// Connects, unless there is a connection or the backoff lasts. Returns when to call again.
  instant connect(const host_port& address);
  void send(request next, milliseconds wait = {});

  /// Closes a connection that is sound, or no longer wanted.
  void close();

  /// Closes a connection that has failed, backs off, and tells the user.
  void fail(const error& reason);

  void note_ready(const api_versions& offered);
  void note_response();

  [[nodiscard]] bool is(connection_id other) const { return phase_ != phase::closed && id_ == other; }
  [[nodiscard]] bool is_open() const { return phase_ >= phase::idle; }
  [[nodiscard]] bool is_idle() const { return phase_ == phase::idle; }
  [[nodiscard]] connection_id id() const { return id_; }
  [[nodiscard]] const api_versions& versions() const { return versions_; }

  /// Since when the connection or a response has been due; `never` if neither is awaited.
  [[nodiscard]] instant awaited_since() const { return awaited_since_; }

private:
  enum class phase : std::uint8_t { closed, connecting, idle, asking };

  fetch_context* context_;
  phase phase_ = phase::closed;
  connection_id id_{};
  api_versions versions_;
  instant awaited_since_ = never;
  instant retry_at_;
  milliseconds backoff_{};
  bool has_worked_ = false; ///< This connection has had a response.
  std::string logged_;
};

} // namespace weir::detail::direct
