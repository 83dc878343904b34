// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/client_log.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/kafka/version.hpp>

#include <syslog.h>

#include <array>

namespace weir::detail::kafka {

library_version loaded_version() {
  const auto packed = static_cast<unsigned>(rd_kafka_version());
  const auto part = [packed](unsigned shift) { return static_cast<int>(packed >> shift & 0xffU); };
  return {part(24), part(16), part(8)};
}

void client_log::install(rd_kafka_conf_t* conf) {
  rd_kafka_conf_set_opaque(conf, this);
  rd_kafka_conf_set_log_cb(conf, on_line);
  // Errors repeat the log's FAIL lines. Without a callback, librdkafka would log each of them a second time.
  rd_kafka_conf_set_error_cb(conf, [](rd_kafka_t*, int, const char* reason, void* opaque) {
    of(opaque).log_.write(severity::debug, std::string{"librdkafka: "} + reason);
  });
}

void client_log::on_line(const rd_kafka_t* client, int level, const char* facility, const char* line) {
  if (!client)
    return;
  auto& self = of(rd_kafka_opaque(client));
  std::string_view text{line};
  if (const auto end = text.find("]: "); text.starts_with("[thrd:") && end != std::string_view::npos)
    text.remove_prefix(end + 3);
  if (facility == std::string_view{"FAIL"}) {
    const std::scoped_lock lock{self.mutex_};
    self.problem_ = printable(text);
  }
  auto mapped = level <= LOG_ERR ? severity::error : severity::warning;
  // Weir has two clients, and each is told of the properties that are meant for the other.
  if (level >= LOG_DEBUG ||
      (facility == std::string_view{"CONFWARN"} && text.find("will be ignored") != std::string_view::npos))
    mapped = severity::debug;
  else if (level > LOG_WARNING)
    mapped = severity::info;
  self.log_.write(mapped, std::string{"librdkafka "} + facility + ": " + std::string{text});
}

std::string client_log::last_problem() const {
  const std::scoped_lock lock{mutex_};
  return problem_;
}

void client_log::clear_problem() {
  const std::scoped_lock lock{mutex_};
  problem_.clear();
}

std::optional<error> client_log::fatal_error(rd_kafka_t* client) {
  std::array<char, 512> reason{};
  const auto code = rd_kafka_fatal_error(client, reason.data(), reason.size());
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
    return std::nullopt;
  const auto text = printable(reason.data());
  if (code == RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID)
    return error{errc::client_failed, "another member of the group has the same static_member name: " + text};
  if (code == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE || code == RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION)
    return error{errc::unsupported, "the broker is too old for this group protocol, or has it switched off: " + text};
  return error{errc::client_failed, "the Kafka client gave up: " + text};
}

} // namespace weir::detail::kafka
