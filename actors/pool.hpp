// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/linked_stage.hpp>
#include <weir/actors/worker_node.hpp>
#include <weir/config/pool_options.hpp>
#include <weir/protocol/detail/pool_work.hpp>
#include <weir/protocol/output.hpp>

namespace weir {

namespace detail {

/// Which of its optional arguments a handler takes. Each concept stops at the first form that fits, so a generic
/// handler is never instantiated with arguments that it was not written for.
template <class Handler, class Record, class Output>
concept takes_output = std::is_invocable_v<Handler&, const Record&, Output&> ||
                       std::is_invocable_v<Handler&, const Record&, Output&, const attempt&>;

template <class Handler, class Record, class Output>
concept takes_attempt =
    !std::is_invocable_v<Handler&, const Record&, Output&> && !std::is_invocable_v<Handler&, const Record&> &&
    (takes_output<Handler, Record, Output> || std::is_invocable_v<Handler&, const Record&, const attempt&>);

template <class Handler, class Record, class Output>
concept pool_result_is_ignored =
    stage_result_is_ignored<Handler, Output, const Record> ||
    (takes_attempt<Handler, Record, Output> && (result_is_ignored<Handler, const Record, Output, const attempt> ||
                                                result_is_ignored<Handler, const Record, const attempt>));

/// See `result_check`.
template <class Handler, class Key, class Value, class OutKey, class OutValue>
using pool_result_check = result_check<pool_result_is_ignored<Handler, record<Key, Value>, output<OutKey, OutValue>>>;

template <class Handler, class Record, class Output>
bool judge_attempt(ack_state& target, Handler& handler, const Record& next, Output& out, const attempt& current) {
  if constexpr (!takes_attempt<Handler, Record, Output>)
    return judge_with_output(target, next.offset, handler, out, next);
  else if constexpr (takes_output<Handler, Record, Output>)
    return judge_record(target, next.offset, handler, next, out, current);
  else
    return judge_record(target, next.offset, handler, next, current);
}

template <class Key, class Value, class OutKey, class OutValue, class Handler>
pool_work make_pool_work(Handler handler) {
  static_assert(has_codec<Key> && has_codec<Value>, "specialise weir::codec for the type of the key or value");
  constexpr bool has_output = takes_output<Handler, record<Key, Value>, output<OutKey, OutValue>>;
  sub_batch_handler handle;
  if constexpr (has_output || takes_attempt<Handler, record<Key, Value>, output<OutKey, OutValue>> ||
                std::is_invocable_v<Handler&, const record<Key, Value>&>)
    handle = [handler = std::move(handler)](const packed_batch& sub_batch, const attempt_source& begin) mutable {
      return output_access::run<Key, Value, OutKey, OutValue>(
          sub_batch, nullptr, true, [&](const auto& next, auto& out) {
            if (const auto* current = begin())
              return judge_attempt(*sub_batch.ack_state, handler, *next, out, *current);
            sub_batch.ack_state->note({next->offset, failure_cause::unread, {}});
            return false;
          });
    };
  else
    static_assert(has_output,
                  "a pool's handler must take a const weir::record<Key, Value>&, then, if it emits records, "
                  "a weir::output<OutKey, OutValue>&, with the pool's types, and then perhaps a "
                  "std::stop_token or a const weir::attempt&");
  codec_hooks hooks;
  add_hooks<Key, Value>(hooks, codec_use::reads);
  add_hooks<OutKey, OutValue>(hooks, codec_use::derives);
  return {std::move(handle), has_output,
          "a pool of " + describe_types<Key, Value>() + (has_output ? " to " + describe_types<OutKey, OutValue>() : ""),
          std::move(hooks)};
}

class pool_base : public stage_base {
public:
  /// Lets nodes join; see `publish` for the address. Returns the port.
  [[nodiscard]] expected<std::uint16_t> listen(const std::string& address) const;

protected:
  pool_base() = default;

  [[nodiscard]] expected<void> launch(caf::actor_system& system, const pool_options& options, pool_work work);

private:
  caf::actor node_registry_;
};

worker_node join_pool(caf::actor_system& system, const join_options& options, pool_work work);

} // namespace detail

/// Workers that run one handler side by side, in this process and on nodes that join. Keep it until its consumer has
/// ended. It must not outlive its actor system.
///
/// The handler takes a `const record<Key, Value>&` and, if it wants to, an `output<OutKey, OutValue>&`, and then a
/// `std::stop_token` or a `const attempt&`. It may block, and may return a `verdict` or an `expected`. Each worker has
/// a thread and a copy of it. The output keeps the order of each partition's input.
template <class Key, class Value, class OutKey = Key, class OutValue = Value>
class pool : public detail::linked_stage<Key, Value, OutKey, OutValue, detail::pool_base> {
public:
  /// See `spawn_pool`.
  template <class Handler>
  static expected<pool> spawn(caf::actor_system& system, const pool_options& options, Handler handler,
                              detail::pool_result_check<Handler, Key, Value, OutKey, OutValue> /*check*/ = {}) {
    pool spawned;
    return spawned.launch(system, options, detail::make_pool_work<Key, Value, OutKey, OutValue>(std::move(handler)))
        .map([&spawned] { return std::move(spawned); });
  }

private:
  pool() = default;
};

/// Checks the options, and starts a `pool`. Give it its input with `read` and, if it has output, its next stage with
/// `deliver_to`.
template <class Key, class Value, class OutKey = Key, class OutValue = Value, class Handler>
expected<pool<Key, Value, OutKey, OutValue>>
spawn_pool(caf::actor_system& system, const pool_options& options, Handler handler,
           detail::pool_result_check<Handler, Key, Value, OutKey, OutValue> check = {}) {
  return pool<Key, Value, OutKey, OutValue>::spawn(system, options, std::move(handler), check);
}

/// Works for a `pool` of the same types that listens on another node.
template <class Key, class Value, class OutKey = Key, class OutValue = Value, class Handler>
worker_node join_pool(caf::actor_system& system, const join_options& options, Handler handler,
                      detail::pool_result_check<Handler, Key, Value, OutKey, OutValue> /*check*/ = {}) {
  return detail::join_pool(system, options, detail::make_pool_work<Key, Value, OutKey, OutValue>(std::move(handler)));
}

} // namespace weir
