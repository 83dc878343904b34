// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/member.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/kafka/login.hpp>

#include <dlfcn.h>
#include <spdlog/fmt/fmt.h>

#include <utility>

namespace weir::detail::kafka {

namespace {

property_map member_properties(const settings& options, std::size_t index) {
  auto properties = options.properties;
  const auto suffix = index == 0 ? std::string{} : '-' + std::to_string(index);
  properties["bootstrap.servers"] = options.bootstrap();
  properties["client.id"] = options.client_id + suffix;
  if (!options.has_group)
    return properties;
  properties["group.id"] = options.group_id;
  properties["enable.auto.commit"] = "false";
  properties["enable.auto.offset.store"] = "false";
  if (!options.static_member.empty())
    properties["group.instance.id"] = options.static_member + suffix;
  if (options.group_protocol == group_protocol::consumer)
    properties["group.protocol"] = "consumer";
  if (options.group_protocol == group_protocol::cooperative)
    properties.try_emplace("partition.assignment.strategy", "cooperative-sticky");
  // The group's leader learns of added partitions this way.
  properties.try_emplace("topic.metadata.refresh.interval.ms",
                         std::to_string(std::min<std::int64_t>(options.metadata_refresh.count(), 3'600'000)));
  properties.try_emplace("metadata.max.age.ms", "86400000");
  return properties;
}

/// The call came with librdkafka 2.8, and Weir may have been built against an older one.
bool has_joined(rd_kafka_t* client) {
  using group_metadata = rd_kafka_consumer_group_metadata_t;
  static const auto generation_of = reinterpret_cast<std::int32_t (*)(const group_metadata*)>(
      dlsym(RTLD_DEFAULT, "rd_kafka_consumer_group_metadata_generation_id"));
  const std::unique_ptr<group_metadata, destroyer<rd_kafka_consumer_group_metadata_destroy>> metadata{
      rd_kafka_consumer_group_metadata(client)};
  return generation_of == nullptr || (metadata && generation_of(metadata.get()) > 0);
}

bool has_member_id(rd_kafka_t* client) {
  auto* id = rd_kafka_memberid(client);
  const bool has_one = id != nullptr && *id != '\0';
  rd_kafka_mem_free(client, id);
  return has_one;
}

/// The refusals that joining again would only repeat.
std::optional<error> explain_refusal(rd_kafka_t* client, rd_kafka_resp_err_t code) {
  const auto* conf = rd_kafka_conf(client);
  const auto group = read_conf(conf, "group.id");
  switch (code) {
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
      return error{errc::denied,
                   fmt::format("Kafka denies this user Read on the group '{}' ({})", group, rd_kafka_err2str(code))};
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL: {
      const auto own = read_conf(conf, "partition.assignment.strategy");
      return error{errc::unsupported,
                   fmt::format("cannot join the group '{}': its members share no assignor with this one, which has {}; "
                               "{}, or give partition.assignment.strategy the value that they have",
                               group, own,
                               own == "cooperative-sticky"
                                   ? "set group_protocol to eager, which suits librdkafka's default members"
                                   : "set group_protocol to cooperative if they have cooperative-sticky")};
    }
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
      return error{errc::client_failed,
                   fmt::format("cannot join the group '{}': {}; session.timeout.ms must lie between the broker's "
                               "group.min.session.timeout.ms and group.max.session.timeout.ms",
                               group, rd_kafka_err2str(code))};
    default:
      return std::nullopt;
  }
}

class groupless_client final : public member, public login {
public:
  explicit groupless_client(const settings& options)
      : login{options}, timeout_{options.broker_timeout}, memo_{options.memo} {}

  expected<void> connect(property_map properties) {
    return open(RD_KAFKA_CONSUMER, std::move(properties), [](rd_kafka_conf_t*) {}).map([this](client_ptr client) {
      client_ = std::move(client);
    });
  }

  expected<void> subscribe(const std::vector<std::string>& /*topics*/) override {
    return fail(errc::invalid_option, "a subscription needs a group id");
  }

  expected<std::vector<assignment_event>> poll() override {
    rd_kafka_poll(client_.get(), 0);
    if (const auto fatal = fatal_error(client_.get()))
      return fail(*fatal);
    return {};
  }

  [[nodiscard]] bool has_events() const override { return false; }
  void release() override {}
  void close() override {}
  kafka::cluster cluster() override { return {client_.get(), *this, *memo_, timeout_}; }

private:
  milliseconds timeout_;
  std::shared_ptr<cluster_memo> memo_;
  client_ptr client_;
};

class group_client final : public member, public login {
public:
  group_client(const settings& options, std::shared_ptr<waker> wakeup)
      : login{options}, wakeup_{std::move(wakeup)}, timeout_{options.broker_timeout}, memo_{options.memo},
        is_incremental_{options.group_protocol != group_protocol::eager},
        is_led_by_broker_{options.group_protocol == group_protocol::consumer},
        must_leave_if_surplus_{options.group_protocol == group_protocol::cooperative && options.static_member.empty()} {
  }

