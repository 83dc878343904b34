// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/properties/draft.hpp>
#include <weir/config/properties/expansion.hpp>
#include <weir/config/properties/sources.hpp>

namespace weir::detail::loading {

/// Adds the winning value of each name to `target`, expanded and in librdkafka's form, and warns about ignored names.
expected<void> merge_sources(const std::vector<source>& sources, const vocabulary& names, expander& references,
                             draft& target);

} // namespace weir::detail::loading
