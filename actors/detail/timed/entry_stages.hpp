// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/event.hpp>
#include <weir/config/time_options.hpp>
#include <weir/protocol/detail/batch_iterator.hpp>

/// The stages at which records enter a task.
namespace weir::detail {

/// Decodes the records of a topic, and finds their times.
template <class Key, class Value>
class source_stage final : public entry_stage {
public:
  source_stage(stage_context& context, stream_options<Key, Value> options)
      : context_{&context}, options_{std::move(options)},
        decoder_{{context.node.topic, context.task.partition}, context.task.verdicts(), &options_.codecs},
        results_{&port_of<Key, Value>(context.task, {context.node.index})} {}

  event_time decode(const raw_record& next) override {
    raw_ = &next;
    data_ = decoder_.decode_alone(next);
    context_->require_done(data_ != nullptr);
    key_.has_bytes = has_canonical_bytes<Key> && !options_.codecs.key;
    key_.bytes = next.key;
    auto time = data_->timestamp;
    if (options_.time && data_->value)
      call_guarded(*context_, [&] { time = options_.time(*data_->value); });
    return time ? to_event_time(*time) : no_time;
  }

  std::optional<std::string_view> key() override { return bytes_of(*context_, data_->key, key_); }
  std::string_view key_frame() override { return decoder_.key_frame(raw_->key.value_or("")); }

  void pass(event_time time) override {
    data_->timestamp = to_timestamp(time);
    results_->send({data_, &key_, time, raw_});
  }

private:
  stage_context* context_;
  stream_options<Key, Value> options_;
  batch_iterator<Key, Value> decoder_;
  const port<Key, Value>* results_;
  const raw_record* raw_ = nullptr;
  record<Key, Value>* data_ = nullptr;
  event_key key_;
};

/// Decodes the records that have come through a rekey topic.
template <class Key, class Value>
class rekey_reader_stage final : public entry_stage {
public:
  explicit rekey_reader_stage(stage_context& context) : context_{&context}, results_{context} {}

  event_time decode(const raw_record& next) override {
    auto& data = results_.data;
    decode_part("key", next.key, data.key);
    decode_part("value", next.value, data.value);
    if (!next.headers.empty() || !data.headers.empty())
      unpack_headers(next.headers, data.headers);
    key_.has_bytes = true;
    key_.bytes = next.key;
    return next.timestamp;
  }

  std::optional<std::string_view> key() override { return key_.bytes; }
  void pass(event_time time) override { results_.send(results_.data, time, key_); }

private:
  template <class T>
  void decode_part(const char* name, std::optional<std::string_view> bytes, std::optional<T>& out) {
    if (!bytes) {
      out.reset();
      return;
    }
    expected<void> outcome;
    call_guarded(*context_, [&] { outcome = decode_internal(*bytes, out ? *out : out.emplace()); });
    if (!outcome) // It is not malformed, because a policy may drop such records.
      context_->fail(is_deferral(outcome.error().code) ? failure_cause::deferred : failure_cause::rejected,
                     std::string{"its "} + name +
                         " does not fit the type that the rekey now has: " + outcome.error().message);
  }

  stage_context* context_;
  event_sender<Key, Value> results_;
  event_key key_;
};

} // namespace weir::detail
