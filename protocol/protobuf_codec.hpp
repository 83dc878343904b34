// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message_lite.h>

#include <climits>

namespace weir {

/// A codec for a Protobuf message, without any framing. To use it, link `weir::protobuf`. Encoding checks the size, and
/// decoding the nesting too.
template <std::derived_from<google::protobuf::MessageLite> T, std::size_t MostBytes = max_codec_bytes,
          std::size_t MostDepth = max_codec_depth>
  requires(MostBytes <= INT_MAX && MostDepth <= INT_MAX)
struct protobuf_codec {
  static expected<void> decode(std::string_view bytes, T& out) {
    return detail::check_codec_size(bytes.size(), MostBytes).and_then([&]() -> expected<void> {
      google::protobuf::io::CodedInputStream input{reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                   static_cast<int>(bytes.size())};
      input.SetRecursionLimit(static_cast<int>(MostDepth));
      if (!out.ParsePartialFromCodedStream(&input) || !input.ConsumedEntireMessage())
        return fail(errc::malformed_record, "it is no " + std::string{out.GetTypeName()} + ", or is nested more than " +
                                                std::to_string(MostDepth) + " levels deep");
      return check_fields(out);
    });
  }

  static expected<void> encode(const T& value, std::string& out) {
    return detail::check_codec_size(value.ByteSizeLong(), MostBytes)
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
