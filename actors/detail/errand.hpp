// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/batch_wrapper.hpp>
#include <weir/runtime/consumer/desired_state.hpp>
#include <weir/runtime/consumer/poller_report.hpp>
#include <weir/runtime/kafka/transaction.hpp>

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
struct restore_receivers {
  std::vector<attach_receivers> receivers;
  std::size_t missing_receivers = 0; ///< Receivers that have ended, and not been replaced.
};

/// Asks a poller for a `assignment_snapshot`.
struct snapshot_request {};

/// Stops a poller whose successor will commit what it cannot.
struct retire {};

/// Runs on the thread of the actor that gets it.
struct continuation {
  std::function<void()> run;
};

struct produce_result;

/// For a producer, from a sender that keeps to a budget of its own. `then` runs on the producer's thread.
struct produce_records {
  record_set records;
  std::function<void(produce_result)> then;
};

/// Asks a producer for a topic's partitions. `count` is set before the reply, which is empty.
struct count_partitions {
  std::string topic;
  std::shared_ptr<std::int32_t> count;
};

struct run_transaction_step {
  transaction_step step;
  completion then;
};

class registry_state;

struct registry_call {
  std::function<void(registry_state&)> run;
};

/// From a pool to a poller that feeds it.
struct stage_report {
  bool wants_more = false; ///< It has room for more batches, however many it has not answered.
  std::string problem;     ///< Why it does not go on, or an empty string.
  std::map<topic_partition, std::string> retries{};
  consumer_gauges worker_gauges{}; ///< Its workers and nodes, and those of the pools after it.
};

struct errand {
  std::variant<attach_receivers, attach_listener, restore_receivers, snapshot_request, assignment_snapshot,
               desired_state_change, retire, poller_report, continuation, produce_records, count_partitions,
               run_transaction_step, registry_call, stage_report, source_event, source_command, envelope>
      what;
};

template <class What>
errand_message make_errand(What what) {
  return {std::make_shared<errand>(errand{std::move(what)})};
}

/// Null for an errand of another kind, and for one from another node, which arrives empty.
template <class What>
What* errand_as(const errand_message& message) {
  return message.content ? std::get_if<What>(&message.content->what) : nullptr;
}

/// Makes a function that any thread may call, and that has `self` call `then`. It does not keep `self` alive.
template <class Result>
std::function<void(Result)> actor_callback(caf::event_based_actor* self, std::function<void(Result)> then) {
  return [address = self->address(), then = std::move(then)](Result result) {
    if (const auto owner = caf::actor_cast<caf::actor>(address))
      seam::send_anonymously(
          owner, make_errand(continuation{[then, kept = std::decay_t<Result>{std::forward<Result>(result)}]() mutable {
            then(std::move(kept));
          }}));
  };
}

} // namespace weir::detail
