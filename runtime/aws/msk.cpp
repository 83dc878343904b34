// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/aws/msk.hpp>

#include <weir/protocol/detail/base64.hpp>
#include <weir/runtime/aws/role.hpp>
#include <weir/runtime/aws/signer.hpp>
#include <weir/runtime/http/token_logins.hpp>

#include <re2/re2.h>

namespace weir::detail {

namespace aws {

namespace {

using http::environment_variable;

std::string first_given(std::initializer_list<std::string> choices) {
  const auto* found = std::ranges::find_if_not(choices, &std::string::empty);
  return found == choices.end() ? "" : *found;
}

/// Gets the credentials of a login, and signs its tokens.
struct msk_source {
  std::string region;
  http::client_options via;
  role assumed;                           ///< Its ARN is empty if there is none.
  credentials given;                      ///< Those in the properties.
  std::optional<credentials_chain> chain; ///< Absent if they are given.

  expected<oauth_token> operator()(const std::stop_token& stop) const {
    auto keys = chain ? chain->get(via.timeout, stop) : given;
    if (keys && !assumed.arn.empty()) {
      http::client once{via};
      keys = assume_role(assumed, *keys, once, stop);
    }
    return keys.and_then([this](const credentials& signer) {
      return msk_token(region, signer, std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
    });
  }
};

role role_of(const settings& options, const std::string& brokers_region) {
  const auto region = first_given({options.property("sasl.aws.sts.region"), brokers_region});
  return {
      options.property("sasl.aws.role.arn"), first_given({options.property("sasl.aws.role.session.name"), "weir"}),
      options.property("sasl.aws.role.external.id"), region,
      first_given({environment_variable("AWS_ENDPOINT_URL_STS"), environment_variable("AWS_ENDPOINT_URL"),
                   "https://sts." + region + (region.starts_with("cn-") ? ".amazonaws.com.cn" : ".amazonaws.com")})};
}

expected<token_source> make_msk_source(const settings& options) {
  const auto via = http::token_client_options(options);
  if (!via)
    return fail(via.error());
  const auto region = first_given({options.property("sasl.aws.region"), region_of_brokers(options.brokers),
                                   environment_variable("AWS_REGION"), environment_variable("AWS_DEFAULT_REGION")});
  msk_source source{region,
                    *via,
                    role_of(options, region),
                    {options.property("sasl.aws.access.key.id"), options.property("sasl.aws.secret.access.key"),
                     options.property("sasl.aws.session.token")},
                    std::nullopt};
  if (region.empty())
    return fail(errc::invalid_option, "the brokers' names do not tell their AWS region; set sasl.aws.region, or the "
                                      "variable AWS_REGION");
  if (const RE2 form{"[a-z0-9-]{1,40}"}; !RE2::FullMatch(region, form) || !RE2::FullMatch(source.assumed.region, form))
    return fail(errc::invalid_option, "an AWS region must have the form of eu-west-1");
  if (source.given.access_key_id.empty() != source.given.secret_access_key.empty())
    return fail(errc::invalid_option, "an AWS access key needs both its id and its secret");
  if (!source.given.access_key_id.empty())
    return source;
  return credentials_chain::make(options.property("sasl.aws.profile")).map([&](credentials_chain chain) {
    source.chain = std::move(chain);
    return token_source{source};
  });
}

} // namespace

std::string region_of_brokers(const std::string& brokers) {
  std::string region;
  RE2::PartialMatch(brokers, R"(\.kafka(?:-[a-z]+)?\.([a-z0-9-]+)\.(?:amazonaws\.com|api\.aws|on\.aws))", &region);
  return region;
}

expected<oauth_token> msk_token(const std::string& region, const credentials& signer, timestamp now) {
  if (signer.expires <= now)
    return fail(errc::login_failed, "the AWS credentials have expired");
  const auto host = "kafka." + region + ".amazonaws.com";
  return presign({"kafka-cluster", region, host, "/?Action=kafka-cluster%3AConnect"}, signer, now)
      .map([&](const std::string& target) {
        return oauth_token{to_base64url("https://" + host + target + "&User-Agent=weir"),
                           std::min(now + signature_life, signer.expires)};
      });
}

} // namespace aws

const token_source_maker weir_aws_tokens = aws::make_msk_source;

} // namespace weir::detail
