// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "job.hpp"

#include <weir/actors/region.hpp>

namespace weir::bench::nexmark {

/// Adds the stages of a job's query to a region. They print `first` when they decode their first event.
void add_query(const region& graph, const job& task);

} // namespace weir::bench::nexmark
