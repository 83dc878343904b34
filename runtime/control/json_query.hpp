// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/state_query.hpp>
#include <weir/runtime/control/json_fields.hpp>
#include <weir/runtime/state/region_state.hpp>

/// The commands GET and SCAN.
namespace weir::detail {

/// A query from a JSON document. Unless its keys were given as base64, they are still text, because only the stage
/// knows their type.
struct json_query {
  state_query query;
  bool has_text_keys = true;
};

/// Throws `bad_document`.
json_query read_query(json_fields& document, bool is_scan);

expected<json_reply> answer_query(const region_state& state, json_query request);

} // namespace weir::detail
