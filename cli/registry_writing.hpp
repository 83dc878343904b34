// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "schema_choice.hpp"

#include <weir/config/configuration.hpp>
#include <weir/protocol/error.hpp>

namespace weir::cli {

/// Gives the bytes that the producer takes for a key's or a value's JSON.
using json_encoder = std::function<expected<std::string>(std::string_view text)>;

/// Finds the schema, or registers it, before any line is read. `written` is the configuration of the producer, and
/// `topic` its topic, if it has one. It blocks.
expected<json_encoder> make_json_encoder(const schema_choice& choice, bool is_key, const std::string& topic,
                                         const configuration& written);

} // namespace weir::cli
