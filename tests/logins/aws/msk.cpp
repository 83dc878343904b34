// SPDX-License-Identifier: Apache-2.0
// Amazon MSK, with aws-c-auth and stand-ins for AWS's servers and for the broker's check.
#include "logins/login_fixture.hpp"

#include <weir/protocol/detail/base64.hpp>
#include <weir/runtime/aws/msk.hpp>

#include <spdlog/fmt/chrono.h>

#include <span>

using namespace weir;
using namespace weir::test;
namespace aws = weir::detail::aws;

namespace {

/// The keys are those that scripts/lib/CloudValidator.java knows. A role's principal is its session's name.
http_server::handler aws_servers(std::chrono::seconds life) {
  return [life](const http_call& call) -> http_reply {
    const auto end = seconds_from_now(life);
    const auto fill = [&](fmt::format_string<std::string, std::int64_t, std::string> form, const std::string& name) {
      return http_reply{200, fmt::format(form, fmt::format("{}.{}", name, end), std::int64_t{end},
                                         fmt::format("{:%FT%TZ}", fmt::gmtime(end)))};
    };
    if (call.target == "/container")
      return fill(
          R"({{"AccessKeyId":"{0}","SecretAccessKey":"secret-of-{0}","Token":"ends={1}/+","Expiration":"{2}"}})",
          "task");
    if (call.field("Action") != "AssumeRole" || call.field("RoleArn") != "arn:aws:iam::1:role/reader" ||
        call.field("X-Amz-Signature").empty())
      return {403, "<Error><Code>AccessDenied</Code><Message>not this role</Message></Error>"};
    return fill("<Credentials><AccessKeyId>{0}</AccessKeyId><SecretAccessKey>secret-of-{0}</SecretAccessKey>"
                "<SessionToken>\n ends={1}/+\n</SessionToken><Expiration>{2}</Expiration></Credentials>",
                call.field("RoleSessionName"));
  };
}

struct msk_fixture : login_fixture {
  msk_fixture() {
    cloud.answer_with(aws_servers(1h));
    use_module("");
  }

  /// The file of Amazon's guide.
  void use_module(const std::string& jaas_options) {
    use("cloud", "security.protocol = SASL_SSL\nsasl.mechanism = AWS_MSK_IAM\n"
                 "sasl.jaas.config = software.amazon.msk.auth.iam.IAMLoginModule required " +
                     jaas_options +
                     ";\nsasl.client.callback.handler.class = software.amazon.msk.auth.iam.IAMClientCallbackHandler\n");
  }

  http_server& cloud = stand_ins::get().cloud;
  const std::string reader_role = R"(awsRoleArn="arn:aws:iam::1:role/reader")";
};

} // namespace

BOOST_AUTO_TEST_SUITE(msk)

