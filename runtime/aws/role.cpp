// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/aws/role.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/aws/signer.hpp>
#include <weir/runtime/http/url.hpp>

#include <aws/common/date_time.h>
#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

namespace weir::detail::aws {

namespace {

/// The text of the first element of that name. Keys and codes hold no character that XML would escape.
std::string element_text(const std::string& xml, const std::string& name) {
  std::string text;
  RE2::PartialMatch(xml, fmt::format(R"(<{0}>\s*([^<]*?)\s*</{0}>)", name), &text);
  return text;
}

expected<credentials> read_role(const http::response& answer) {
  const auto& xml = answer.body;
  if (!answer.is_success()) {
    const auto code = element_text(xml, "Code");
    // The message for a wrong signature quotes the request, with its session token.
    const auto message = code == "AccessDenied" ? ": " + element_text(xml, "Message") : "";
    return fail(
        answer.status >= 500 || code == "Throttling" ? errc::unreachable : errc::login_failed,
        printable(fmt::format("STS answers with the status {} {}{}", answer.status, code, message).substr(0, 600)));
  }
  credentials found{element_text(xml, "AccessKeyId"), element_text(xml, "SecretAccessKey"),
                    element_text(xml, "SessionToken")};
  const auto end = element_text(xml, "Expiration");
  const auto cursor = aws_byte_cursor_from_array(end.data(), end.size());
  aws_date_time time{};
  if (found.access_key_id.empty() || found.secret_access_key.empty() ||
      aws_date_time_init_from_str_cursor(&time, &cursor, AWS_DATE_FORMAT_ISO_8601) != AWS_OP_SUCCESS)
    return fail(errc::login_failed, "the answer of STS holds no credentials");
  found.expires = timestamp{std::chrono::seconds{time.timestamp}};
  return found;
}

} // namespace

expected<credentials> assume_role(const role& wanted, const credentials& caller, http::client& via,
                                  const std::stop_token& stop) {
  std::string scheme;
  std::string host;
  if (!RE2::FullMatch(wanted.endpoint, R"((https?://)([\w.:\[\]-]+)/?)", &scheme, &host))
    return fail(errc::invalid_option, "AWS_ENDPOINT_URL_STS or AWS_ENDPOINT_URL is not a URL with a host alone");
  auto target = fmt::format("/?Action=AssumeRole&Version=2011-06-15&RoleArn={}&RoleSessionName={}",
                            http::percent_encoded(wanted.arn), http::percent_encoded(wanted.session_name));
  if (!wanted.external_id.empty())
    target += "&ExternalId=" + http::percent_encoded(wanted.external_id);
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  return presign({"sts", wanted.region, host, target}, caller, now)
      .and_then([&](const std::string& signed_target) {
        return via.send({scheme + host + signed_target, {{"Host", host}}}, stop);
      })
      .and_then(read_role)
      .map_error([&](const error& why) {
        return error{why.code, fmt::format("cannot assume the role {}: {}", printable(wanted.arn), why.message)};
      });
}

} // namespace weir::detail::aws
