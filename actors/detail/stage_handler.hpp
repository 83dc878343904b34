// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <type_traits>

/// What a stage requires of its handler. `Rest` is the handler's `output&`, or nothing.
namespace weir::detail {

template <class Handler, class Record, class Output, class... State>
concept stage_handler = std::is_invocable_v<Handler&, const Record&, State&...> ||
                        std::is_invocable_v<Handler&, const Record&, State&..., Output&>;

/// `{}` converts to a parameter that is a value or a constant reference, but not to `State&`, nor to `auto`.
template <class Handler, class Record, class... Rest>
concept takes_temporary = requires(Handler& handler, const Record& next, Rest... rest) { handler(next, {}, rest...); };

/// A generic handler has such a call operator only if its parameter is plain `auto`.
template <class Handler, class Result, class... Parameters>
concept has_call_operator = requires { static_cast<Result (Handler::*)(Parameters...) const>(&Handler::operator()); } ||
                            requires { static_cast<Result (Handler::*)(Parameters...)>(&Handler::operator()); };

template <class Handler, class Record, class State, class... Rest>
concept copies_state = std::is_invocable_v<Handler&, const Record&, State&, Rest...> &&
                       (takes_temporary<Handler, Record, Rest...> ||
                        has_call_operator<Handler, std::invoke_result_t<Handler&, const Record&, State&, Rest...>,
                                          const Record&, State, Rest...>);

/// Whether the handler's changes reach the state that is stored.
template <class Handler, class Record, class Output, class State>
concept takes_state_by_reference =
    !copies_state<Handler, Record, State> && !copies_state<Handler, Record, State, Output&>;

} // namespace weir::detail
