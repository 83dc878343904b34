// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/runtime/kafka/connection_fault.hpp>

#include <openssl/ssl.h>

#include <cstdlib>

using namespace weir;

namespace {

bool names_a_refused_login() {
  return detail::kafka::explain({"SASL authentication error", 0, "PLAIN", {2, 14, 1}}).code == errc::login_failed;
}

bool can_use_openssl() {
  return OPENSSL_init_ssl(0, nullptr) == 1;
}

/// Stands for a client that still logs while the process exits. It is made before `main`, so it ends after every
/// function's statics.
struct late_client {
  ~late_client() {
    if (!names_a_refused_login() || !can_use_openssl())
      std::abort();
  }
} const last_to_end;

} // namespace

BOOST_AUTO_TEST_SUITE(process_exit)

BOOST_AUTO_TEST_CASE(a_fault_is_explained_now_and_again_while_statics_are_destroyed) {
  BOOST_TEST(names_a_refused_login());
}

BOOST_AUTO_TEST_CASE(openssl_works_now_and_again_while_statics_are_destroyed) {
  BOOST_TEST(can_use_openssl());
}

BOOST_AUTO_TEST_SUITE_END()
