// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/load.hpp>

namespace weir::detail::loading {

/// Makes `ORIGIN: TEXT`.
std::string located(std::string_view origin, std::string_view text);

tl::unexpected<error> fail_at(std::string_view origin, std::string_view text, errc code = errc::invalid_option);

/// Whether an error may quote the value of a property that is no secret. It may not if a secret seems to be part of it.
bool is_harmless(std::string_view value);

/// Quotes a harmless value, and stands in for any other.
std::string shown_value(std::string_view value);

/// The name up to the word that marks it as a secret's: what follows may be a value that lacks its separator.
std::string shown_name(std::string_view name);

} // namespace weir::detail::loading
