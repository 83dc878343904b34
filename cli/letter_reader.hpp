// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "stop_watch.hpp"

#include <weir/config/consumer_options.hpp>
#include <weir/protocol/batch.hpp>

#include <caf/fwd.hpp>

namespace weir::cli {

using letter_batch = batch<std::string, std::string>;

/// Completes the options of a command that reads dead letters. The group is `weir-redrive` unless the command line
/// names another, and the properties of a service change neither the letters' bytes nor which of them count.
expected<consumer_options> dead_letter_options(consumer_options options);

/// Reads each partition from its start, or for `no_offset` its beginning, to its present end, and touches no group. It
/// gives `take` one batch at a time, until that fails. A signal ends it with `errc::stopped`.
expected<void> read_letters(caf::actor_system& system, consumer_options options, const offset_map& starts,
                            stop_watch& watch, const std::function<expected<void>(const letter_batch&)>& take);

} // namespace weir::cli
