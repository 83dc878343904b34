// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>

/// A codec encodes before it knows the producer, the topic, and so the id that a registry has for its schema. It
/// therefore writes a *local frame*, which names the schema by a fingerprint. Later stages decode that without a
/// registry, and the producer replaces it by the registry's frame.
namespace weir::detail {

/// The digit is the format's version. The fingerprint's 8 bytes follow.
inline constexpr std::string_view local_frame_mark{"\xff"
                                                   "weir1\xff\xfe"};
inline constexpr std::size_t local_frame_size = local_frame_mark.size() + 8;

inline bool has_local_frame(std::string_view bytes) {
  return bytes.size() >= local_frame_size && bytes.starts_with(local_frame_mark);
}

/// Gives a derived key as state has it: without a local frame, so that a change of the schema's text leaves the state
/// in place.
inline std::optional<std::string_view> without_local_frame(std::optional<std::string_view> key) {
  return key && has_local_frame(*key) ? key->substr(local_frame_size) : key;
}

/// The header in which a registry's id may stand in place of the prefix.
constexpr std::string_view schema_id_header(bool is_key) {
  return is_key ? "__key_schema_id" : "__value_schema_id";
}

/// A schema that this process writes with.
class local_schema {
public:
  virtual ~local_schema() = default;

  /// Appends to `out` what Kafka gets for `payload`. If the id goes into a header, it sets `id_header` to that header's
  /// value. It never blocks, and fails with `errc::try_later` as a `codec_hook` does.
  virtual expected<void> complete(std::string_view payload, const codec_context& context, std::string& out,
                                  std::string& id_header) const = 0;
};

/// Makes a schema known to all producers and codecs of the process, and gives its frame. `identity` is all that tells
/// it from other schemas. The schema must never be destroyed.
std::string add_local_schema(std::string_view identity, const local_schema& schema);

/// Gives the schema of bytes that have a local frame, or null if this process does not have it.
const local_schema* find_local_schema(std::string_view bytes);

} // namespace weir::detail
