// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/type_ids.hpp>

namespace weir::detail {

/// The reply to the request that an actor is handling, sent later. If the actor ends first, the reply is an error:
/// CAF 0.17 would leave the asker waiting.
class owed_reply {
public:
  explicit owed_reply(caf::event_based_actor* self) : promise_{self->make_response_promise()} {}
  owed_reply(const owed_reply&) = delete;
  owed_reply& operator=(const owed_reply&) = delete;
  ~owed_reply() { send(fail(errc::stopped, "the consumer has ended")); }

  void send(const expected<void>& outcome) {
    if (outcome)
      deliver(caf::unit);
    else
      deliver(to_caf(outcome.error()));
  }

  void send(const consumer_status& status) { deliver(status); }

private:
  void deliver(const auto& reply) {
    if (!std::exchange(is_sent_, true))
      promise_.deliver(reply);
  }

  caf::response_promise promise_;
  bool is_sent_ = false;
};

} // namespace weir::detail
