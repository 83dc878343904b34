// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "timed/scenario.hpp"

namespace weir::test::timed {

/// Works out a scenario from the rules alone, with no code of Weir's. It has the whole logs from the start, runs one
/// task after the other, and moves each watermark by 1 ms at a time, so the times must lie close together.
outcome run_model(const scenario& plan);

} // namespace weir::test::timed
