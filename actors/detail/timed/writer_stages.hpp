// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/event.hpp>
#include <weir/protocol/outgoing.hpp>

/// The stages at which records leave a task.
namespace weir::detail {

/// Gives a record's bytes for Kafka: those that it came with, or else those of its codecs. Gives nothing if it has
/// neither.
template <class Key, class Value>
std::optional<raw_record> encode_event(const stage_context& context, const event<Key, Value>& next,
                                       record_encoder& encoder) {
  auto raw = next.raw ? std::optional{*next.raw} : std::nullopt;
  if constexpr (has_encoder<Key> && has_encoder<Value>) {
    const auto& data = *next.data;
    const auto encode = [&](const auto& part, std::string& out, bool is_key) {
      return encode_part(part, out, {context.node.topic, data.headers, is_key});
    };
    if (!raw)
      call_guarded(context, [&] {
        return encoder(data.key, data.value, data.headers, encode).map([&raw](raw_record made) { raw = made; });
      });
  }
  if (raw)
    raw->timestamp = next.time;
  return raw;
}

/// Writes records to a topic, or passes them to a stage without time.
template <class Key, class Value>
class writer_stage final : public timed_stage {
public:
  explicit writer_stage(stage_context& context) {
    connect<Key, Value>(context, context.node.inputs, [this, &context](event<Key, Value> next) {
      if (context.node.role == node_role::exit) // The stages there know only the codecs of the types.
        next.raw = nullptr;
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only types with codecs get here.
      context.task.write(context, encode_event(context, next, encoder_).value());
    });
  }

private:
  record_encoder encoder_;
};

/// Writes records to a rekey topic, under the keys that a function gives them.
template <class Key, class Value, class NewKey, class Function>
class rekey_writer_stage final : public timed_stage {
public:
  rekey_writer_stage(stage_context& context, Function function) : function_{std::move(function)} {
    connect<Key, Value>(context, context.node.inputs, [this, &context](const event<Key, Value>& next) {
      const auto& data = *next.data;
      call_guarded(context, [&] {
        key_ = std::invoke(function_, data);
        return encoder_(key_, data.value, data.headers,
                        [](const auto& part, std::string& out, bool) { return encode_internal(part, out); })
            .map([this](raw_record made) { raw_ = made; });
      });
      raw_.timestamp = next.time;
      context.task.write(context, raw_);
    });
  }

private:
  Function function_;
  std::optional<NewKey> key_;
  record_encoder encoder_;
  raw_record raw_;
};

} // namespace weir::detail
