// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/transactions.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/kafka/produce_errors.hpp>

#include <fcntl.h>
#include <spdlog/fmt/fmt.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <thread>

namespace weir::detail::kafka {

namespace {

/// Gives the inode of a socket, or 0 if the descriptor is no socket.
std::uint64_t socket_inode(int descriptor) {
  struct stat facts{};
  return fstat(descriptor, &facts) == 0 && S_ISSOCK(facts.st_mode) ? facts.st_ino : 0;
}

} // namespace

void transactions::install(rd_kafka_conf_t* conf) {
  rd_kafka_conf_interceptor_add_on_new(conf, "weir.transactions", on_new, this);
}

rd_kafka_resp_err_t transactions::on_new(rd_kafka_t* client, const rd_kafka_conf_t* /*conf*/, void* opaque,
                                         char* /*problem*/, std::size_t /*room*/) {
  return rd_kafka_interceptor_add_on_request_sent(client, "weir.transactions", on_request_sent, opaque);
}

rd_kafka_resp_err_t transactions::on_request_sent(rd_kafka_t* /*client*/, int socket, const char* /*broker*/,
                                                  std::int32_t /*id*/, std::int16_t key, std::int16_t version,
                                                  std::int32_t /*correlation*/, std::size_t /*size*/, void* opaque) {
  constexpr std::int16_t api_versions = 18; // Each connection begins with it.
  constexpr std::int16_t init_producer_id = 22;
  auto& self = *static_cast<transactions*>(opaque);
  // librdkafka does not tell a broker's version. Version 3 of this request came with Kafka 2.5, as RequireStable did.
  if (key == init_producer_id && version < 3)
    self.has_old_broker_ = true;
  if (key == api_versions) {
    const std::scoped_lock lock{self.socket_mutex_};
    self.sockets_[socket] = socket_inode(socket);
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

expected<void> transactions::run(rd_kafka_t* client, const transaction_step& step, const std::string& group) {
  const std::scoped_lock lock{step_mutex_};
  if (step.action == transaction_action::offer)
    return offer(client, step, group);
  const auto ended =
      step.action == transaction_action::open
          ? open(client, step.timeout)
          : outcome_of(rd_kafka_commit_transaction(client, to_timeout(step.timeout)), "commit the transaction");
  return ended.and_then([&] { return outcome_of(rd_kafka_begin_transaction(client), "begin a transaction"); });
}

std::optional<error> transactions::failure(rd_kafka_t* client) {
  const std::unique_lock lock{step_mutex_, std::try_to_lock};
  if (!lock)
    return std::nullopt;
  // A transaction is open between the steps, so this call changes nothing. It fails with that transaction's error.
  const auto begun = outcome_of(rd_kafka_begin_transaction(client), "go on with the transaction");
  return begun ? std::nullopt : std::optional{begun.error()};
}

expected<void> transactions::open(rd_kafka_t* client, milliseconds timeout) {
  auto opened = outcome_of(rd_kafka_init_transactions(client, to_timeout(timeout)), "start transactions");
  if (has_old_broker_ || (!opened && opened.error().code == errc::unsupported))
    return fail(
        errc::unsupported,
        "exactly-once output needs Kafka 2.5 or later, and a broker is older: it would not make a new owner wait "
        "for the last one's transaction, so output could double. Upgrade Kafka, or turn exactly_once off");
  return opened;
}

expected<void> transactions::offer(rd_kafka_t* client, const transaction_step& step, const std::string& group) {
  // The call ignores its timeout while it looks for the group's coordinator, and looks again only when a connection
  // comes or goes. After a coordinator has died, that may never happen by itself.
  const std::jthread watchdog{[this, timeout = step.timeout](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any stopped;
    for (auto wait = timeout; !stopped.wait_for(lock, stop, wait, [&] { return stop.stop_requested(); });
         wait = std::clamp<milliseconds>(2 * wait, std::chrono::seconds{2}, std::chrono::seconds{20}))
      drop_connections();
  }};
  // The group metadata has no generation, so a rebalance does not fail the commit. The store is what fences a former
  // owner.
  const std::unique_ptr<rd_kafka_consumer_group_metadata_t, destroyer<rd_kafka_consumer_group_metadata_destroy>>
      metadata{rd_kafka_consumer_group_metadata_new(group.c_str())};
  return outcome_of(rd_kafka_send_offsets_to_transaction(client, make_commit_list(step.offsets).get(), metadata.get(),
                                                         to_timeout(step.timeout)),
                    "add the offsets of the group '" + group + "' to the transaction");
}

expected<void> transactions::outcome_of(rd_kafka_error_t* raw, const std::string& doing) const {
  const error_ptr problem{raw};
  if (!problem)
    return {};
  auto reason =
      produce_error(rd_kafka_error_code(raw), fmt::format("cannot {}: {}", doing, rd_kafka_error_string(raw)));
  if (rd_kafka_error_code(raw) == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED)
    reason.message += printable(fmt::format("s that begin with '{}-weir-'", id_.substr(0, id_.rfind("-weir-"))));
  if (rd_kafka_error_code(raw) == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) // Committing an offset needs Read.
    reason.message += ", and Read if the region reads it";
  if (rd_kafka_error_is_retriable(raw) != 0 && reason.code != errc::denied)
    reason.code = errc::timed_out;
  return fail(std::move(reason));
}

void transactions::drop_connections() {
  const std::scoped_lock lock{socket_mutex_};
  for (const auto& [socket, inode] : std::exchange(sockets_, {})) {
    // The copy stays the same socket between the check and the shutdown.
    const auto copy = fcntl(socket, F_DUPFD_CLOEXEC, 0); // NOLINT(cppcoreguidelines-pro-type-vararg)
    if (copy < 0)
      continue;
    if (inode != 0 && socket_inode(copy) == inode)
      shutdown(copy, SHUT_RDWR);
    close(copy);
  }
}

} // namespace weir::detail::kafka
