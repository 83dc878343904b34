// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/outgoing.hpp>

namespace weir::cli {

using text_record = outgoing<std::string, std::string>;

/// Reads a line that `json_writer` has written. The types are among `field_types`.
expected<text_record> read_json_record(std::string_view line, std::string_view key_type, std::string_view value_type);

/// Whether a text, which may be cut short, is a JSON object with the fields by which `json_writer` places a record.
bool begins_json_record(std::string_view text);

} // namespace weir::cli
