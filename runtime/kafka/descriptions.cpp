// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/descriptions.hpp>

#include <dlfcn.h>

#include <algorithm>

namespace weir::detail::kafka {

namespace {

using admin_options_ptr = std::unique_ptr<rd_kafka_AdminOptions_t, destroyer<rd_kafka_AdminOptions_destroy>>;

/// Converts to a pointer to the function of that name, which is null if there is none.
struct call_named {
  const char* name;

  template <class Signature>
  operator Signature*() const { // NOLINT(google-explicit-constructor): the member that it initialises names the type.
    return reinterpret_cast<Signature*>(dlsym(RTLD_DEFAULT, name));
  }
};

/// Older headers lack the types, so these take and give `void*` for them.
struct describing_calls {
  using options = const rd_kafka_AdminOptions_t*;

  void (*describe_cluster)(rd_kafka_t*, options, rd_kafka_queue_t*) = call_named{"rd_kafka_DescribeCluster"};
  const rd_kafka_Node_t** (*nodes)(const void*, std::size_t*) = call_named{"rd_kafka_DescribeCluster_result_nodes"};
  void* (*collect)(const char**, std::size_t) = call_named{"rd_kafka_TopicCollection_of_topic_names"};
  void (*destroy_collection)(void*) = call_named{"rd_kafka_TopicCollection_destroy"};
  void (*describe_topics)(rd_kafka_t*, const void*, options, rd_kafka_queue_t*) = call_named{"rd_kafka_DescribeTopics"};
  const void** (*topics)(const void*, std::size_t*) = call_named{"rd_kafka_DescribeTopics_result_topics"};
  const char* (*name)(const void*) = call_named{"rd_kafka_TopicDescription_name"};
  const void* (*id)(const void*) = call_named{"rd_kafka_TopicDescription_topic_id"};
  const char* (*id_text)(const void*) = call_named{"rd_kafka_Uuid_base64str"};
};

const describing_calls* find_describing_calls() {
  static const describing_calls calls;
  return calls.describe_cluster != nullptr && calls.id != nullptr && calls.id_text != nullptr ? &calls : nullptr;
}

admin_options_ptr make_admin_options(rd_kafka_t* client, std::chrono::milliseconds timeout) {
  admin_options_ptr options{rd_kafka_AdminOptions_new(client, RD_KAFKA_ADMIN_OP_ANY)};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), to_timeout(timeout), nullptr, 0);
  return options;
}

/// Kafka's tools print ids in the base 64 of URLs. An id of zeros stands for none.
std::string printed_id(const char* base64) {
  std::string text = base64 ? base64 : "";
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text.find_first_not_of('A') == std::string::npos ? "" : text;
}

} // namespace

broker_addresses describe_brokers(rd_kafka_t* client, std::chrono::milliseconds timeout) {
  const auto* const calls = find_describing_calls();
  if (!calls)
    return {};
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  const queue_ptr replies{rd_kafka_queue_new(client)};
  calls->describe_cluster(client, make_admin_options(client, timeout).get(), replies.get());
  // The request goes to the controller alone, which may be down. So it gets only a part of the time that is left once
  // some broker has answered.
  rd_kafka_controllerid(client, to_timeout(timeout));
  const auto left = std::chrono::floor<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  const event_ptr reply{
      rd_kafka_queue_poll(replies.get(), to_timeout(std::min(left / 2, std::chrono::milliseconds{500})))};
  if (!reply || rd_kafka_event_error(reply.get()) != RD_KAFKA_RESP_ERR_NO_ERROR)
    return {};
  broker_addresses found;
  std::size_t count = 0;
  const auto* const* nodes = calls->nodes(reply.get(), &count);
  for (const auto* node : std::span{nodes, count})
    found[rd_kafka_Node_id(node)] = {rd_kafka_Node_host(node), rd_kafka_Node_port(node)};
  return found;
}

rd_kafka_resp_err_t describe_topic_ids(rd_kafka_t* client, std::int32_t broker, const std::vector<std::string>& topics,
                                       std::chrono::milliseconds timeout, std::map<std::string, std::string>& ids) {
  const auto* const calls = find_describing_calls();
  if (!calls)
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  std::vector<const char*> names(topics.size());
  std::ranges::transform(topics, names.begin(), [](const std::string& topic) { return topic.c_str(); });
  const std::unique_ptr<void, void (*)(void*)> asked{calls->collect(names.data(), names.size()),
                                                     calls->destroy_collection};
  const auto options = make_admin_options(client, timeout);
  rd_kafka_AdminOptions_set_broker(options.get(), broker, nullptr, 0);
  const queue_ptr replies{rd_kafka_queue_new(client)};
  calls->describe_topics(client, asked.get(), options.get(), replies.get());
  const event_ptr reply{rd_kafka_queue_poll(replies.get(), to_timeout(timeout))};
  if (const auto code = reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT)
    return code == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE ? RD_KAFKA_RESP_ERR_NO_ERROR : code;
  std::size_t count = 0;
  const auto* const* described = calls->topics(reply.get(), &count);
  for (const auto* topic : std::span{described, count})
    if (auto id = topic ? printed_id(calls->id_text(calls->id(topic))) : ""; !id.empty())
      ids[calls->name(topic)] = std::move(id);
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

} // namespace weir::detail::kafka
