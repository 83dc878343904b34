// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/batch.hpp>
#include <weir/protocol/outgoing.hpp>

#include <stdexcept>
#include <typeinfo>

namespace weir {

namespace detail {
struct output_access;
} // namespace detail

/// Takes the records that a handler derives from one record: several, or none. They have its partition, offset and
/// timestamp. If that record does not end as done, they are dropped.
template <class Key, class Value>
class output {
public:
  /// An output cannot be copied, because what a handler emitted to a copy would be lost.
  output(const output&) = delete;
  output& operator=(const output&) = delete;
  ~output() = default;

  /// Adds a derived record. Throws `std::invalid_argument` if a codec fails, which fails the input record.
  void emit(const std::optional<Key>& key, const std::optional<Value>& value, const std::vector<header>& headers = {}) {
    auto raw = encoder_(key, value, headers, [&](const auto& part, std::string& out, bool is_key) {
      return detail::encode_part(part, out, {topic_, headers, is_key});
    });
    if (!raw)
      throw std::invalid_argument{"cannot encode a derived record: " + raw.error().message};
    raw->offset = tag_;
    raw->timestamp = timestamp_;
    records_.append(*raw);
  }

  /// In a stage with state: removes the state that the handler was given, once it has returned.
  void forget_state() { forgets_ = true; }

private:
  friend struct detail::output_access;

  output() = default;

  detail::record_encoder encoder_;
  detail::record_block records_;
  std::string_view topic_;
  offset tag_;
  std::int64_t timestamp_ = -1;
  bool forgets_ = false;
};

namespace detail {

struct output_access {
  /// Calls `each(position, out)` for a batch's records; it returns whether the record is done. With `tags_by_index`,
  /// a derived record has the index of its source in place of the offset.
  template <class Key, class Value, class OutKey, class OutValue, class Each>
  static record_block run(const packed_batch& batch, const codecs<Key, Value>* overrides, bool tags_by_index,
                          Each each) {
    output<OutKey, OutValue> out;
    out.topic_ = batch.source.topic;
    for (batch_iterator<Key, Value> next{batch, overrides}; next != std::default_sentinel; ++next) {
      const auto before = out.records_.extent();
      out.tag_ = tags_by_index ? offset{next.index()} : next->offset;
      out.timestamp_ = next->timestamp.value_or(timestamp{std::chrono::milliseconds{-1}}).time_since_epoch().count();
      out.forgets_ = false;
      if (!each(next, out))
        out.records_.cut_to(before);
    }
    return std::move(out.records_);
  }

  static bool forgets(const auto& out) { return out.forgets_; }
};

/// Gives the handler `out` too, if it takes it.
template <class Handler, class Output, class... Arguments>
bool judge_with_output(ack_state& target, offset at, Handler& handler, Output& out, Arguments&... arguments) {
  if constexpr (std::is_invocable_v<Handler&, Arguments&..., Output&>)
    return judge_record(target, at, handler, arguments..., out);
  else
    return judge_record(target, at, handler, arguments...);
}

template <class Handler, class Output, class... Arguments>
concept stage_result_is_ignored =
    result_is_ignored<Handler, Arguments..., Output> ||
    (!std::is_invocable_v<Handler&, Arguments&..., Output&> && result_is_ignored<Handler, Arguments...>);

/// See `result_check`. `Arguments` are what the handler takes before its optional `Output`.
template <class Handler, class Output, class... Arguments>
using stage_result_check = result_check<stage_result_is_ignored<Handler, Output, Arguments...>>;

std::string demangle(const std::type_info& type);

/// Names the type of a key or value. Types with the same built-in codec have the same name.
template <class T>
std::string describe_type() {
  if (std::is_same_v<T, blob>)
    return "blob";
  if (std::is_arithmetic_v<T> && sizeof(T) != 4 && sizeof(T) != 8) // Its codec is the user's.
    return demangle(typeid(T));
  return codec_name<T>().empty() ? demangle(typeid(T))
                                 : (std::is_unsigned_v<T> ? "u" : "") + std::string{codec_name<T>()};
}

/// Names a record's types, so that two nodes can compare them.
template <class Key, class Value>
std::string describe_types() {
  return '<' + describe_type<Key>() + ", " + describe_type<Value>() + '>';
}

} // namespace detail

} // namespace weir
