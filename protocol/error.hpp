// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <tl/expected.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace weir {

/// The kinds of failure. The numbers cross the wire, so new ones go last.
enum class errc : std::uint8_t {
  invalid_option = 1,  ///< An option, or a combination of them, is wrong.
  unsupported,         ///< The librdkafka or the broker in use cannot do this safely.
  unreachable,         ///< No broker answered in time.
  unknown_topic,       ///< The topic does not exist.
  unknown_partition,   ///< The topic has no such partition.
  offset_out_of_range, ///< There is no valid offset to read from.
  malformed_record,    ///< A codec cannot decode a key or value, and never will.
  try_later,           ///< A codec cannot decode a key or value at present.
  unreadable_data,     ///< Kafka sent a damaged record batch, or one in an unknown format.
  commit_failed,       ///< Offsets are not committed.
  timed_out,           ///< A deadline passed.
  actor_failed,        ///< An actor answered with an error, or ended.
  client_failed,       ///< Kafka refused a request, or the client gave up.
  stopped,             ///< The consumer has ended.
  invalid_command,     ///< A command is malformed, or does not fit the consumer.
  tls_failed,          ///< One side does not accept the other's certificate.
  login_failed,        ///< The broker does not accept the credentials, or there are none to present.
  fenced,              ///< Another process has taken this one's place.
  record_failed,       ///< A record was rejected, or has used up its attempts, and there is no dead-letter topic.
  record_too_large,    ///< The client, the topic or the broker takes no record of this size.
  too_few_replicas,    ///< Fewer replicas are in sync than `min.insync.replicas`.
  denied,              ///< Kafka does not let this user do that.
  checkpoint_mismatch, ///< The checkpoint store and Kafka contradict each other.
  not_owner,           ///< The state that a query asks for may be in a partition that this member does not have.
  schema_mismatch,     ///< The schema that a record was written with does not fit the type that reads it.
};

/// Gives the enumerator's name.
std::string_view to_string(errc code);

/// A failure: a code for programs, and a message for people that names the cause.
struct error {
  errc code = errc::client_failed; ///< The kind of failure.
  std::string message;             ///< What failed, and why.
};

/// The result of a call that can fail: a `T`, or an `error`.
template <class T>
using expected = tl::expected<T, error>;

/// Makes the failed state of any `expected`.
inline tl::unexpected<error> fail(error reason) {
  return tl::unexpected<error>{std::move(reason)};
}

/// Makes the failed state of any `expected` from a code and a message.
inline tl::unexpected<error> fail(errc code, std::string message) {
  return fail(error{code, std::move(message)});
}

namespace detail {

inline constexpr errc last_errc = errc::schema_mismatch;

using completion = std::function<void(const expected<void>&)>;

/// Adds a failure to an outcome. The first one's code stays, and the messages are joined.
inline void add_failure(expected<void>& outcome, const error& next) {
  if (outcome)
    outcome = fail(next);
  else if (outcome.error().message.find(next.message) == std::string::npos)
    outcome.error().message += "; " + next.message;
}

} // namespace detail

} // namespace weir
