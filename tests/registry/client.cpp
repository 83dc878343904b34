// SPDX-License-Identifier: Apache-2.0
#include "codec_fixture.hpp"
#include "support/certificates.hpp"
#include "support/sockets.hpp"

#include <weir/protocol/detail/base64.hpp>
#include <weir/runtime/registry/schema_cache.hpp>

namespace weir::test {
namespace {

BOOST_FIXTURE_TEST_SUITE(client, codec_fixture)

BOOST_AUTO_TEST_CASE(no_failure_of_the_registry_is_the_fault_of_a_record_and_none_is_kept) {
  for (const auto& [reply, said] : std::vector<std::pair<http_reply, std::string>>{
           {{503, R"({"error_code":50003,"message":"no leader\u001b"})"}, R"(answers 503: no leader\u001b)"},
           {{429}, "answers 429"},
           {{401}, "does not accept the login"},
           {{403}, "lacks the right"},
           {{302, "", "Location: /elsewhere\r\n"}, "answers 302; check schema.registry.url"},
           {{404, R"({"error_code":404})"}, "answers 404; check schema.registry.url"},
           {{404, R"({"error_code":40401})"}, "answers 404"},
           {{200, "<html>"}, "other than JSON"},
           {{200, "[]"}, "it has no schema"},
           {{200, R"({"schema":"x","schemaType":"XML"})"}, "schemaType XML"},
           {{200, R"({"schema":"x","references":[7]})"}, "lacks its subject"},
           {{200, std::string(9 << 20, ' ')}, "127.0.0.1"}}) {
    use({{"schema.registry.missing.id.timeout.ms", "0"}});
    registry.fail_with(reply);
    BOOST_TEST(fails_with(read(seven), errc::try_later, said));
    registry.recover();
    AWAIT(read(seven).has_value());
  }
}

BOOST_AUTO_TEST_CASE(ten_thousand_records_with_one_unknown_id_make_a_few_requests) {
  use({{"missing.id.cache.ttl.sec", "600"}});
  BOOST_TEST(fails_with(read(fake_registry::frame(77)), errc::try_later, "give schema.registry.skip.ids=77"));
  int held = 0;
  for (int count = 0; count < 10'000; ++count)
    held += try_read(fake_registry::frame(77)).error().code == errc::try_later ? 1 : 0;
  BOOST_TEST(held == 10'000);
  CHECK_SAME(registry.targets(), (std::vector{"/schemas/ids/77?subject=orders-value"s, "/schemas/ids/77"s}));
}

BOOST_AUTO_TEST_CASE(properties_make_an_id_that_never_resolves_malformed) {
  use({{"schema.registry.skip.ids", "1, ABABABAB-abab-abab-abab-ababababab01"}});
  BOOST_TEST(fails_with(read(seven), errc::malformed_record, "among schema.registry.skip.ids"));
  BOOST_TEST(fails_with(read(fake_registry::guid_frame(1)), errc::malformed_record, "skip.ids"));
  use({{"schema.registry.missing.id.timeout.ms", "100"}});
  const auto began = std::chrono::steady_clock::now();
  const auto unknown = fake_registry::frame(2) + "\x0e";
  AWAIT(fails_with(read(unknown), errc::malformed_record, "has lacked the schema 2"));
  BOOST_CHECK(std::chrono::steady_clock::now() - began >= 100ms);
  registry.add("orders-value", shop::old_order);
  AWAIT(read(unknown).has_value());
}

BOOST_AUTO_TEST_CASE(a_call_that_hangs_holds_up_no_other_schema_and_no_stop) {
  use({{"http.read.timeout.ms", "3600000"}});
  registry.fail_with([](const http_call& call) {
    return call.target.starts_with("/schemas/ids/9") ? std::optional{http_reply{0}} : std::nullopt;
  });
  BOOST_TEST(fails_with(try_read(fake_registry::frame(9)), errc::try_later, ""));
  BOOST_TEST(succeeds(read(seven)));
  AWAIT(fails_with(try_read(fake_registry::frame(9)), errc::try_later, "has not answered yet"));
  BOOST_TEST(registry.calls().size() == 2U);
  shared_setup.reset();
}

BOOST_AUTO_TEST_CASE(the_next_url_serves_when_one_is_dead_or_silent) {
  const closed_port dead;
  const http_server silent{[](const http_call&) { return http_reply{0}; }};
  use({{"schema.registry.url", "http://" + dead.address() + ", " + silent.url() + ',' + registry.url() + '/'},
       {"schema.registry.http.read.timeout.ms", "500"}});
  AWAIT(read(seven).has_value());
  AWAIT(!silent.calls().empty());
}

BOOST_AUTO_TEST_CASE(an_id_is_missing_only_if_every_url_says_so) {
  const fake_registry empty;
  const closed_port dead;
  const auto with_urls = [this](const std::string& urls) {
    use({{"schema.registry.url", urls}, {"schema.registry.missing.id.timeout.ms", "0"}});
  };
  with_urls(empty.url() + ',' + registry.url());
  BOOST_TEST(succeeds(read(seven)));
  AWAIT(fails_with(read(fake_registry::frame(2)), errc::malformed_record, "has lacked the schema 2"));
  for (const auto& urls : {empty.url() + ",http://" + dead.address(), "http://" + dead.address() + ',' + empty.url()}) {
    with_urls(urls);
    BOOST_TEST(fails_with(read(seven), errc::try_later, dead.address()));
  }
  registry.fail_with([](const http_call& call) {
    return call.target.ends_with("-value") ? std::optional{http_reply{404, R"({"error_code":40403})"}} : std::nullopt;
  });
  with_urls("http://" + dead.address() + ',' + registry.url());
  BOOST_TEST(succeeds(read(seven)));
}

BOOST_AUTO_TEST_CASE(a_proxy_gets_the_calls) {
  const closed_port nobody;
  const http_server proxy{
      [](const http_call&) { return http_reply{200, nlohmann::json{{"schema", shop::old_order}}.dump()}; }};
  const auto address = proxy.address();
  use({{"schema.registry.url", "http://" + nobody.address()},
       {"proxy.host", "127.0.0.1"},
       {"proxy.port", address.substr(address.find(':') + 1)}});
  BOOST_TEST(succeeds(read(seven)));
  BOOST_TEST(proxy.calls().at(0).target.starts_with("http://" + nobody.address() + "/schemas/ids/1"));
}

BOOST_AUTO_TEST_CASE(each_fixed_login_is_sent_and_no_error_repeats_its_secret) {
  const auto basic = "Basic " + detail::to_base64("ann:hunter2");
  const auto with_login = "http://ann:hunter2@" + registry.address();
  for (const auto& [properties, sent] : std::vector<std::pair<property_map, std::string>>{
           {{{"schema.registry.url", with_login}}, basic},
           {{{"basic.auth.credentials.source", "USER_INFO"},
             {"basic.auth.user.info", "ann:hunter2"},
             {"schema.registry.url", "http://bob:other@" + registry.address()}},
            basic},
           {{{"schema.registry.basic.auth.user.info", "ann:hunter2"}}, basic},
           {{{"basic.auth.credentials.source", "SASL_INHERIT"}, {"sasl.username", "ann"}, {"sasl.password", "hunter2"}},
            basic},
           {{{"bearer.auth.credentials.source", "STATIC_TOKEN"}, {"bearer.auth.token", "hunter2"}},
            "Bearer hunter2"}}) {
    use(properties);
    registry.fail_with([](const http_call& call) {
      return http_reply{500, nlohmann::json{{"message", "hunter2 in " + call.header("authorization")}}.dump()};
    });
    const auto failed = read(seven);
    BOOST_TEST(registry.calls().back().header("authorization") == sent);
    BOOST_TEST(fails_with(failed, errc::try_later, "answers 500: ******** in B"));
    BOOST_TEST(!contains(failed.error().message, "hunter2"));
    BOOST_TEST(!contains(failed.error().message, basic.substr(6)));
  }
}

BOOST_AUTO_TEST_CASE(a_token_comes_from_the_issuer_and_is_replaced_after_a_401) {
  for (const auto* const source : {"OAUTHBEARER", "SASL_OAUTHBEARER_INHERIT"}) {
    const http_server issuer{[count = 0](const http_call&) mutable {
      return http_reply{200,
                        nlohmann::json{{"access_token", 't' + std::to_string(++count)}, {"expires_in", 3600}}.dump()};
    }};
    const bool inherits = source != "OAUTHBEARER"s;
    const std::string prefix = inherits ? "sasl.oauthbearer." : "bearer.auth.";
    use({{"bearer.auth.credentials.source", source},
         {prefix + (inherits ? "token" : "issuer") + ".endpoint.url", issuer.url()},
         {prefix + "client.id", "ann"},
         {prefix + "client.secret", "hunter2"},
         {"bearer.auth.scope", "schemas"},
         {"bearer.auth.logical.cluster", "lsrc-1"},
         {"bearer.auth.identity.pool.id", "pool-1"}});
    registry.fail_with([](const http_call& call) {
      return call.header("authorization") == "Bearer t1" ? std::optional{http_reply{401}} : std::nullopt;
    });
    AWAIT(read(seven).has_value());
    const auto last = registry.calls().back();
    BOOST_TEST(last.header("authorization") == "Bearer t2");
    BOOST_TEST(last.header("target-sr-cluster") + last.header("confluent-identity-pool-id") == "lsrc-1pool-1");
    BOOST_TEST(issuer.calls().at(0).field("scope") == "schemas");
    shared_setup.reset();
  }
  use({{"bearer.auth.credentials.source", "SASL_OAUTHBEARER_INHERIT"}});
  shared_setup->token_provider = [] { return oauth_token{"kafkas"}; };
  must(read(seven));
  BOOST_TEST(registry.calls().back().header("authorization") == "Bearer kafkas");
}

BOOST_AUTO_TEST_CASE(tls_takes_javas_stores_and_refuses_a_stranger) {
  fake_registry secure{{cert_file("broker.pem"), cert_file("ca.pem")}};
  secure.add("orders-value", shop::old_order);
  property_map properties{{"schema.registry.url", secure.url()},
                          {"schema.registry.ssl.keystore.location", cert_file("client.p12")},
                          {"schema.registry.ssl.keystore.password", "store-secret"}};
  use(properties);
  BOOST_TEST(fails_with(read(seven), errc::try_later, "certificate"));
  BOOST_TEST(secure.calls().empty());
  properties.insert({{"schema.registry.ssl.truststore.location", cert_file("truststore.p12")},
                     {"schema.registry.ssl.truststore.password", "store-secret"}});
  use(properties);
  BOOST_TEST(succeeds(read(seven)));
}

BOOST_AUTO_TEST_CASE(a_wrong_property_is_refused_at_the_start_without_its_value) {
  for (const auto& [name, value] :
       std::vector<std::pair<std::string, std::string>>{{"schema.registry.url", "mock://hunter2"},
                                                        {"schema.registry.url", "ftp://ann:hunter2@127.0.0.1"},
                                                        {"schema.registry.url", "http://127.0.0.1/?key=hunter2"},
                                                        {"basic.auth.user.info", "hunter2"},
                                                        {"basic.auth.credentials.source", "hunter2"},
                                                        {"basic.auth.credentials.source", "USER_INFO"},
                                                        {"bearer.auth.credentials.source", "OAUTHBEARER"},
                                                        {"proxy.host", "127.0.0.1"},
                                                        {"http.read.timeout.ms", "0"},
                                                        {"use.latest.version", "hunter2"},
                                                        {"schema.registry.skip.ids", "hunter2"},
                                                        {"schema.registry.context", "eu"},
                                                        {"key.schema.id.serializer", "hunter2"}}) {
    use({{name, value}});
    const auto checked = codec<shop::order>::check_setup(context());
    BOOST_REQUIRE(fails_with(checked, errc::invalid_option, "the test: " + name));
    BOOST_TEST(!contains(checked.error().message, "hunter2"));
  }
}

BOOST_AUTO_TEST_CASE(the_cache_drops_the_schema_that_was_used_least_recently) {
  using namespace detail::registry;
  std::atomic<int> calls = 0;
  schema_cache cache{std::make_shared<const options>()};
  const auto get = [&](const std::string& key) {
    const auto load = [&calls](connection&) -> or_call_error<shared_schema> {
      ++calls;
      return std::make_shared<const known_schema>(schema{}, registration{.bytes = schema_cache::max_bytes / 2});
    };
    AWAIT(cache.get(key, load, true).found != nullptr);
    return calls.load();
  };
  CHECK_SAME((std::vector{get("a"), get("b"), get("a"), get("c"), get("a"), get("b")}),
             (std::vector{1, 2, 2, 3, 3, 4}));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace
} // namespace weir::test