  group_client(const group_client&) = delete;
  group_client& operator=(const group_client&) = delete;

  ~group_client() override {
    if (client_)
      stop_deferring();
  }

  expected<void> connect(property_map properties) {
    const auto follow_rebalances = [](rd_kafka_conf_t* conf) {
      rd_kafka_conf_set_rebalance_cb(
          conf, [](rd_kafka_t* client, rd_kafka_resp_err_t kind, rd_kafka_topic_partition_list_t* list, void* opaque) {
            static_cast<group_client&>(of(opaque)).on_rebalance(client, kind, *list);
          });
    };
    return open(RD_KAFKA_CONSUMER, std::move(properties), follow_rebalances).map([this](client_ptr client) {
      client_ = std::move(client);
      rd_kafka_poll_set_consumer(client_.get());
      queue_.reset(rd_kafka_queue_get_consumer(client_.get()));
      rd_kafka_queue_cb_event_enable(
          queue_.get(), [](rd_kafka_t*, void* wakeup) { static_cast<waker*>(wakeup)->wake_up(); }, wakeup_.get());
    });
  }

  expected<void> subscribe(const std::vector<std::string>& topics) override {
    take_over_polling();
    const bool was_subscribed = std::exchange(is_subscribed_, !topics.empty());
    may_join_silently_ = is_led_by_broker_ && is_subscribed_ && (may_join_silently_ || !was_subscribed);
    partition_list wanted;
    for (const auto& topic : topics)
      wanted.push_back({topic, RD_KAFKA_PARTITION_UA});
    const auto code = topics.empty() ? rd_kafka_unsubscribe(client_.get())
                                     : rd_kafka_subscribe(client_.get(), make_list(wanted).get());
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
      return fail(errc::client_failed, std::string{"cannot subscribe: "} + rd_kafka_err2str(code));
    return {};
  }

  expected<std::vector<assignment_event>> poll() override {
    take_over_polling();
    serve_queue();
    if (const auto fatal = refusal_ ? refusal_ : fatal_error(client_.get()))
      return fail(*fatal);
    if (may_join_silently_ && events_.empty() && has_joined(client_.get()))
      events_.emplace_back();
    may_join_silently_ = may_join_silently_ && events_.empty();
    return std::exchange(events_, {});
  }

  [[nodiscard]] std::string problem() const override { return problem_; }

  /// librdkafka reports this on the group's queue alone, which nobody else serves before the first `poll`.
  [[nodiscard]] bool is_group_denied() override {
    const std::scoped_lock lock{polling_mutex_};
    if (!is_polled_)
      serve_queue();
    return is_denied_;
  }

  [[nodiscard]] bool has_events() const override { return rd_kafka_queue_length(queue_.get()) > 0; }

  void release() override {
    if (std::exchange(revoking_, std::nullopt))
      confirm(client_.get(), false);
  }

  void close() override {
    stop_deferring();
    // Closing alone does not take a cooperative member without partitions out of its group. The others could then
    // neither rebalance nor commit until its session had timed out.
    if (must_leave_if_surplus_ && is_subscribed_) {
      std::ignore = poll();
      if (owned_ == 0)
        leave();
    }
    rd_kafka_consumer_close(client_.get());
  }

  kafka::cluster cluster() override { return {client_.get(), *this, *memo_, timeout_}; }

private:
  void take_over_polling() {
    const std::scoped_lock lock{polling_mutex_};
    is_polled_ = true;
  }

  void serve_queue() {
    while (const message_ptr report{rd_kafka_consumer_poll(client_.get(), 0)}) {
      const auto code =
          report->err == RD_KAFKA_RESP_ERR__FATAL ? rd_kafka_fatal_error(client_.get(), nullptr, 0) : report->err;
      if (auto refusal = explain_refusal(client_.get(), code)) {
        is_denied_ = refusal->code == errc::denied;
        refusal_ = std::move(refusal);
      } else if (report->err != RD_KAFKA_RESP_ERR__FATAL) {
        const auto text = "the group reports: " + printable(rd_kafka_message_errstr(report.get()));
        if (std::exchange(problem_, text) != text)
          log().warn(text);
      }
    }
  }

  void stop_deferring() {
    take_over_polling();
    is_closing_ = true;
    release();
  }

  /// librdkafka puts the unsubscription off while the group rebalances, and closing would drop it. The member's id goes
  /// when it has been carried out.
  void leave() {
    rd_kafka_unsubscribe(client_.get());
    const auto deadline = std::chrono::steady_clock::now() + timeout_;
    while (has_member_id(client_.get()) && !fatal_error(client_.get()) && std::chrono::steady_clock::now() < deadline)
      const message_ptr ignored{rd_kafka_consumer_poll(client_.get(), 10)};
  }

