// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/admin.hpp>
#include <weir/runtime/kafka/login.hpp>

#include <thread>

namespace weir::detail::kafka {

/// One request of librdkafka's admin API, whose answer comes on a queue of its own.
class admin_request {
public:
  admin_request(rd_kafka_t* client, milliseconds timeout);

  [[nodiscard]] rd_kafka_AdminOptions_t* options() const { return options_.get(); }
  [[nodiscard]] rd_kafka_queue_t* queue() const { return queue_.get(); }

  /// Waits for the answer, which librdkafka gives by the timeout. Returns the error of the request as a whole.
  rd_kafka_resp_err_t await();
  [[nodiscard]] rd_kafka_event_t* answer() const { return answer_.get(); }

private:
  std::unique_ptr<rd_kafka_AdminOptions_t, destroyer<rd_kafka_AdminOptions_destroy>> options_;
  queue_ptr queue_;
  event_ptr answer_;
};

/// A client of an `admin`.
class admin_client final : public login {
public:
  explicit admin_client(const settings& options);

  /// Logs in. librdkafka needs a group id in a client that reads commits, or it crashes when their coordinator has
  /// moved. It then looks for that group's coordinator, but does not join.
  expected<void> connect(const settings& options, const std::string& group);

  [[nodiscard]] rd_kafka_t* handle() const { return client_.get(); }
  [[nodiscard]] kafka::cluster cluster() { return {client_.get(), *this, *memo_, timeout_}; }
  [[nodiscard]] admin_request request() const { return {client_.get(), timeout_}; }

  /// `right` is what the request needs, as in `Describe on the group 'billing'`. The error is `errc::try_later` if a
  /// new client may succeed.
  [[nodiscard]] error explain(rd_kafka_resp_err_t code, std::string_view doing, std::string_view right) const;

private:
  milliseconds timeout_;
  std::shared_ptr<cluster_memo> memo_;
  client_ptr client_;
};

/// librdkafka remembers leaders and coordinators that have moved, so each further attempt gets a new client.
template <class Ask>
std::invoke_result_t<Ask, admin_client&> admin::with_client(const std::string& group, Ask ask) {
  auto& client = group.empty() ? for_topics_ : for_groups_;
  const auto deadline = deadline_after(std::chrono::steady_clock::now(), options_.broker_timeout);
  for (milliseconds pause{50};; pause = std::min(2 * pause, milliseconds{1000})) {
    if (!client) {
      auto opened = std::make_unique<admin_client>(options_);
      if (const auto connected = opened->connect(options_, group); !connected)
        return fail(connected.error());
      client = std::move(opened);
    }
    auto result = ask(*client);
    if (result || (result.error().code != errc::try_later && result.error().code != errc::unreachable))
      return result;
    client.reset();
    if (std::chrono::steady_clock::now() + pause >= deadline)
      return result;
    std::this_thread::sleep_for(pause);
  }
}

} // namespace weir::detail::kafka
