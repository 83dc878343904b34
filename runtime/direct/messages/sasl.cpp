// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/messages/sasl.hpp>

#include <weir/runtime/direct/messages/message_reader.hpp>
#include <weir/runtime/direct/messages/message_writer.hpp>

namespace weir::detail::direct {

request sasl_handshake_request(std::int16_t version, std::string_view mechanism) {
  message_writer out{api_key::sasl_handshake, version};
  out.string(mechanism);
  return out.finish();
}

expected<sasl_handshake_response> parse_sasl_handshake(std::int16_t version, std::string_view body) {
  message_reader in{api_key::sasl_handshake, version, body};
  sasl_handshake_response response{in.error_code(), {}};
  for (auto left = in.count(2); left > 0; --left)
    response.mechanisms.push_back(in.string());
  return in.finish().map([&] { return std::move(response); });
}

request sasl_authenticate_request(std::int16_t version, std::string_view message) {
  message_writer out{api_key::sasl_authenticate, version};
  out.bytes(message);
  return out.finish();
}

expected<sasl_authenticate_response> parse_sasl_authenticate(std::int16_t version, std::string_view body) {
  message_reader in{api_key::sasl_authenticate, version, body};
  const sasl_authenticate_response response{in.error_code(), in.string(), in.bytes(),
                                            std::chrono::milliseconds{version >= 1 ? in.int64() : 0}};
  return in.finish().map([&] { return response; });
}

} // namespace weir::detail::direct