  void on_rebalance(rd_kafka_t* client, rd_kafka_resp_err_t kind, const rd_kafka_topic_partition_list_t& list) {
    if (revoking_) {
      events_.push_back({assignment_change::lost, *revoking_});
      release();
    }
    owned_ += kind == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS ? list.cnt : -list.cnt;
    if (kind == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS)
      problem_.clear();
    assignment_event event;
    for (const auto& entry : items(list))
      event.partitions.push_back(source_of(entry));
    if (kind != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS)
      event.change = rd_kafka_assignment_lost(client) != 0 ? assignment_change::lost : assignment_change::revoked;
    if (event.change == assignment_change::revoked && !is_closing_)
      revoking_ = event.partitions;
    else
      confirm(client, event.change == assignment_change::assigned);
    events_.push_back(std::move(event));
  }

  void confirm(rd_kafka_t* client, bool assigned) const {
    const auto nothing = make_list({});
    if (!is_incremental_) {
      rd_kafka_assign(client, assigned ? nothing.get() : nullptr);
      return;
    }
    // librdkafka logs a failure itself.
    const error_ptr ignored{assigned ? rd_kafka_incremental_assign(client, nothing.get())
                                     : rd_kafka_incremental_unassign(client, nothing.get())};
  }

  std::shared_ptr<waker> wakeup_;
  milliseconds timeout_;
  std::shared_ptr<cluster_memo> memo_;
  bool is_incremental_;
  bool is_led_by_broker_;
  bool must_leave_if_surplus_;
  int owned_ = 0;
  bool is_subscribed_ = false;
  bool may_join_silently_ = false; ///< Under KIP-848, librdkafka does not report a first assignment that is empty.
  bool is_closing_ = false;
  std::optional<partition_list> revoking_;
  std::vector<assignment_event> events_;
  std::string problem_;
  std::optional<error> refusal_;
  std::atomic<bool> is_denied_ = false;
  std::mutex polling_mutex_;
  bool is_polled_ = false; ///< After the first poll, only the poller serves the queue.
  client_ptr client_;      // Its destruction calls back, so it is destroyed before the fields above.
  queue_ptr queue_;
};

/// Each bucket has a group of its own, which says who is alive. The offsets of all are kept under the user's group id,
/// so that they follow a partition into another bucket. That group has no members by which to refuse a former owner's
/// commit, so each commit must pass the bucket's group first.
class bucket_client final : public member {
public:
  bucket_client(std::unique_ptr<member> group, std::unique_ptr<member> offsets)
      : group_{std::move(group)}, offsets_{std::move(offsets)} {}

  expected<void> subscribe(const std::vector<std::string>& topics) override { return group_->subscribe(topics); }

  expected<std::vector<assignment_event>> poll() override {
    return offsets_->poll().and_then([this](const auto& /*nothing*/) { return group_->poll(); });
  }

  [[nodiscard]] std::string problem() const override { return group_->problem(); }
  [[nodiscard]] bool has_events() const override { return group_->has_events() || offsets_->has_events(); }
  void release() override { group_->release(); }

  void close() override {
    group_->close();
    offsets_->close();
  }

  kafka::cluster cluster() override { return offsets_->cluster().fenced_by(group_->cluster()); }

private:
  std::unique_ptr<member> group_;
  std::unique_ptr<member> offsets_;
};

expected<std::unique_ptr<member>> connect_member(const settings& options, property_map properties,
                                                 std::shared_ptr<waker> wakeup) {
  auto client = std::make_unique<group_client>(options, std::move(wakeup));
  if (const auto connected = client->connect(std::move(properties)); !connected)
    return fail(connected.error());
  return client;
}

} // namespace

expected<std::unique_ptr<member>> member::make(const settings& options, std::size_t index,
                                               std::shared_ptr<waker> wakeup) {
  auto properties = member_properties(options, index);
  if (!options.has_group) {
    auto client = std::make_unique<groupless_client>(options);
    return client->connect(std::move(properties)).map([&] { return std::unique_ptr<member>{std::move(client)}; });
  }
  if (options.bucket.empty())
    return connect_member(options, std::move(properties), std::move(wakeup));
  auto for_offsets = properties;
  for_offsets.erase("group.instance.id");
  properties["group.id"] += '-' + options.bucket;
  auto group = connect_member(options, std::move(properties), wakeup);
  if (!group)
    return group;
  auto offsets = connect_member(options, std::move(for_offsets), std::move(wakeup));
  if (!offsets)
    return offsets;
  return std::make_unique<bucket_client>(std::move(*group), std::move(*offsets));
}

} // namespace weir::detail::kafka
