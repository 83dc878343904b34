// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/grammar.hpp>
#include <weir/config/detail/properties/names.hpp>

namespace weir::detail::loading {

enum class source_kind : std::uint8_t { options, properties, file, section, secrets };

/// The properties of one source, as they were written.
struct source {
  source_kind kind = source_kind::options;
  std::vector<entry> entries;
};

/// Reads all sources. An earlier one in the result wins over a later one.
expected<std::vector<source>> read_sources(const property_sources& given, const vocabulary& names,
                                           std::vector<std::string>& warnings);

} // namespace weir::detail::loading
