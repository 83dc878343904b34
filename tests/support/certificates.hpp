// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <string>

namespace weir::test {

/// The path of one of the secure Kafka's keys, certificates and stores.
std::string cert_file(const std::string& name);

/// The chain of `client.key`, with a certificate that expires after `life`.
std::string short_lived_chain(std::chrono::seconds life);

/// A token that the secure Kafka takes.
std::string unsecured_token(const std::string& subject, std::chrono::sys_seconds expires);

} // namespace weir::test
