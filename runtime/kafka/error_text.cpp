// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/error_text.hpp>

#include <librdkafka/rdkafka.h>

namespace weir::detail::kafka {

std::string error_text(std::int16_t code) {
  // librdkafka gives the numbers below -1 to its own errors.
  if (code < RD_KAFKA_RESP_ERR_UNKNOWN || code >= RD_KAFKA_RESP_ERR_END_ALL)
    return "Broker: error " + std::to_string(code);
  return rd_kafka_err2str(static_cast<rd_kafka_resp_err_t>(code));
}

} // namespace weir::detail::kafka
