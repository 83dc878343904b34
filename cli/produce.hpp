// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "command_line.hpp"

namespace weir::cli {

expected<void> run(produce_command command);

} // namespace weir::cli