BOOST_AUTO_TEST_CASE(a_token_has_the_signature_of_amazons_signer_and_ends_with_its_credentials) {
  const timestamp now{1'767'225'600s};
  aws::credentials keys{"test-key", "test-secret", "a+b/c="};
  const auto token = must(aws::msk_token("us-east-1", keys, now));
  const auto url = detail::from_base64url(token.value).value_or("");
  BOOST_TEST(url.starts_with("https://kafka.us-east-1.amazonaws.com/?Action=kafka-cluster%3AConnect&"), url);
  BOOST_TEST(contains(url, "X-Amz-Signature=f26e4ba388bc38d91e1bc37b356f768076915c8c030008cac360ba43369989e3"));
  BOOST_CHECK(token.expires == now + 15min);
  keys.expires = now + 1min;
  BOOST_CHECK(must(aws::msk_token("us-east-1", keys, now)).expires == keys.expires);
  BOOST_TEST(fails_with(aws::msk_token("us-east-1", keys, keys.expires), errc::login_failed, "have expired"));
}

BOOST_AUTO_TEST_CASE(the_region_is_read_from_a_brokers_name) {
  BOOST_TEST(aws::region_of_brokers("b-1.demo.abc.c2.kafka.eu-west-1.amazonaws.com:9098,x") == "eu-west-1");
  BOOST_TEST(aws::region_of_brokers("boot-a.c1.kafka-serverless.cn-north-1.amazonaws.com.cn:9098") == "cn-north-1");
  BOOST_TEST(aws::region_of_brokers("kafka.example:9098").empty());
}

BOOST_FIXTURE_TEST_CASE(amazons_file_logs_in_with_a_containers_credentials, msk_fixture) {
  check_all_clients("task");
}

BOOST_FIXTURE_TEST_CASE(credentials_come_from_the_environment_a_profile_a_process_or_a_role, msk_fixture) {
  const words keys{"AWS_ACCESS_KEY_ID=ann", "AWS_SECRET_ACCESS_KEY=secret-of-ann"};
  BOOST_TEST(command_is("ann", keys));
  const auto printed = files.write("keys.json", R"({"Version":1,"AccessKeyId":"cy","SecretAccessKey":"secret-of-cy"})");
  const auto profiles = "AWS_CONFIG_FILE=" +
                        files.write("config", "[profile bo]\naws_access_key_id=bo\naws_secret_access_key=secret-of-bo\n"
                                              "[profile cy]\ncredential_process=cat " +
                                                  printed);
  BOOST_TEST(command_is("cy", {profiles, "AWS_PROFILE=cy"}));
  use_module(R"(awsProfileName="bo")");
  BOOST_TEST(command_is("bo", concat(keys, {profiles})));
  use("cloud", "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\nsasl.login.callback.handler.class=software."
               "amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler\nsasl.jaas.config=org.apache.kafka.common."
               "security.oauthbearer.OAuthBearerLoginModule required " +
                   reader_role + R"( awsRoleSessionName="di" awsStsRegion="us-west-2" awsRoleExternalId="x/y";)");
  BOOST_TEST(command_is("di", keys));
  BOOST_TEST(cloud.calls().back().field("ExternalId") == "x/y");
  BOOST_TEST(cloud.calls().back().field("X-Amz-Credential").starts_with("ann/"));
  BOOST_TEST(contains(cloud.calls().back().field("X-Amz-Credential"), "/us-west-2/sts/"));
}

BOOST_FIXTURE_TEST_CASE(a_wrong_secret_or_role_and_missing_credentials_or_region_are_named, msk_fixture) {
  const auto errors_with = [this](const words& environment) {
    return run_weir(environment, {"produce", "-t", topic}).errors;
  };
  BOOST_TEST(contains(errors_with({"AWS_ACCESS_KEY_ID=ann", "AWS_SECRET_ACCESS_KEY=wrong"}), "invalid_token"));
  BOOST_TEST(contains(errors_with({"-u", "AWS_CONTAINER_CREDENTIALS_FULL_URI"}),
                      "found no AWS credentials in the environment"));
  BOOST_TEST(contains(errors_with({"AWS_REGION="}), "set sasl.aws.region"));
  use_module(R"(awsProfileName="none")");
  const auto failing = files.write("config", "[profile none]\ncredential_process=false\n");
  BOOST_TEST(contains(errors_with({"AWS_CONFIG_FILE=" + failing}), "found no AWS credentials in the profile 'none': "));
  BOOST_TEST(fails_with(try_spawn(), errc::login_failed, "found no AWS credentials in the profile 'none'"));
  use_module(R"(awsRoleArn="other")");
  BOOST_TEST(fails_with(try_spawn(), errc::login_failed, "403 AccessDenied: not this role"));
}

BOOST_FIXTURE_TEST_CASE(a_role_that_ends_before_its_token_renews_three_times_under_one_name, msk_fixture) {
  cloud.answer_with(aws_servers(5s));
  use_module(reader_role);
  const auto earlier = cloud.calls().size();
  const auto sessions = [&] {
    words names;
    const auto calls = cloud.calls();
    for (const auto& call : std::span{calls}.subspan(earlier))
      if (call.field("Action") == "AssumeRole")
        names.push_back(call.field("RoleSessionName"));
    return names;
  };
  check_renewal([&] { return sessions().size() >= 8; }); // The consumer and the producer each have tokens.
  BOOST_TEST(std::ranges::all_of(sessions(), [](const std::string& name) { return name == "weir"; }));
  BOOST_TEST(!contains(read_file(login_file("broker.log")), "Cannot change principals"));
}

BOOST_AUTO_TEST_SUITE_END()
