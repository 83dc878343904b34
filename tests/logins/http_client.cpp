// SPDX-License-Identifier: Apache-2.0
#include "login_fixture.hpp"
#include "support/sockets.hpp"

#include <weir/protocol/detail/base64.hpp>
#include <weir/runtime/http/oauth.hpp>

using namespace weir;
using namespace weir::test;
namespace http = weir::detail::http;

namespace {

struct http_fixture {
  expected<http::response> get(const std::string& url, const std::stop_token& stop = {}) const {
    return http::client{options}.send({url}, stop);
  }

  expected<oauth_token> token_from(const http_reply& reply) {
    server.answer_with([reply](const http_call&) { return reply; });
    http::client once{options};
    return request_token(once, {server.url(), "i d", "hunter2&", "a b"});
  }

  static http_reply echo(const http_call& call) { return {201, call.method + ' ' + call.target + ' ' + call.body}; }

  http::client_options options;
  http_server server{echo};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(http_client, http_fixture)

BOOST_AUTO_TEST_CASE(a_request_carries_its_headers_and_body_and_any_status_is_a_response) {
  http::client client{options};
  BOOST_TEST(must(client.send({server.url() + "/a?b", {{"X-One", "1"}}, std::string{"x\0y", 3}})).body ==
             (std::string{"POST /a?b x\0y", 13}));
  BOOST_TEST(must(client.send({"http://u:p%40@" + server.address()})).status == 201);
  BOOST_TEST(server.calls().at(0).header("x-one") == "1");
  BOOST_TEST(server.calls().at(1).method == "GET");
  BOOST_TEST(server.calls().at(1).header("authorization") == "Basic dTpwQA==");
  BOOST_TEST(fails_with(client.send({server.url(), {{"X", "1\r\nY: 2"}}}), errc::invalid_option, "line end"));
}

BOOST_AUTO_TEST_CASE(only_http_and_https_are_spoken_and_no_redirect_is_followed) {
  const scratch_dir files;
  for (const auto& url : {"file://" + files.write("f", "x"), "ftp://" + server.address(), server.address()})
    BOOST_TEST(fails_with(get(url), errc::invalid_option, "http:// or https://"));
  const http_server other{echo};
  BOOST_TEST(fails_with(token_from({307, "", "Location: " + other.url() + "\r\n"}), errc::login_failed, "redirect"));
  BOOST_TEST(other.calls().empty());
}

BOOST_AUTO_TEST_CASE(an_error_shows_no_secret) {
  const closed_port closed;
  for (const auto& url : {"http://u:hunter2@" + closed.address() + "/?k=hunter2", std::string{"http://u:hunter2@["},
                          "http://" + closed.address() + "/hunter2@host"}) {
    const auto refused = get(url);
    BOOST_REQUIRE(!refused);
    BOOST_TEST(!contains(refused.error().message, "hunter2"));
  }
  const auto refused = token_from({401, R"({"error":"invalid_client","error_description":"not hunter2&"})"});
  BOOST_REQUIRE(fails_with(refused, errc::login_failed, "status 401: invalid_client"));
  BOOST_TEST(!contains(refused.error().message, "hunter2"));
}

BOOST_AUTO_TEST_CASE(a_body_has_a_limit_and_a_wait_ends_by_timeout_or_on_request) {
  options.max_body_size = 6;
  BOOST_TEST(must(get(server.url())).body == "GET / ");
  BOOST_TEST(fails_with(get(server.url() + "/a"), errc::record_too_large, "larger than 6"));
  server.answer_with([](const http_call&) { return http_reply{0}; });
  options.timeout = 50ms;
  BOOST_TEST(fails_with(get(server.url()), errc::timed_out, server.url()));
  options.timeout = 1h;
  const std::stop_source stop;
  server.answer_with([stop = stop](const http_call& call) mutable {
    if (call.target == "/stop")
      stop.request_stop();
    return http_reply{0};
  });
  BOOST_TEST(fails_with(get(server.url() + "/stop", stop.get_token()), errc::stopped, "cancelled"));
}

BOOST_AUTO_TEST_CASE(a_proxy_gets_the_request) {
  const closed_port closed;
  options.proxy = server.address();
  BOOST_TEST(must(get("http://" + closed.address() + "/a")).body == "GET http://" + closed.address() + "/a ");
}

BOOST_AUTO_TEST_CASE(tls_checks_the_server_and_sends_a_chain_from_files_or_memory) {
  const http_server secure{echo, {login_file("certs/broker.pem"), login_file("certs/ca.pem")}};
  const auto get_with = [&](const property_map& given, const std::string& url) {
    detail::sourced_map properties;
    for (const auto& [name, value] : given)
      properties["x.ssl." + name] = {name.ends_with("location") ? login_file("certs/" + value) : value, "test"};
    options.tls = must(http::read_tls_options(properties, "x."));
    return get(url);
  };
  property_map stores{{"truststore.location", "truststore.jks"},
                      {"keystore.location", "client.jks"},
                      {"keystore.password", "store-secret"},
                      {"key.password", "key-secret"}};
  BOOST_TEST(succeeds(get_with(stores, secure.url())));
  BOOST_TEST(succeeds(get_with(
      {{"ca.location", "intermediate.pem"}, {"keystore.location", "client.pem"}, {"key.password", "key-secret"}},
      secure.url())));
  BOOST_TEST(fails_with(get_with({{"ca.location", "ca.pem"}}, secure.url()), errc::tls_failed, "alert"));
  BOOST_TEST(fails_with(get_with({{"ca.location", "other-ca.pem"}}, secure.url()), errc::tls_failed, "certificate"));
  const scratch_dir files;
  const http_server misnamed{
      echo,
      {files.write("pem", read_file(login_file("certs/client2.key")) + read_file(login_file("certs/client2.crt")))}};
  BOOST_TEST(fails_with(get_with(stores, misnamed.url()), errc::tls_failed, "match"));
  stores["endpoint.identification.algorithm"] = "";
  BOOST_TEST(succeeds(get_with(stores, misnamed.url())));
}

BOOST_AUTO_TEST_CASE(a_token_ends_when_its_server_or_its_claim_says_whichever_is_first) {
  const auto ends_after = [&](std::chrono::seconds life, const std::string& token, const std::string& more) {
    const auto earliest = std::chrono::system_clock::now() + life - 1s;
    const auto end = must(token_from({200, R"({"access_token":")" + token + '"' + more + '}'})).expires;
    return end >= earliest && end <= std::chrono::system_clock::now() + life + 1s;
  };
  const auto jwt = [](std::chrono::seconds life) {
    return "h." + detail::to_base64url(R"({"exp":)" + std::to_string(seconds_from_now(life)) + '}') + ".s";
  };
  BOOST_TEST(ends_after(3600s, "opaque", R"(,"expires_in":3600.5)"));
  BOOST_TEST(ends_after(3600s, jwt(-600s), R"(,"expires_in":"3600")"));
  BOOST_TEST(ends_after(300s, "opaque", ""));
  for (const auto* more : {"", R"(,"expires_in":3600)"}) {
    const auto before = seconds_from_now(1200s);
    const auto end = must(token_from({200, R"({"access_token":")" + jwt(1200s) + '"' + more + '}'})).expires;
    BOOST_CHECK(end >= timestamp{std::chrono::seconds{before}} &&
                end <= timestamp{std::chrono::seconds{seconds_from_now(1200s)}});
  }
  BOOST_TEST(server.calls().at(0).body == "grant_type=client_credentials&scope=a%20b");
  BOOST_TEST(server.calls().at(0).header("authorization") == http::basic_login("i d:hunter2&"));
  BOOST_TEST(fails_with(token_from({200, R"({"access_token":"a","expires_in":0})"}), errc::login_failed, "expired"));
  for (const auto& body : words{"<html>", "[]", R"({"access_token":"a\nb"})", std::string(100'000, '[')})
    BOOST_TEST(fails_with(token_from({200, body}), errc::login_failed, "access_token"));
  BOOST_TEST(fails_with(token_from({503}), errc::unreachable, "503"));
}

BOOST_AUTO_TEST_SUITE_END()
