// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/consumer.hpp>
#include <weir/actors/detail/own_system.hpp>

namespace weir {

/// Calls `function` for each record, as `consumer::for_each` does, and blocks until the consumer has ended: with
/// `until_end`, or by an error. It needs no actor system. To stop at a time of your choice, use `open_reader`.
template <class Key, class Value, class Function>
[[nodiscard]] expected<void> consume(const consumer_options& options, Function function,
                                     detail::record_result_check<Function, Key, Value> check = {}) {
  const auto system = detail::make_own_system();
  const auto source = spawn_consumer<Key, Value>(*system, options);
  if (!source)
    return fail(source.error());
  source->for_each(std::move(function), check);
  return source->wait();
}

} // namespace weir
