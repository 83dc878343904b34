// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "../plan.hpp"

namespace weir::bench::nexmark {

/// Runs each query on Weir, Flink and Kafka Streams in turns, and prints their figures with the geometric means.
void compare_engines(const plan& wanted);

/// Runs Weir's window queries on a tenth of their events and on all, and prints how state and time grow.
void check_growth(const plan& wanted);

/// Lets a million timers fall due at once on each backend, and prints what that does to the checkpoints.
void check_timers(const plan& wanted);

} // namespace weir::bench::nexmark
