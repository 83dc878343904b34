// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/tokens.hpp>

#include <weir/config/detail/properties/token_login.hpp>
#include <weir/runtime/kafka/token_cache.hpp>

namespace weir::detail::kafka {

namespace {

timestamp wall_time() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

/// What a `token_provider` holds once it is shared.
struct shared_tokens {
  std::shared_ptr<token_cache> cache;

  expected<oauth_token> operator()() const { return cache->get({}); }
};

expected<token_source> make_token_source(token_login login, const settings& options) {
  const bool is_amazons = login == token_login::amazon_msk;
  if (const auto* make = is_amazons ? &weir_aws_tokens : &weir_http_tokens)
    return (*make)(options);
  return fail(errc::unsupported,
              std::string{is_amazons ? "the login to Amazon MSK needs weir::aws, which this program lacks; build Weir "
                                       "with -DWEIR_WITH_AWS=ON and link that target"
                                     : "the login to Google's Kafka needs weir::http, which this program lacks; link "
                                       "that target"} +
                  ", or get the tokens in consumer_options::token_provider");
}

} // namespace

expected<void> share_tokens(settings& options) {
  const auto share = [&](token_source source, bool is_builtin) {
    options.token_provider =
        shared_tokens{std::make_shared<token_cache>(std::move(source), is_builtin, logger{options.logger}, wall_time)};
  };
  if (options.token_provider)
    share([provider = options.token_provider](const std::stop_token&) { return provider(); }, false);
  else if (const auto login = token_login_of(options.properties); login != token_login::none)
    return make_token_source(login, options).map([&](token_source source) { share(std::move(source), true); });
  return {};
}

expected<void> replace_tokens(settings& options) {
  const auto* shared = options.token_provider.target<shared_tokens>();
  if (options.token_provider && !(shared && shared->cache->is_builtin()))
    return {};
  options.token_provider = {};
  return check_token_source(options).and_then([&] { return share_tokens(options); });
}

token_provider until_closing(token_provider shared, std::stop_token closing) {
  if (const auto* known = shared.target<shared_tokens>())
    return [cache = known->cache, closing = std::move(closing)] { return cache->get(closing); };
  return shared;
}

} // namespace weir::detail::kafka
