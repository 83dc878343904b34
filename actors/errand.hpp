// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/consumer_base.hpp>

#include <variant>

namespace weir::detail {

struct attach_receivers {
  std::vector<caf::actor> receivers;
  batch_wrapper wrap;
};

struct attach_listener {
  caf::actor listener;
};

/// From a poller to the control actor, whenever it finishes or stops being finished, and when it ends.
struct poller_report {
  std::size_t index = 0;
  bool is_finished = false;
  consumer_status status;
};

/// From the control actor to itself: the pollers have been finished since the report of this number.
struct grace_over {
  std::uint64_t report = 0;
};

struct errand {
  std::variant<attach_receivers, attach_listener, poller_report, grace_over> what;
};

template <class What>
errand_message make_errand(What what) {
  return {std::make_shared<errand>(errand{std::move(what)})};
}

} // namespace weir::detail
