// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/consumer_base.hpp>
#include <weir/runtime/consumer/steering.hpp>

#include <variant>

namespace weir::detail {

struct attach_receivers {
  std::vector<caf::actor> receivers;
  batch_wrapper wrap;
};

struct attach_listener {
  caf::actor listener;
};

/// The receivers for a poller that starts anew. They come at once, so that a broadcast leaves none out.
struct inheritance {
  std::vector<attach_receivers> receivers;
  std::size_t vacancies = 0; ///< Receivers that have ended, and not been replaced.
};

/// Asks a poller for a `claim`.
struct claim_request {};

/// Stops a poller whose successor will commit what it cannot.
struct retire {};

/// From a poller to the control actor, whenever it finishes or stops being finished, and when it ends.
struct poller_report {
  std::size_t index = 0;
  bool is_finished = false;
  bool is_last = false;
  consumer_status status;
};

struct errand {
  std::variant<attach_receivers, attach_listener, inheritance, claim_request, claim, course_change, retire,
               poller_report>
      what;
};

template <class What>
errand_message make_errand(What what) {
  return {std::make_shared<errand>(errand{std::move(what)})};
}

/// Null for an errand of another kind, and for one from another node, which arrives empty.
template <class What>
const What* errand_as(const errand_message& message) {
  return message.content ? std::get_if<What>(&message.content->what) : nullptr;
}

} // namespace weir::detail
