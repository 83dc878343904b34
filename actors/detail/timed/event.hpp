// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/timed/stage_context.hpp>
#include <weir/protocol/verdict.hpp>
#include <weir/protocol/windowed.hpp>

/// How the stages of a task hand records to each other: by a call, and without encoding them.
namespace weir::detail {

/// What is known of a record's key. It belongs to the stage that has made the key.
struct event_key {
  bool is_changed = false; ///< Other records with this key may be in other tasks.
  bool has_bytes = false;
  std::optional<std::string_view> bytes{};
  std::string buffer{};
};

/// A record on its way through a task. It lasts for the call.
template <class Key, class Value>
struct event {
  const record<Key, Value>* data;
  event_key* key;
  event_time time;
  const raw_record* raw = nullptr; ///< Set while it is as Kafka has it.
};

template <class Key, class Value>
struct port final : port_base {
  std::vector<std::function<void(const event<Key, Value>&)>> receivers;

  void send(const event<Key, Value>& next) const {
    for (const auto& receive : receivers)
      receive(next);
  }
};

template <class Key, class Value>
port<Key, Value>& port_of(task_scope& task, timed_edge edge) {
  auto& found = task.ports[edge];
  if (!found)
    found = std::make_unique<port<Key, Value>>();
  return static_cast<port<Key, Value>&>(*found);
}

template <class Key, class Value, class Receiver>
void connect(stage_context& context, const std::vector<timed_edge>& edges, const Receiver& receiver) {
  for (const auto edge : edges)
    port_of<Key, Value>(context.task, edge).receivers.emplace_back(receiver);
}

/// Calls a function of the application's. An exception fails the step.
template <class Function>
void call_guarded(const stage_context& context, Function function) {
  context.require_done(judge_record(context.task.verdicts(), context.task.at, function));
}

template <class Key>
std::optional<std::string_view> bytes_of(const stage_context& context, const std::optional<Key>& key,
                                         event_key& known) {
  if (std::exchange(known.has_bytes, true))
    return known.bytes;
  known.bytes.reset();
  if (key) {
    call_guarded(context, [&] { return encode_internal(*key, known.buffer); });
    known.bytes = known.buffer;
  }
  return known.bytes;
}

/// Gives the key under which a keyed stage keeps a record's state.
template <class Key, class Value>
std::optional<std::string_view> state_key_of(stage_context& context, const event<Key, Value>& next) {
  if (next.key->is_changed) [[unlikely]]
    context.stop(errc::invalid_option,
                 "gets a record whose key was changed, so other records with that key may be in other tasks; put a "
                 "rekey before the stage, or in_each_task if a result for each task is what you want");
  return bytes_of(context, next.data->key, *next.key);
}

/// Sets `key` to that of a timer.
template <class Key>
void decode_timer_key(stage_context& context, std::optional<std::string_view> bytes, std::optional<Key>& key) {
  if (!bytes)
    key.reset();
  else if (const auto decoded = decode_internal(*bytes, key ? *key : key.emplace()); !decoded)
    context.stop(errc::unreadable_data,
                 "has a timer whose key does not fit the type of its keys: " + decoded.error().message);
}

/// Passes on the records that a stage makes.
template <class Key, class Value>
class event_sender {
public:
  explicit event_sender(stage_context& context, stream_kind kind = stream_kind::results)
      : task_{&context.task}, port_{&port_of<Key, Value>(context.task, {context.node.index, kind})} {}

  [[nodiscard]] bool is_connected() const { return !port_->receivers.empty(); }

  /// Sends a record with a key that is known already.
  void send(record<Key, Value>& next, event_time time, event_key& key) const {
    if (next.topic != *task_->topic)
      next.topic = *task_->topic;
    next.partition = task_->partition;
    next.offset = task_->at;
    next.timestamp = to_timestamp(time);
    port_->send({&next, &key, time});
  }

  /// Sends a record with a new key.
  void send(record<Key, Value>& next, event_time time, bool is_key_changed = false) {
    key_.is_changed = is_key_changed;
    key_.has_bytes = false;
    send(next, time, key_);
  }

  /// Sends `data` with the key and the headers of another record.
  template <class From>
  void send_for(const event<Key, From>& cause, event_time time) {
    data.key = cause.data->key;
    if (!data.headers.empty() || !cause.data->headers.empty())
      data.headers = cause.data->headers;
    send(data, time, *cause.key);
  }

  record<Key, Value> data{}; ///< For the stage to fill.

private:
  task_scope* task_;
  const port<Key, Value>* port_;
  event_key key_;
};

} // namespace weir::detail
