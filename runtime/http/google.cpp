// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/files.hpp>
#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/pem.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/protocol/detail/base64.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/http/json_members.hpp>
#include <weir/runtime/http/oauth.hpp>
#include <weir/runtime/http/token_logins.hpp>

#include <nlohmann/json.hpp>
#include <spdlog/fmt/fmt.h>

#include <filesystem>

namespace weir::detail::http {

namespace {

constexpr auto* principal_variable = "GOOGLE_MANAGED_KAFKA_AUTH_PRINCIPAL";

std::int64_t epoch_seconds(std::chrono::system_clock::time_point time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

std::string jwt_part(const nlohmann::json& object) {
  return to_base64url(object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

expected<std::string> signed_jwt(const nlohmann::json& header, const nlohmann::json& claims, const std::string& pem) {
  const loading::openssl_error_scope errors;
  const loading::owned<BIO, BIO_free> input{BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size()))};
  std::string no_password; // Without one, OpenSSL would ask at the terminal.
  const loading::key_ptr key{PEM_read_bio_PrivateKey(input.get(), nullptr, nullptr, no_password.data())};
  if (!key || EVP_PKEY_get_base_id(key.get()) != EVP_PKEY_RSA)
    return fail(errc::login_failed, "the private_key of Google's credentials is no RSA key in PEM");
  const auto text = jwt_part(header) + '.' + jwt_part(claims);
  const loading::owned<EVP_MD_CTX, EVP_MD_CTX_free> signer{EVP_MD_CTX_new()};
  auto size = static_cast<std::size_t>(EVP_PKEY_get_size(key.get()));
  std::string signature(size, '\0');
  if (!signer || EVP_DigestSignInit(signer.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(signer.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(text.data()), text.size()) != 1)
    return fail(errc::login_failed, "OpenSSL cannot sign with the private_key of Google's credentials");
  return text + '.' + to_base64url(signature.substr(0, size));
}

/// The three functions below give an access token, with the account's email as its principal if they know it.
expected<oauth_token> service_account_token(property_map file, client& via, const std::stop_token& stop) {
  const auto now = epoch_seconds(std::chrono::system_clock::now());
  const nlohmann::json claims{{"iss", file["client_email"]},
                              {"scope", "https://www.googleapis.com/auth/cloud-platform"},
                              {"aud", file["token_uri"]},
                              {"iat", now},
                              {"exp", now + 3600}};
  return signed_jwt({{"alg", "RS256"}, {"typ", "JWT"}, {"kid", file["private_key_id"]}}, claims, file["private_key"])
      .and_then([&](const std::string& assertion) {
        const header_list form{{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"}, {"assertion", assertion}};
        return request_token(via, form_request(file["token_uri"], form), assertion, stop);
      })
      .map([&](const oauth_token& token) { return oauth_token{token.value, token.expires, file["client_email"]}; });
}

expected<oauth_token> user_token(property_map file, client& via, const std::stop_token& stop) {
  header_list form{{"grant_type", "refresh_token"}};
  for (const auto* name : {"client_id", "client_secret", "refresh_token"})
    form.emplace_back(name, file[name]);
  return request_token(via, form_request(file["token_uri"], form), file["refresh_token"], stop)
      .map([&](const oauth_token& token) { return oauth_token{token.value, token.expires, file["account"]}; });
}

expected<oauth_token> metadata_token(const std::string& host, client& via, const std::stop_token& stop) {
  const auto asking_for = [&](std::string_view item) {
    return request{fmt::format("http://{}/computeMetadata/v1/instance/service-accounts/default/{}", host, item),
                   {{"Metadata-Flavor", "Google"}}};
  };
  return request_token(via, asking_for("token"), "", stop)
      .and_then([&](const oauth_token& token) {
        return via.send(asking_for("email"), stop).map([&](const response& email) {
          return oauth_token{token.value, token.expires,
                             email.is_success() ? std::string{loading::trimmed(email.body)} : ""};
        });
      })
      .map_error([](const error& why) {
        return error{why.code, "GOOGLE_APPLICATION_CREDENTIALS is not set, and Google's metadata server gives no "
                               "token: " +
                                   why.message};
      });
}

/// The file is read for each token, so that a rotated key needs no restart.
expected<property_map> read_google_credentials(const std::string& path) {
  const auto refuse = [&](const std::string& why, errc code = errc::invalid_option) {
    return fail(code, fmt::format("Google's credentials in {} cannot be used: {}", loading::shown_value(path), why));
  };
  const auto text = loading::read_regular_file(path, loading::max_text_size);
  if (!text)
    return refuse(text.error().message);
  auto file = read_json_members(*text);
  if (file["type"].empty())
    return refuse("it is not JSON with a type");
  if (!loading::is_among(file["type"], {"service_account", "authorized_user"}))
    return refuse("Weir knows the types service_account and authorized_user; for others, run Google's local token "
                  "server, and log in with client credentials",
                  errc::unsupported);
  file.try_emplace("token_uri", "https://oauth2.googleapis.com/token");
  return file;
}

/// Empty if there is no such file.
std::string google_credentials_path() {
  if (auto named = environment_variable("GOOGLE_APPLICATION_CREDENTIALS"); !named.empty())
    return named;
  const auto folder = environment_variable("CLOUDSDK_CONFIG");
  const auto path = (folder.empty() ? environment_variable("HOME") + "/.config/gcloud" : folder) +
                    "/application_default_credentials.json";
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) ? path : "";
}

expected<oauth_token> as_kafka_token(oauth_token access, const std::string& named_principal) {
  access.principal = named_principal.empty() ? access.principal : named_principal;
  if (access.principal.empty())
    return fail(errc::login_failed,
                fmt::format("Google's credentials name no account; put its email into {}", principal_variable));
  const nlohmann::json claims{{"exp", epoch_seconds(access.expires)},
                              {"iat", epoch_seconds(std::chrono::system_clock::now())},
                              {"scope", "kafka"},
                              {"sub", access.principal}};
  access.value = fmt::format("{}.{}.{}", jwt_part({{"typ", "JWT"}, {"alg", "GOOG_OAUTH2_TOKEN"}}), jwt_part(claims),
                             to_base64url(access.value));
  return access;
}

expected<token_source> access_token_source(client_options via) {
  if (const auto path = google_credentials_path(); !path.empty())
    return read_google_credentials(path).map([&](const property_map&) -> token_source {
      return [path, via](const std::stop_token& stop) {
        return read_google_credentials(path).and_then([&](const property_map& file) {
          client once{via};
          return file.at("type") == "service_account" ? service_account_token(file, once, stop)
                                                      : user_token(file, once, stop);
        });
      };
    });
  if (loading::lower_case(environment_variable("NO_GCE_CHECK")) == "true")
    return fail(errc::login_failed,
                "there are no Google credentials: GOOGLE_APPLICATION_CREDENTIALS is not set, gcloud "
                "has left none, and NO_GCE_CHECK turns the metadata server off");
  via.proxy = "";
  const auto host = environment_variable("GCE_METADATA_HOST");
  return [via, host = host.empty() ? "metadata.google.internal" : host](const std::stop_token& stop) {
    client once{via};
    return metadata_token(host, once, stop);
  };
}

} // namespace

expected<token_source> make_google_source(const settings& options) {
  return token_client_options(options).and_then(access_token_source).map([](token_source access) -> token_source {
    return [access = std::move(access), principal = environment_variable(principal_variable)](const auto& stop) {
      return access(stop).and_then([&](const oauth_token& token) { return as_kafka_token(token, principal); });
    };
  });
}

} // namespace weir::detail::http
