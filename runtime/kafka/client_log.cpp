// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/client_log.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/kafka/connection_fault.hpp>
#include <weir/runtime/kafka/version.hpp>

#include <openssl/x509.h>
#include <syslog.h>

#include <array>

namespace weir::detail::kafka {

namespace {

/// Why the certificate that this broker thread has just seen was refused. librdkafka reports the failure without it.
thread_local int refused_certificate = X509_V_OK;

/// Notes the result of OpenSSL's verification. librdkafka prescribes the callback's parameters.
// NOLINTNEXTLINE(readability-non-const-parameter)
int on_certificate(rd_kafka_t* /*client*/, const char* /*broker*/, std::int32_t /*id*/, int* x509_error, int /*depth*/,
                   const char* /*der*/, std::size_t /*size*/, char* problem, std::size_t room, void* /*opaque*/) {
  refused_certificate = *x509_error;
  if (*x509_error == X509_V_OK)
    return 1;
  problem[std::string_view{X509_verify_cert_error_string(*x509_error)}.copy(problem, room - 1)] = '\0';
  return 0;
}

} // namespace

library_version loaded_version() {
  const auto packed = static_cast<unsigned>(rd_kafka_version());
  const auto part = [packed](unsigned shift) { return static_cast<int>(packed >> shift & 0xffU); };
  return {part(24), part(16), part(8)};
}

void client_log::install(rd_kafka_conf_t* conf) {
  rd_kafka_conf_set_opaque(conf, this);
  rd_kafka_conf_set_log_cb(conf, on_line);
  if (read_conf(conf, "enable.ssl.certificate.verification") == "true")
    rd_kafka_conf_set_ssl_cert_verify_cb(conf, on_certificate);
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
  if (facility == std::string_view{"FAIL"} && level < LOG_DEBUG) {
    auto fault =
        explain({std::string{text}, std::exchange(refused_certificate, X509_V_OK), self.mechanism_, loaded_version()});
    if (const auto complaint = fault.code == errc::login_failed ? self.login_complaint() : ""; !complaint.empty())
      fault.message += "; before that, " + complaint;
    self.note_problem(std::move(fault));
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

void client_log::note_problem(error reason) {
  const std::scoped_lock lock{mutex_};
  if (!problem_ || problem_->code == errc::unreachable || reason.code != errc::unreachable)
    problem_ = std::move(reason);
}

std::optional<error> client_log::last_problem() const {
  const std::scoped_lock lock{mutex_};
  return problem_;
}

void client_log::clear_problem() {
  const std::scoped_lock lock{mutex_};
  problem_.reset();
}

void client_log::clear_problem(const error& solved) {
  const std::scoped_lock lock{mutex_};
  if (problem_ && problem_->message == solved.message)
    problem_.reset();
}

std::optional<error> client_log::fatal_error(rd_kafka_t* client) {
  constexpr int unreleased_instance_id = 111; // Kafka's code, for which older librdkafkas have no name.
  std::array<char, 512> reason{};
  const auto code = rd_kafka_fatal_error(client, reason.data(), reason.size());
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
    return std::nullopt;
  const auto text = printable(reason.data());
  if (code == RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID)
    return error{errc::fenced, "another member of the group has the same static_member name: " + text};
  if (static_cast<int>(code) == unreleased_instance_id)
    return error{errc::try_later,
                 "the group still has a member with this static_member name; this one joins when that has left or, if "
                 "it was killed, when its session ends (the broker's group.consumer.session.timeout.ms)"};
  if (code == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE || code == RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION)
    return error{errc::unsupported, "the broker is too old for this group protocol, or has it switched off: " + text};
  return error{errc::client_failed, "the Kafka client gave up: " + text};
}

} // namespace weir::detail::kafka
