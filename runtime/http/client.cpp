// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/http/client.hpp>

#include <weir/protocol/detail/base64.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/http/url.hpp>

#include <curl/curl.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace weir::detail::http {

namespace {

using curl_headers = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

/// One request, with all that libcurl points to while it runs.
class transfer {
public:
  explicit transfer(const client_options& options) : options_{options} {}

  expected<void> prepare(const request& wanted, const url_parts& url) {
    set(CURLOPT_URL, wanted.url.c_str());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_USERAGENT, "weir");
    set(CURLOPT_ERRORBUFFER, problem_.data());
    set(CURLOPT_CONNECTTIMEOUT_MS, std::max<long>(options_.connect_timeout.count(), 1));
    set(CURLOPT_TIMEOUT_MS, std::max<long>(options_.timeout.count(), 1));
    set(CURLOPT_WRITEFUNCTION, &transfer::receive);
    set(CURLOPT_WRITEDATA, this);
#if LIBCURL_VERSION_NUM >= 0x075700
    set(CURLOPT_QUICK_EXIT, 1L); // A request that ends early does not wait for its name lookup.
#endif
    if (options_.proxy || url.is_loopback())
      set(CURLOPT_PROXY, options_.proxy.value_or("").c_str());
    if (options_.proxy)
      set(CURLOPT_NOPROXY, "");
    if (wanted.body) {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(wanted.body->size()));
      set(CURLOPT_POSTFIELDS, wanted.body->data());
    }
    if (url.scheme == "https")
      set_tls(options_.tls);
    return set_headers(wanted.headers).and_then([&]() -> expected<void> {
      if (refusal_ != CURLE_OK)
        return fail(errc::invalid_option, fmt::format("libcurl refuses a setting: {}", curl_easy_strerror(refusal_)));
      return {};
    });
  }

  expected<response> run(CURLM* multi, const std::stop_token& stop) {
    const std::stop_callback wake{stop, [multi] { curl_multi_wakeup(multi); }};
    auto state = curl_multi_add_handle(multi, easy_.get());
    for (int running = 1; state == CURLM_OK && running > 0 && !stop.stop_requested();)
      if (state = curl_multi_perform(multi, &running); state == CURLM_OK && running > 0)
        state = curl_multi_poll(multi, nullptr, 0, 1000, nullptr);
    int left = 0;
    const auto* done = curl_multi_info_read(multi, &left);
    const auto result = done ? std::optional{done->data.result} : std::nullopt;
    curl_multi_remove_handle(multi, easy_.get());
    if (!result)
      return state == CURLM_OK ? fail(errc::stopped, "the request was cancelled")
                               : fail(errc::unreachable, curl_multi_strerror(state));
    if (*result != CURLE_OK)
      return fail(explain(*result));
    long status = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status); // NOLINT(cppcoreguidelines-pro-type-vararg)
    return response{static_cast<int>(status), std::move(body_)};
  }

