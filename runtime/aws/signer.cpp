// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/aws/signer.hpp>

#include <aws/auth/credentials.h>
#include <aws/auth/signable.h>
#include <aws/auth/signing.h>
#include <aws/auth/signing_result.h>
#include <aws/http/request_response.h>

namespace weir::detail::aws {

namespace {

aws_byte_cursor cursor_of(std::string_view text) {
  return aws_byte_cursor_from_array(text.data(), text.size());
}

/// A request, and whether its signature has been added.
struct signed_message {
  std::unique_ptr<aws_http_message, decltype(&aws_http_message_release)> message{
      aws_http_message_new_request(aws_default_allocator()), aws_http_message_release};
  bool is_signed = false;
};

void on_signature(aws_signing_result* result, int /*code*/, void* opaque) {
  auto& request = *static_cast<signed_message*>(opaque);
  request.is_signed =
      result != nullptr && aws_apply_signing_result_to_http_request(request.message.get(), aws_default_allocator(),
                                                                    result) == AWS_OP_SUCCESS;
}

} // namespace

expected<std::string> presign(const service_request& wanted, const credentials& signer, timestamp time) {
  start_library();
  auto* const allocator = aws_default_allocator();
  signed_message request;
  aws_http_header host{};
  host.name = cursor_of("host");
  host.value = cursor_of(wanted.host);
  aws_http_message_set_request_method(request.message.get(), cursor_of("GET"));
  aws_http_message_set_request_path(request.message.get(), cursor_of(wanted.target));
  aws_http_message_add_header(request.message.get(), host);
  const std::unique_ptr<aws_signable, decltype(&aws_signable_destroy)> signable{
      aws_signable_new_http_request(allocator, request.message.get()), aws_signable_destroy};
  const std::unique_ptr<aws_credentials, decltype(&aws_credentials_release)> keys{
      aws_credentials_new(allocator, cursor_of(signer.access_key_id), cursor_of(signer.secret_access_key),
                          cursor_of(signer.session_token), UINT64_MAX),
      aws_credentials_release};
  aws_signing_config_aws config{}; // NOLINT(bugprone-invalid-enum-default-initialization): its type is set next.
  config.config_type = AWS_SIGNING_CONFIG_AWS;
  config.algorithm = AWS_SIGNING_ALGORITHM_V4;
  config.signature_type = AWS_ST_HTTP_REQUEST_QUERY_PARAMS;
  config.region = cursor_of(wanted.region);
  config.service = cursor_of(wanted.service);
  config.credentials = keys.get();
  config.expiration_in_seconds = signature_life.count();
  aws_date_time_init_epoch_millis(&config.date, static_cast<std::uint64_t>(time.time_since_epoch().count()));
  // With the credentials at hand, the callback runs inside this call.
  if (signable && keys)
    aws_sign_request_aws(allocator, signable.get(), reinterpret_cast<const aws_signing_config_base*>(&config),
                         on_signature, &request);
  aws_byte_cursor target{};
  if (!request.is_signed || aws_http_message_get_request_path(request.message.get(), &target) != AWS_OP_SUCCESS)
    return fail(last_aws_error("sign with the AWS credentials"));
  return std::string{reinterpret_cast<const char*>(target.ptr), target.len};
}

} // namespace weir::detail::aws
