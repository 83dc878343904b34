// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/direct_fetcher.hpp>

#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/direct/fetch_queue.hpp>
#include <weir/runtime/direct/fetch_state.hpp>

namespace weir::detail::direct {

namespace {

/// Joins two threads. The transport's thread runs the `fetch_state`, which sends the next fetch as soon as it has seen
/// the batch headers of the last. The poller's thread runs the `fetch_queue`, which decodes, and holds no lock for
/// that.
class direct_fetcher final : public kafka::fetcher, private transport_events, private queue_effects {
public:
  direct_fetcher(const settings& options, const fetch_settings& fetching, const kafka::fetch_limits& limits,
                 std::shared_ptr<waker> wakeup)
      : log_{options.logger}, wakeup_{std::move(wakeup)}, buffers_{fetching.allowance},
        context_{fetching, &buffers_, nullptr, std::minstd_rand{std::random_device{}()}},
        queue_{fetching, limits, buffers_, *this} {}

  expected<void> connect(const settings& options) {
    return make_transport(options, *this).map([this](std::unique_ptr<transport> made) {
      const std::scoped_lock lock{mutex_};
      links_ = std::move(made);
      context_.links = links_.get();
    });
  }

  void start(const topic_partition& source, offset from) override { queue_.start(source, from); }
  void pause(const topic_partition& source) override { queue_.pause(source); }

  void stop(const topic_partition& source) override {
    queue_.stop(source);
    forget_log(source);
  }

  std::vector<kafka::fetched> take(std::size_t held, const kafka::fetch_demand& demand) override {
    std::vector<arrival> arrivals;
    {
      const std::scoped_lock lock{mutex_};
      arrivals.swap(context_.arrivals);
    }
    const auto used_before = buffers_.used();
    for (auto& next : arrivals)
      queue_.add(std::move(next));
    auto taken = queue_.take(held, demand, std::chrono::steady_clock::now());
    if (buffers_.used() < used_before) // Copying or dropping batches makes room for a fetch too.
      change([] {});
    if (queue_.has_more())
      wakeup_->wake_up();
    return taken;
  }

  expected<void> serve() override {
    std::vector<std::string> warnings;
    change([&] { warnings.swap(context_.warnings); });
    for (const auto& line : warnings)
      log_.warn(line);
    return {};
  }

  [[nodiscard]] bool is_held_back(const topic_partition& source) const override {
    const std::scoped_lock lock{mutex_};
    return queue_.is_held_back(source) || state_.waits_for_its_turn(source);
  }

  [[nodiscard]] offset known_end(const topic_partition& source) const override {
    const std::scoped_lock lock{mutex_};
    const auto* position = state_.find(source);
    return position == nullptr ? no_offset : position->high_watermark();
  }

  void add_figures(consumer_status& status) const override {
    const std::scoped_lock lock{mutex_};
    status.counters.fetches += context_.fetches;
    status.counters.fetched_bytes += context_.fetched_bytes;
    status.gauges.connections += state_.open_connections();
  }

  [[nodiscard]] std::string connection_problem() const override {
    const std::scoped_lock lock{mutex_};
    return context_.problem.value_or(error{}).message;
  }

private:
  void fetch_from(const topic_partition& source, offset from) override {
    change([&] {
      state_.position_of(source).start(from);
      void_arrivals(source);
    });
  }

  void forget_log(const topic_partition& source) override {
    change([&] {
      state_.forget(source);
      void_arrivals(source);
    });
  }

  void pause_fetching(const topic_partition& source) override {
    change([&] { state_.position_of(source).pause(); });
  }

  void defer_fetching(const topic_partition& source) override {
    change([&] { state_.position_of(source).defer(); });
  }

  void resume_fetching(const topic_partition& source) override {
    change([&] { state_.position_of(source).resume(); });
  }

  void note_decoded(const topic_partition& source, std::size_t bytes) override {
    change([&] { state_.position_of(source).note_decoded(bytes); });
  }

  void void_arrivals(const topic_partition& source) {
    std::erase_if(context_.arrivals, [&source](const arrival& next) { return next.source == source; });
  }

  /// Runs `action` on the poller's thread. Many changes in a row cause one step.
  void change(const auto& action) {
    const std::scoped_lock lock{mutex_};
    action();
    if (state_.could_send())
      step_at({});
  }

  void on_ready(connection_id link, const api_versions& offered) override {
    handle([&] { state_.on_ready(link, offered); });
  }

  void on_response_size(connection_id link, std::size_t size) override {
    handle([&] { state_.on_response_size(link, size); });
  }

  void on_response(connection_id link, response_buffer buffer, std::string_view body) override {
    handle([&] { state_.on_response(link, std::exchange(buffer, nullptr), body); });
  }

  void on_closed(connection_id link, const error& reason) override {
    handle([&] { state_.on_closed(link, reason); });
  }

  void on_timer() override {
    handle([&] { step_due_ = never; });
  }

  /// Runs `event` on the transport's thread.
  void handle(const auto& event) {
    std::unique_lock lock{mutex_};
    context_.now = std::chrono::steady_clock::now();
    event();
    step_at(state_.step());
    const bool has_arrivals = !context_.arrivals.empty();
    lock.unlock();
    if (has_arrivals)
      wakeup_->wake_up();
  }

  void step_at(instant due) {
    if (due < step_due_)
      context_.links->wake_at(step_due_ = due);
  }

  logger log_;
  std::shared_ptr<waker> wakeup_;
  buffer_pool buffers_;
  mutable std::mutex mutex_; ///< Guards the next three.
  fetch_context context_;
  fetch_state state_{context_};
  instant step_due_ = never;
  fetch_queue queue_;
  std::unique_ptr<transport> links_; // Its thread calls back until it is destroyed, so it is destroyed first.
};

} // namespace

expected<std::unique_ptr<kafka::fetcher>>
make_direct_fetcher(const settings& options, const kafka::fetch_limits& limits, std::shared_ptr<waker> wakeup) {
  const fetch_settings fetching{options, limits};
  if (fetching.bootstrap.empty())
    return fail(errc::invalid_option, "brokers: none of them has the form HOST:PORT");
  auto client = std::make_unique<direct_fetcher>(options, fetching, limits, std::move(wakeup));
  return client->connect(options).map([&] { return std::unique_ptr<kafka::fetcher>{std::move(client)}; });
}

} // namespace weir::detail::direct
