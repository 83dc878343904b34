// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/timed_output.hpp>

#include <functional>
#include <ranges>

/// Finds the types of a stage's results from its function.
namespace weir::detail {

/// Stands for a type that the application has not named.
struct deduced {};

template <class Named, class Otherwise>
using named_or = std::conditional_t<std::is_same_v<Named, deduced>, Otherwise, Named>;

template <class T>
struct without_optional : std::type_identity<T> {};
template <class T>
struct without_optional<std::optional<T>> : std::type_identity<T> {};
template <>
struct without_optional<const char*> : std::type_identity<std::string> {};

/// The type of the key or value that `T` gives. An empty `std::optional` stands for null.
template <class T>
using part_of = typename without_optional<std::decay_t<T>>::type;

template <class Named, class Function, class... Arguments>
using result_of = named_or<Named, part_of<std::invoke_result_t<Function&, Arguments...>>>;

template <class Named, class Function, class... Arguments>
using element_of = named_or<Named, part_of<std::ranges::range_value_t<std::invoke_result_t<Function&, Arguments...>>>>;

/// An `expected<bool>` converts only explicitly, and would then say whether it has a value.
template <class Function, class Record>
void require_predicate() {
  static_assert(std::is_convertible_v<std::invoke_result_t<Function&, const Record&>, bool>,
                "the function of a filter returns a bool; to fail a record there, throw, or use transform");
}

/// Only a parameter whose type is spelt out takes this as a temporary, so trying it instantiates no handler.
struct any_reference {
  template <class T>
  operator T&() const;
};

template <class... Parameters>
struct output_among : std::type_identity<void> {};
template <class First, class... Rest>
struct output_among<First, Rest...> : output_among<Rest...> {};
template <class Key, class Value>
struct output_among<timed_output<Key, Value>&> : std::type_identity<std::pair<Key, Value>> {};

template <class Result, class... Parameters>
output_among<Parameters...> find_output(std::function<Result(Parameters...)>);
template <class Result, class Class, class... Parameters>
output_among<Parameters...> find_output(Result (Class::*)(Parameters...) const);
template <class Result, class Class, class... Parameters>
output_among<Parameters...> find_output(Result (Class::*)(Parameters...));

template <class Handler, class Record, class... State>
auto output_types() {
  if constexpr (requires(Handler handler) { std::function{handler}; })
    return decltype(find_output(std::function{std::declval<Handler>()})){};
  else if constexpr (std::is_invocable_v<Handler&, const Record&, std::conditional_t<true, any_reference, State>...,
                                         any_reference>)
    return decltype(find_output(&Handler::template operator()<Record>)) {};
  else
    return std::type_identity<void>{};
}

template <class Found, class Otherwise>
using found_or = std::conditional_t<std::is_void_v<typename Found::type>, Otherwise, typename Found::type>;

/// A pair of the key and the value of the `timed_output` that a handler spells out, or else `Otherwise`.
template <class Handler, class Cause, class Otherwise, class... State>
using output_of = found_or<decltype(output_types<Handler, Cause, State...>()), Otherwise>;

} // namespace weir::detail
