// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/receipt.hpp>

#include <functional>
#include <type_traits>

namespace weir {

/// A handler's answer for one record. The default says that it is done.
class verdict {
public:
  verdict() = default;

  static verdict done() { return {}; }

  /// The record comes again after a backoff, and has used up one of `max_attempts`.
  static verdict retry(std::string reason) { return {detail::halt_cause::failed, std::move(reason)}; }

  /// Something downstream is away. The record comes again after a backoff, however often.
  static verdict try_later(std::string reason) { return {detail::halt_cause::deferred, std::move(reason)}; }

  /// The record can never be handled. It goes to the dead-letter topic; without one, the consumer stops.
  static verdict reject(std::string reason) { return {detail::halt_cause::rejected, std::move(reason)}; }

  /// Notes it for the record at an offset. Returns whether that is done.
  bool note(detail::receipt& target, offset at) && {
    if (cause_)
      target.note({at, *cause_, std::move(reason_)});
    return !cause_;
  }

private:
  verdict(detail::halt_cause cause, std::string reason) : cause_{cause}, reason_{std::move(reason)} {}

  std::optional<detail::halt_cause> cause_;
  std::string reason_;
};

namespace detail {

/// Calls a record's handler, which may return a verdict. An exception is a retry. Returns whether the record is done.
template <class Function, class... Arguments>
bool judge_record(receipt& target, offset at, Function& function, Arguments&... arguments) {
  try {
    if constexpr (std::is_same_v<std::invoke_result_t<Function&, Arguments&...>, verdict>)
      return function(arguments...).note(target, at);
    else
      return function(arguments...), true;
  } catch (const std::exception& thrown) {
    target.note({at, halt_cause::failed, std::string{"the handler threw: "} + thrown.what()});
  } catch (...) {
    target.note({at, halt_cause::failed, "the handler threw something that is no std::exception"});
  }
  return false;
}

} // namespace detail

} // namespace weir
