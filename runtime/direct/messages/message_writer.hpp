// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/wire.hpp>
#include <weir/runtime/direct/messages/api.hpp>

#include <boost/endian/conversion.hpp>

namespace weir::detail::direct {

/// Writes the fields of a request's body, in the form that its version has.
class message_writer {
public:
  message_writer(api_key api, std::int16_t version)
      : result_{api, version, {}}, is_flexible_{is_flexible(api, version)} {}

  void int8(std::int8_t value) { number(value); }
  void int16(std::int16_t value) { number(value); }
  void int32(std::int32_t value) { number(value); }
  void int64(std::int64_t value) { number(value); }
  void uuid(const topic_id& id) { result_.body.append(id.data(), id.size()); }

  /// Begins an array.
  void count(std::size_t elements) { length<std::int32_t>(elements); }

  void string(std::string_view text) {
    length<std::int16_t>(text.size());
    result_.body += text;
  }

  void bytes(std::string_view data) {
    length<std::int32_t>(data.size());
    result_.body += data;
  }

  /// Ends a structure, with no tagged fields.
  void end_struct() {
    if (is_flexible_)
      result_.body += '\0';
  }

  /// Ends the body, which is a structure too.
  request finish() {
    end_struct();
    return std::move(result_);
  }

private:
  void number(auto value) { wire::put(result_.body, boost::endian::native_to_big(value)); }

  template <class Fixed>
  void length(std::size_t size) {
    if (is_flexible_)
      wire::put_varint(result_.body, size + 1);
    else
      number(static_cast<Fixed>(size));
  }

  request result_;
  bool is_flexible_;
};

} // namespace weir::detail::direct