private:
  void set(CURLoption option, auto value) {
    if (refusal_ == CURLE_OK) // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg): libcurl has no other way.
      refusal_ = curl_easy_setopt(easy_.get(), option, value);
  }

  void set_pem(CURLoption in_memory, CURLoption as_file, pem_source source) {
    curl_blob blob{source.text.data(), source.text.size(), CURL_BLOB_COPY};
    if (!source.text.empty())
      set(in_memory, &blob);
    else if (!source.path.empty())
      set(as_file, source.path.c_str());
  }

  void set_tls(const tls_options& tls) {
    set(CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
    set(CURLOPT_SSL_VERIFYPEER, tls.verifies_certificate ? 1L : 0L);
    set(CURLOPT_SSL_VERIFYHOST, tls.verifies_certificate && tls.verifies_host ? 2L : 0L);
    if (!tls.ca.empty())
      for (const auto system_store : {CURLOPT_CAINFO, CURLOPT_CAPATH})
        set(system_store, static_cast<const char*>(nullptr));
    std::error_code ignored;
    set_pem(CURLOPT_CAINFO_BLOB, std::filesystem::is_directory(tls.ca.path, ignored) ? CURLOPT_CAPATH : CURLOPT_CAINFO,
            tls.ca);
    set_pem(CURLOPT_SSLCERT_BLOB, CURLOPT_SSLCERT, tls.certificate);
    set_pem(CURLOPT_SSLKEY_BLOB, CURLOPT_SSLKEY, tls.key);
    set(CURLOPT_KEYPASSWD, tls.key_password.c_str()); // Without one, OpenSSL would ask at the terminal.
  }

  expected<void> set_headers(header_list headers) {
    constexpr std::string_view line_ends{"\r\n\0", 3};
    std::vector<std::string> lines{"Expect:"};
    for (auto& [name, value] : headers) {
      if (name.empty() || name.find_first_of(": \t") != std::string::npos ||
          (name + value).find_first_of(line_ends) != std::string::npos)
        return fail(errc::invalid_option, "a header has a malformed name, or a line end in its value");
      lines.push_back(std::move(name) + (value.empty() ? ";" : ": " + value));
    }
    for (const auto& line : lines) {
      auto* const first = curl_slist_append(headers_.get(), line.c_str());
      if (!first)
        throw std::bad_alloc{};
      if (!headers_)
        headers_.reset(first);
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
    return {};
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): libcurl prescribes the parameters.
  static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t size, void* opaque) {
    auto& self = *static_cast<transfer*>(opaque);
    if (size > self.options_.max_body_size - self.body_.size())
      return 0;
    self.body_.append(bytes, size);
    return size;
  }

  [[nodiscard]] error explain(CURLcode code) const {
    // libcurl's words for a malformed proxy quote it, with its password.
    const bool may_quote = code == CURLE_COULDNT_RESOLVE_PROXY || code == CURLE_UNSUPPORTED_PROTOCOL;
    const auto text = printable(problem_.front() == '\0' || may_quote ? curl_easy_strerror(code) : problem_.data());
    switch (code) {
      case CURLE_WRITE_ERROR:
        return {errc::record_too_large, "the response is larger than " + format_size(options_.max_body_size)};
      case CURLE_OPERATION_TIMEDOUT:
        return {errc::timed_out, text};
      case CURLE_PEER_FAILED_VERIFICATION:
      case CURLE_SSL_CACERT_BADFILE:
      case CURLE_SSL_CERTPROBLEM:
      case CURLE_SSL_CONNECT_ERROR:
        return {errc::tls_failed, "TLS failed: " + text};
      default: // With TLS 1.3, a server refuses the client's certificate only after the handshake.
        return {text.find(" alert ") == std::string::npos ? errc::unreachable : errc::tls_failed, text};
    }
  }

  const client_options& options_;
  std::array<char, CURL_ERROR_SIZE> problem_{};
  std::string body_;
  curl_headers headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
  CURLcode refusal_ = easy_ ? CURLE_OK : CURLE_OUT_OF_MEMORY;
};

CURLM* make_multi() {
  static const auto started = curl_global_init(CURL_GLOBAL_DEFAULT);
  return started == CURLE_OK ? curl_multi_init() : nullptr;
}

} // namespace

/// The multi handle keeps the connections, and is the only one whose wait another thread can end.
struct client::handles {
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{make_multi(), curl_multi_cleanup};
};

client::client(client_options options) : options_{std::move(options)}, handles_{std::make_unique<handles>()} {}
client::client(client&&) noexcept = default;
client& client::operator=(client&&) noexcept = default;
client::~client() = default;

expected<response> client::send(const request& wanted, const std::stop_token& stop) {
  if (!handles_->multi)
    return fail(errc::unreachable, shown_url(wanted.url) + ": libcurl cannot start");
  transfer next{options_};
  return parse_url(wanted.url)
      .and_then([&](const url_parts& url) { return next.prepare(wanted, url); })
      .and_then([&] { return next.run(handles_->multi.get(), stop); })
      .map_error([&](const error& why) { return error{why.code, shown_url(wanted.url) + ": " + why.message}; });
}

std::string basic_login(std::string_view user_info) {
  return "Basic " + to_base64(user_info);
}

} // namespace weir::detail::http
