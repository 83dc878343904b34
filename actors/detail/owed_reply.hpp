// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/type_ids.hpp>

namespace weir::detail {

/// The reply to the request that an actor is handling, sent later. If the actor ends first, the reply is an error, or
/// `final_reply`: CAF 0.17 would leave the sender waiting.
class owed_reply {
public:
  explicit owed_reply(caf::event_based_actor* self, std::optional<json_reply> final_reply = std::nullopt)
      : promise_{self->make_response_promise()}, final_reply_{std::move(final_reply)} {}
  owed_reply(const owed_reply&) = delete;
  owed_reply& operator=(const owed_reply&) = delete;

  ~owed_reply() {
    if (final_reply_)
      deliver(*final_reply_);
    send(fail(errc::stopped, "the consumer, producer or pool has ended"));
  }

  void send(const expected<void>& outcome) {
    if (outcome)
      deliver(std::monostate{});
    else
      deliver(to_caf(outcome.error()));
  }

  template <class Value>
  void send(const expected<Value>& outcome) {
    if (outcome)
      deliver(*outcome);
    else
      deliver(to_caf(outcome.error()));
  }

  void deliver(std::monostate /*nothing*/) {
    if (!std::exchange(is_sent_, true))
      seam::deliver_empty(promise_);
  }

  void deliver(const auto& value) {
    if (!std::exchange(is_sent_, true))
      promise_.deliver(value);
  }

private:
  caf::response_promise promise_;
  std::optional<json_reply> final_reply_;
  bool is_sent_ = false;
};

} // namespace weir::detail
