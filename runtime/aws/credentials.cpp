// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/aws/credentials.hpp>

#include <weir/protocol/text.hpp>

#include <aws/auth/credentials.h>
#include <aws/io/channel_bootstrap.h>
#include <aws/io/event_loop.h>
#include <aws/io/host_resolver.h>

#include <condition_variable>
#include <mutex>
#include <optional>

namespace weir::detail::aws {

namespace {

aws_client_bootstrap* make_bootstrap() {
  start_library();
  auto* const allocator = aws_default_allocator();
  aws_host_resolver_default_options resolving{};
  resolving.max_entries = 8;
  resolving.el_group = aws_event_loop_group_new_default(allocator, 1, nullptr);
  if (!resolving.el_group)
    return nullptr;
  aws_client_bootstrap_options options{};
  options.event_loop_group = resolving.el_group;
  options.host_resolver = aws_host_resolver_new_default(allocator, &resolving);
  return options.host_resolver ? aws_client_bootstrap_new(allocator, &options) : nullptr;
}

/// One request for credentials. The callback shares it, because the caller may have given up.
struct pending_credentials {
  std::mutex mutex;
  std::condition_variable_any answered;
  std::optional<expected<credentials>> answer;
};

std::string text_of(aws_byte_cursor bytes) {
  return bytes.len == 0 ? "" : std::string{reinterpret_cast<const char*>(bytes.ptr), bytes.len};
}

credentials copy_of(const aws_credentials* found) {
  constexpr std::uint64_t far_future = 100'000'000'000; // Keys without an end have the largest number.
  const auto end = std::min(aws_credentials_get_expiration_timepoint_seconds(found), far_future);
  return {text_of(aws_credentials_get_access_key_id(found)), text_of(aws_credentials_get_secret_access_key(found)),
          text_of(aws_credentials_get_session_token(found)),
          timestamp{std::chrono::seconds{static_cast<std::int64_t>(end)}}};
}

void on_credentials(aws_credentials* found, int code, void* opaque) {
  const std::unique_ptr<std::shared_ptr<pending_credentials>> owner{
      static_cast<std::shared_ptr<pending_credentials>*>(opaque)};
  auto& pending = **owner;
  const std::scoped_lock lock{pending.mutex};
  pending.answer = found ? expected<credentials>{copy_of(found)} : fail(errc::login_failed, aws_error_str(code));
  pending.answered.notify_all();
}

} // namespace

void start_library() {
  static std::once_flag started;
  std::call_once(started, [] { aws_auth_library_init(aws_default_allocator()); });
}

error last_aws_error(const std::string& doing) {
  return {errc::login_failed, "cannot " + doing + ": " + aws_error_str(aws_last_error())};
}

expected<credentials_chain> credentials_chain::make(const std::string& profile) {
  static auto* const bootstrap = make_bootstrap();
  if (!bootstrap)
    return fail(errc::client_failed, "aws-c-auth cannot start its thread");
  credentials_chain chain;
  aws_credentials_provider* provider = nullptr;
  if (profile.empty()) {
    aws_credentials_provider_chain_default_options options{};
    options.bootstrap = bootstrap;
    provider = aws_credentials_provider_new_chain_default(aws_default_allocator(), &options);
    chain.places_ = "the environment, a profile, a web identity, the container's endpoint or the instance's metadata";
  } else {
    aws_credentials_provider_profile_options options{};
    options.bootstrap = bootstrap;
    options.profile_name_override = aws_byte_cursor_from_c_str(profile.c_str());
    provider = aws_credentials_provider_new_profile(aws_default_allocator(), &options);
    chain.places_ = "the profile '" + printable(profile) + "'";
  }
  if (!provider)
    return fail(errc::login_failed, "found no AWS credentials in " + chain.places_);
  chain.provider_.reset(provider, aws_credentials_provider_release);
  return chain;
}

expected<credentials> credentials_chain::get(std::chrono::milliseconds timeout, const std::stop_token& stop) const {
  const auto pending = std::make_shared<pending_credentials>();
  auto* const share = new std::shared_ptr<pending_credentials>{pending};
  const auto began = aws_credentials_provider_get_credentials(provider_.get(), on_credentials, share);
  std::unique_lock lock{pending->mutex};
  if (began != AWS_OP_SUCCESS && !pending->answer) { // A provider that fails at once may or may not have called back.
    delete share;
    pending->answer = fail(errc::login_failed, aws_error_str(aws_last_error()));
  }
  pending->answered.wait_for(lock, stop, timeout, [&] { return pending->answer.has_value(); });
  return pending->answer.value_or(fail(errc::timed_out, "there was no answer within " + format_duration(timeout)))
      .map_error([&](const error& why) {
        return error{why.code, "found no AWS credentials in " + places_ + ": " + why.message};
      });
}

} // namespace weir::detail::aws
