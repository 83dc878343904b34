// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>
#include <weir/config/detail/properties/expansion.hpp>
#include <weir/config/detail/properties/sources.hpp>

namespace weir::detail::loading {

/// Adds the winning value of each name to `target`, expanded and in librdkafka's form, and warns about ignored names.
expected<void> merge_sources(const std::vector<source>& sources, const vocabulary& names, expander& references,
                             draft& target);

} // namespace weir::detail::loading
