// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/handles.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/kafka/version.hpp>

#include <openssl/crypto.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace weir::detail::kafka {

namespace {

/// A thread that has used a client may still be ending while the process exits, so OpenSSL must stay whole then. Only
/// the first call into OpenSSL can say so, which is why this runs before `main`.
[[gnu::constructor]] void keep_openssl_at_exit() {
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
}

} // namespace

expected<conf_ptr> make_conf(const property_map& properties) {
  conf_ptr conf{rd_kafka_conf_new()};
  std::array<char, 512> problem{};
  // librdkafka writes a TLS request in pieces. Nagle's algorithm would hold all but the first for a delayed ack: 40 ms.
  rd_kafka_conf_set(conf.get(), "socket.nagle.disable", "true", nullptr, 0);
  for (const auto& [name, value] : properties)
    if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), problem.data(), problem.size()) != RD_KAFKA_CONF_OK)
      return fail(errc::invalid_option, printable(std::string{"properties: "} + problem.data()));
  return conf;
}

std::string read_conf(const rd_kafka_conf_t* conf, const char* name) {
  std::array<char, 256> value{};
  auto size = value.size();
  rd_kafka_conf_get(conf, name, value.data(), &size);
  return value.data();
}

expected<client_ptr> make_client(rd_kafka_type_t type, conf_ptr conf) {
  std::array<char, 512> problem{};
  auto* const raw = conf.release();
  client_ptr client{rd_kafka_new(type, raw, problem.data(), problem.size())};
  if (client)
    return client;
  // A client owns its configuration only once it exists. But before 2.13 the failure may have freed its interceptors,
  // so it is left alone.
  if (loaded_version() >= library_version{2, 13, 0})
    conf.reset(raw);
  const std::string reason = problem.data();
  const auto* hint =
      reason.starts_with("ssl.key.") ? "; is ssl.key.password wrong, or the key missing or not the certificate's?" : "";
  return fail(errc::invalid_option, printable("librdkafka refuses its settings: " + reason + hint));
}

list_ptr make_list(const partition_list& sources, std::int64_t position) {
  list_ptr list{rd_kafka_topic_partition_list_new(static_cast<int>(sources.size()))};
  for (const auto& source : sources)
    rd_kafka_topic_partition_list_add(list.get(), source.topic.c_str(), source.partition)->offset = position;
  return list;
}

list_ptr make_commit_list(const commit_map& commits) {
  auto list = make_list({});
  for (const auto& [source, stored] : commits) {
    auto* entry = rd_kafka_topic_partition_list_add(list.get(), source.topic.c_str(), source.partition);
    entry->offset = stored.position.value;
    entry->metadata_size = stored.metadata.size();
    entry->metadata = std::memcpy(rd_kafka_mem_malloc(nullptr, entry->metadata_size + 1), stored.metadata.c_str(),
                                  entry->metadata_size + 1); // The list frees it.
  }
  return list;
}

int to_timeout(std::chrono::milliseconds timeout) {
  // librdkafka multiplies some timeouts by 1000 in an int.
  return static_cast<int>(std::clamp<std::int64_t>(timeout.count(), 0, 2'000'000));
}

} // namespace weir::detail::kafka
