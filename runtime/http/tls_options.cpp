// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/http/tls_options.hpp>

#include <weir/config/detail/properties/stores.hpp>

namespace weir::detail::http {

expected<tls_options> read_tls_options(const sourced_map& properties, const std::string& prefix) {
  return loading::open_stores(properties, prefix).map([](const loading::draft& opened) {
    const auto source = [&](const std::string& part) {
      return pem_source{opened.value_of(part + ".pem"), opened.value_of(part + ".location")};
    };
    return tls_options{.ca = source("ssl.ca"),
                       .certificate = source("ssl.certificate"),
                       .key = source("ssl.key"),
                       .key_password = opened.value_of("ssl.key.password"),
                       .verifies_host = opened.value_of("ssl.endpoint.identification.algorithm") != "none"};
  });
}

} // namespace weir::detail::http
