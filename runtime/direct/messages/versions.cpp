// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/messages/versions.hpp>

#include <weir/runtime/direct/messages/message_reader.hpp>
#include <weir/runtime/direct/messages/message_writer.hpp>

namespace weir::detail::direct {

request versions_request(std::int16_t version, std::string_view software_name, std::string_view software_version) {
  message_writer out{api_key::api_versions, version};
  if (version >= 3) {
    out.string(software_name);
    out.string(software_version);
  }
  return out.finish();
}

expected<versions_response> parse_versions(std::int16_t version, std::string_view body) {
  message_reader in{api_key::api_versions, version, body};
  versions_response response{in.error_code(), {}};
  if (response.code != kafka_error::none) // The rest may have the form of another version.
    return response;
  for (auto left = in.count(6); left > 0; --left) {
    const auto key = in.int16();
    const auto min = in.int16();
    const auto max = in.int16();
    if (std::in_range<std::uint8_t>(key))
      response.offered.offer(static_cast<api_key>(key), min, max);
    in.end_struct();
  }
  if (version >= 1)
    in.int32(); // The throttle time.
  return in.finish().map([&] { return std::move(response); });
}

} // namespace weir::detail::direct
