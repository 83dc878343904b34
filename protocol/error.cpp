// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/error.hpp>

#include <array>

namespace weir {

std::string_view to_string(errc code) {
  static constexpr std::array names{"invalid_option",      "unsupported",
                                    "unreachable",         "unknown_topic",
                                    "unknown_partition",   "offset_out_of_range",
                                    "malformed_record",    "try_later",
                                    "unreadable_data",     "commit_failed",
                                    "timed_out",           "actor_failed",
                                    "client_failed",       "stopped",
                                    "invalid_command",     "tls_failed",
                                    "login_failed",        "fenced",
                                    "record_failed",       "record_too_large",
                                    "too_few_replicas",    "denied",
                                    "checkpoint_mismatch", "not_owner",
                                    "schema_mismatch"};
  static_assert(names.size() == static_cast<std::size_t>(detail::last_errc));
  const auto index = static_cast<std::size_t>(code) - 1;
  return index < names.size() ? names.at(index) : "unknown";
}

} // namespace weir
