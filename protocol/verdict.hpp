// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/ack_state.hpp>

#include <functional>
#include <system_error>
#include <type_traits>

namespace caf {
class error;
} // namespace caf

namespace weir {

/// A handler's answer for one record. The default says that it is done.
class verdict {
public:
  verdict() = default;

  /// The record is handled, and its offset may be committed.
  static verdict done() { return {}; }

  /// The record comes again after a backoff, and has used up one of `max_attempts`.
  static verdict retry(std::string reason) { return {detail::failure_cause::failed, std::move(reason)}; }

  /// As `retry`, but the record comes again after `wait`, in place of the backoff.
  static verdict retry_after(std::chrono::milliseconds wait, std::string reason = "its handler has asked for that") {
    return {detail::failure_cause::failed, std::move(reason), wait};
  }

  /// Something downstream is away. The record comes again after a backoff, or after `wait`, however often.
  static verdict try_later(std::string reason, std::optional<std::chrono::milliseconds> wait = std::nullopt) {
    return {detail::failure_cause::deferred, std::move(reason), wait};
  }

  /// The record can never be handled. It goes to the dead-letter topic; without one, the consumer stops.
  static verdict reject(std::string reason) { return {detail::failure_cause::rejected, std::move(reason)}; }

  /// For Weir's own use: notes the verdict for the record at an offset, and returns whether that record is done.
  bool note(detail::ack_state& target, offset at) && {
    if (cause_)
      target.note({at, *cause_, std::move(reason_), 1, wait_});
    return !cause_;
  }

private:
  verdict(detail::failure_cause cause, std::string reason, std::optional<std::chrono::milliseconds> wait = std::nullopt)
      : cause_{cause}, reason_{std::move(reason)}, wait_{wait} {}

  std::optional<detail::failure_cause> cause_;
  std::string reason_;
  std::optional<std::chrono::milliseconds> wait_;
};

namespace detail {

/// Whether an error says that something downstream is away, so that it is no failure of the record's own.
inline bool is_outage(errc code) {
  return code == errc::timed_out || code == errc::unreachable || code == errc::too_few_replicas ||
         code == errc::try_later || code == errc::fenced || code == errc::stopped || code == errc::schema_mismatch;
}

/// The `expected` of Weir, of CAF or of the standard library.
template <class Result>
concept expected_like = requires(Result& result) {
  result.error();
  static_cast<bool>(result);
};

/// An error type whose empty value stands for success.
template <class Result>
concept optional_error = std::is_same_v<Result, caf::error> || std::is_same_v<Result, std::error_code>;

/// A handler's result that says whether its record is done.
template <class Result>
concept judged_result =
    std::is_void_v<Result> || std::is_same_v<Result, verdict> || std::is_same_v<Result, error> ||
    std::is_same_v<Result, tl::unexpected<error>> || expected_like<Result> || optional_error<Result>;

template <class Function, class... Arguments>
concept result_is_ignored = std::is_invocable_v<Function&, Arguments&...> &&
                            !judged_result<std::remove_cvref_t<std::invoke_result_t<Function&, Arguments&...>>>;

/// As a default argument, this type makes the compiler warn at the user's call. A warning from inside an installed
/// header would be hidden.
template <bool IsIgnored>
struct result_check {};

template <>
struct result_check<true> {
  [[deprecated("Weir ignores what this handler returns, so its record always counts as done; return nothing, a "
               "weir::verdict or a weir::expected")]]
  result_check() {} // NOLINT(modernize-use-equals-default): a trivial constructor is not called, so it would not warn.
};

template <class Error>
verdict verdict_of_error(const ack_state::policy& rules, const Error& reason) {
  const std::string lead = "the handler failed: ";
  if constexpr (std::is_same_v<Error, error>) {
    // A call that timed out may have had its effect, so at-most-once delivery must not repeat it.
    const bool waits = rules.drops_failed ? reason.code == errc::try_later : is_outage(reason.code);
    return waits ? verdict::try_later(lead + reason.message) : verdict::retry(lead + reason.message);
  } else if constexpr (requires { lead + reason.message(); }) {
    return verdict::retry(lead + reason.message());
  } else if constexpr (requires { lead + to_string(reason); }) {
    return verdict::retry(lead + to_string(reason));
  } else if constexpr (std::is_convertible_v<const Error&, std::string_view>) {
    return verdict::retry(lead + std::string{reason});
  } else {
    return verdict::retry("the handler returned an error");
  }
}

template <class Result>
verdict verdict_of(const ack_state::policy& rules, const Result& result) {
  if constexpr (std::is_same_v<Result, verdict>) {
    return result;
  } else if constexpr (std::is_same_v<Result, error>) {
    return verdict_of_error(rules, result);
  } else if constexpr (std::is_same_v<Result, tl::unexpected<error>>) {
    return verdict_of_error(rules, result.value());
  } else if constexpr (optional_error<Result>) {
    return result ? verdict_of_error(rules, result) : verdict::done();
  } else if (!result) {
    return verdict_of_error(rules, result.error());
  } else if constexpr (requires { requires std::is_same_v<typename Result::value_type, verdict>; }) {
    return *result;
  } else {
    return verdict::done();
  }
}

/// Calls a record's handler. A verdict decides; an error result or an exception is a retry. Returns whether the record
/// is done.
template <class Function, class... Arguments>
bool judge_record(ack_state& target, offset at, Function& function, Arguments&... arguments) {
  using result = std::remove_cvref_t<std::invoke_result_t<Function&, Arguments&...>>;
  try {
    if constexpr (std::is_void_v<result> || !judged_result<result>)
      return static_cast<void>(function(arguments...)), true;
    else
      return verdict_of(target.rules(), function(arguments...)).note(target, at);
  } catch (const std::exception& thrown) {
    target.note({at, failure_cause::failed, std::string{"the handler threw: "} + thrown.what()});
  } catch (...) {
    target.note({at, failure_cause::failed, "the handler threw something that is no std::exception"});
  }
  return false;
}

} // namespace detail

} // namespace weir
