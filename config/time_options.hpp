// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/stage.hpp>
#include <weir/protocol/codec.hpp>

/// \file
/// The options of the inputs of a region with time.

namespace weir {

/// Finds the event time in a value. It is made from a pointer to a member, or from a function of a `const Value&`. That
/// gives a time point of the system clock or the milliseconds since 1970, perhaps in a `std::optional`.
template <class Value>
class time_of {
public:
  /// Stands for Kafka's timestamp.
  time_of() = default;

  /// Wraps a member or a function.
  template <class Function>
    requires std::is_invocable_v<const Function&, const Value&>
  time_of(Function given)
      : find_{[given = std::move(given)](const Value& value) { return convert(std::invoke(given, value)); }} {}

  /// Whether it is not Kafka's timestamp.
  explicit operator bool() const { return static_cast<bool>(find_); }
  /// Gives nothing if the value has no time.
  std::optional<timestamp> operator()(const Value& value) const { return find_(value); }

private:
  template <class Time>
  static std::optional<timestamp> convert(const Time& time) {
    if constexpr (requires { time.has_value(); })
      return time.has_value() ? convert(*time) : std::nullopt;
    else if constexpr (std::is_integral_v<Time>)
      return timestamp{
          std::chrono::milliseconds{std::in_range<std::int64_t>(time) ? static_cast<std::int64_t>(time) : INT64_MAX}};
    else
      return std::chrono::floor<std::chrono::milliseconds>(time);
  }

  std::function<std::optional<timestamp>(const Value&)> find_;
};

/// How `region::stream_of` reads a topic.
template <class Key, class Value>
struct stream_options {
  /// A record's event time. By default, and for a record without a value, it is Kafka's timestamp.
  time_of<Value> time{};
  /// How far a record may be behind the highest time of its partition, and still be on time. Range: 0 to
  /// `longest_duration`.
  std::chrono::milliseconds max_delay{};
  /// A record is set aside if its time is further than this past its timestamp or the wall clock. Range: 0 to
  /// `longest_duration`.
  std::chrono::milliseconds max_ahead = std::chrono::hours{1};
  /// Codecs in place of those that follow from the types.
  weir::codecs<Key, Value> codecs{};
};

/// How `region::table_of` reads a topic. The first four members are those of `stream_options`.
template <class Key, class Value>
struct table_options {
  time_of<Value> time{};                                       ///< An update's event time.
  std::chrono::milliseconds max_delay{};                       ///< How far an update may be behind.
  std::chrono::milliseconds max_ahead = std::chrono::hours{1}; ///< How far an update may be ahead.
  weir::codecs<Key, Value> codecs{};                           ///< Codecs in place of those of the types.
  /// How far behind the clock a record can still be joined with the value of its time. Range: 0 to `longest_duration`.
  std::chrono::milliseconds history = std::chrono::hours{1};
  std::uint32_t version = 1;                 ///< The version of `Value` that is stored with it; see `stage`.
  decltype(stage<Value>::migrate) migrate{}; ///< Reads a value of an earlier version; see `stage`.
};

/// The topic through which `timed_stream::rekey` moves records.
struct rekey_options {
  /// Gives only the name.
  rekey_options(const char* given) : name{given} {}
  /// Gives the name and, if it is not 0, the number of partitions.
  rekey_options(std::string given, std::int32_t count = 0) : name{std::move(given)}, partitions{count} {}

  std::string name; ///< The stage's name, which is part of the topic's.
  /// With 0, as many as the inputs that it is joined with have, or else as many as those that it comes from. Range: 0
  /// to 10,000.
  std::int32_t partitions = 0;
};

} // namespace weir
