// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/outgoing.hpp>

namespace weir::cli {

using text_record = outgoing<std::string, std::string>;

/// Reads a line that `json_writer` has written. The types are among `field_types`.
expected<text_record> read_json_record(std::string_view line, std::string_view key_type, std::string_view value_type);

} // namespace weir::cli
