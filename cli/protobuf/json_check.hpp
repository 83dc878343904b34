// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <google/protobuf/descriptor.h>

namespace weir::cli {

/// Refuses JSON that Protobuf's lenient parser would change without a word. Other faults are left to that parser.
expected<void> check_proto_json(std::string_view text, const google::protobuf::Descriptor& type);

} // namespace weir::cli
