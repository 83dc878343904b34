// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/direct/messages/api.hpp>
#include <weir/runtime/direct/messages/big_endian.hpp>

namespace weir::detail::direct {

/// Reads the fields of a response's body. After the first fault, every field is zero or empty, and `finish` fails.
class message_reader {
public:
  message_reader(api_key api, std::int16_t version, std::string_view body)
      : api_{api}, is_flexible_{is_flexible(api, version)}, rest_{body} {}

  std::int8_t int8() { return number<std::int8_t>(); }
  std::int16_t int16() { return number<std::int16_t>(); }
  std::int32_t int32() { return number<std::int32_t>(); }
  std::int64_t int64() { return number<std::int64_t>(); }
  kafka_error error_code() { return kafka_error{int16()}; }
  topic_id uuid();

  /// These give null as empty. The views point into the body.
  std::string_view string() { return take(length<std::int16_t>()); }
  std::string_view bytes() { return take(length<std::int32_t>()); }

  /// Begins an array of at most `max` elements, each of at least `min_size` bytes. Null counts as empty.
  std::size_t count(std::size_t min_size, std::size_t max = SIZE_MAX);

  /// Passes over an array of `int32`.
  void skip_numbers() { take(count(sizeof(std::int32_t)) * sizeof(std::int32_t)); }

  /// Ends a structure, and passes over its tagged fields.
  void end_struct();

  /// Notes a fault that the caller has found. `what` must be a literal.
  void refuse(const char* what);

  /// Ends the body, which is a structure too. The error is `errc::unreadable_data`.
  expected<void> finish();

private:
  template <class Integer>
  Integer number() {
    const auto field = take(sizeof(Integer));
    return field.empty() ? Integer{} : load_big_endian<Integer>(&field.front());
  }

  template <class Fixed>
  std::size_t length() {
    const auto size = is_flexible_ ? std::int64_t{varint()} - 1 : std::int64_t{number<Fixed>()};
    if (size < -1)
      refuse("a length is negative");
    return size < 0 ? 0 : static_cast<std::size_t>(size);
  }

  std::string_view take(std::size_t size) {
    if (size > rest_.size()) {
      refuse("it is cut short");
      return {};
    }
    const auto field = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return field;
  }

  std::uint32_t varint();

  api_key api_;
  bool is_flexible_;
  std::string_view rest_;
  const char* fault_ = nullptr;
};

} // namespace weir::detail::direct
