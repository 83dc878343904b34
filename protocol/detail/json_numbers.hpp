// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <nlohmann/json.hpp>

/// nlohmann-json casts any number to the type that is asked for, and writes a number that is not finite as `null`.
/// These checks find what it has changed in that way. Their errors name the field, and never quote its value.
namespace weir::detail {

/// Compares a document with the JSON form of the object that was read from it. A difference that no cast
/// explains is taken for the type's own doing.
expected<void> check_numbers_kept(const nlohmann::json& given, const nlohmann::json& written_back);

expected<void> check_numbers_finite(const nlohmann::json& document);

} // namespace weir::detail
