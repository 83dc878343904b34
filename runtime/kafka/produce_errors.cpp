// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/produce_errors.hpp>

#include <weir/protocol/text.hpp>

namespace weir::detail::kafka {

namespace {

errc produce_error_kind(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      return errc::record_too_large;
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
      return errc::record_failed;
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND:
      return errc::too_few_replicas;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return errc::denied;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
      return errc::unknown_topic;
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
      return errc::unknown_partition;
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
      return errc::timed_out;
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
      return errc::unreachable;
    case RD_KAFKA_RESP_ERR__QUEUE_FULL:
    case RD_KAFKA_RESP_ERR__PURGE_QUEUE:
    case RD_KAFKA_RESP_ERR__PURGE_INFLIGHT:
    case RD_KAFKA_RESP_ERR__STATE: // The transaction has failed, and an earlier record has the cause.
    case RD_KAFKA_RESP_ERR__FATAL:
      return errc::try_later;
    case RD_KAFKA_RESP_ERR__FENCED: // Also when the transaction has timed out.
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
    case RD_KAFKA_RESP_ERR_INVALID_TXN_STATE:
      return errc::fenced;
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
      return errc::invalid_option;
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
      return errc::unsupported;
    default: // librdkafka 2.4 added a code for the sound records of an invalid batch.
      return rd_kafka_err2name(code) == std::string_view{"_INVALID_DIFFERENT_RECORD"} ? errc::try_later
                                                                                      : errc::client_failed;
  }
}

const char* produce_advice(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
      return "; see the topic's max.message.bytes, and the producer's message.max.bytes or max.request.size";
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      return "; see the topic's segment.bytes";
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
      return "; a compacted topic takes no record without a key";
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
      return "; see the topic's message.timestamp.before.max.ms and message.timestamp.after.max.ms";
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return "; this user needs the right Write on the topic";
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
      return "; this user needs the right Read on the group";
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return "; this user needs the right Write on the topic and, before Kafka 2.8, IdempotentWrite on the cluster";
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return "; this user needs the right Write on the transactional id";
    default:
      return "";
  }
}

} // namespace

error produce_error(rd_kafka_resp_err_t code, std::string_view text) {
  return {produce_error_kind(code), printable(text) + produce_advice(code)};
}

} // namespace weir::detail::kafka
