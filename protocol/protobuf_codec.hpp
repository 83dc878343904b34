// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message_lite.h>

#include <climits>

namespace weir {

/// A codec for a Protobuf message, without any framing. To use it, link `weir::protobuf`. Encoding checks the size, and
/// decoding the nesting too.
template <std::derived_from<google::protobuf::MessageLite> T, std::size_t MaxBytes = max_codec_bytes,
          std::size_t MaxDepth = max_codec_depth>
  requires(MaxBytes <= INT_MAX && MaxDepth <= INT_MAX)
struct protobuf_codec {
  /// Parses a message. One that is damaged, is beyond the limits or lacks required fields is malformed.
  static expected<void> decode(std::string_view bytes, T& out) {
    return detail::check_codec_size(bytes.size(), MaxBytes).and_then([&]() -> expected<void> {
      google::protobuf::io::CodedInputStream input{reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                   static_cast<int>(bytes.size())};
      input.SetRecursionLimit(static_cast<int>(MaxDepth));
      if (!out.ParsePartialFromCodedStream(&input) || !input.ConsumedEntireMessage())
        return fail(errc::malformed_record, "it is no " + std::string{out.GetTypeName()} + ", or is nested more than " +
                                                std::to_string(MaxDepth) + " levels deep");
      return check_fields(out);
    });
  }

  /// Serialises a message. Fails if it is too large or lacks required fields.
  static expected<void> encode(const T& value, std::string& out) {
    return detail::check_codec_size(value.ByteSizeLong(), MaxBytes)
        .and_then([&] { return check_fields(value); })
        .map([&] { out = value.SerializePartialAsString(); });
  }

private:
  static expected<void> check_fields(const T& value) {
    if (value.IsInitialized())
      return {};
    return fail(errc::malformed_record, "it lacks required fields: " + value.InitializationErrorString());
  }
};

} // namespace weir
