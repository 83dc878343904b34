// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/handles.hpp>

namespace weir::detail::kafka {

/// The failure of a record or a transaction. It names the setting or the right to look at. `text` is librdkafka's.
error produce_error(rd_kafka_resp_err_t code, std::string_view text);

inline error produce_error(rd_kafka_resp_err_t code) {
  return produce_error(code, rd_kafka_err2str(code));
}

} // namespace weir::detail::kafka
