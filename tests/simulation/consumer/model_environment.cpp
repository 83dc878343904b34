// SPDX-License-Identifier: Apache-2.0
#include "model_environment.hpp"

#include "model_clients.hpp"

#include <utility>

namespace weir::test::simulated {

namespace {

class model_side_thread final : public detail::side_thread {
public:
  model_side_thread(virtual_time& time, std::shared_ptr<detail::waker> wakeup)
      : time_{&time}, poller_wakeup_{std::move(wakeup)} {}

  model_side_thread(const model_side_thread&) = delete;
  model_side_thread& operator=(const model_side_thread&) = delete;

  /// A poller leaves this to its closer, which is a thread and so may wait.
  ~model_side_thread() override {
    time_->wait([this] { return !is_running_; }, 1h);
  }

  void collect() override {
    for (const auto& next : std::exchange(results_, {}))
      next();
  }

  void cancel() override { waiting_.clear(); }

private:
  void push(std::function<continuation()> job) override {
    waiting_.push_back(std::move(job));
    if (!std::exchange(is_running_, true))
      time_->spawn([this] { run_jobs(); });
  }

  void run_jobs() {
    while (!waiting_.empty()) {
      const auto job = std::move(waiting_.front());
      waiting_.pop_front();
      auto result = job();
      results_.push_back(std::move(result));
      poller_wakeup_->wake_up();
    }
    is_running_ = false;
  }

  virtual_time* time_;
  std::shared_ptr<detail::waker> poller_wakeup_;
  std::deque<std::function<continuation()>> waiting_;
  std::vector<continuation> results_;
  bool is_running_ = false;
};

} // namespace

std::unique_ptr<detail::side_thread> model_environment::make_side_thread(std::shared_ptr<detail::waker> wakeup) {
  return std::make_unique<model_side_thread>(world_->time, std::move(wakeup));
}

std::thread model_environment::start_thread(std::packaged_task<void()> work) {
  world_->time.spawn([task = std::make_shared<std::packaged_task<void()>>(std::move(work))] {
    auto outcome = task->get_future();
    (*task)();
    outcome.get();
  });
  return {};
}

expected<std::unique_ptr<detail::kafka::member>> model_environment::make_member(const detail::settings& /*options*/,
                                                                                std::size_t /*index*/,
                                                                                std::shared_ptr<detail::waker> wakeup) {
  clients_.push_back(std::make_shared<model_client>(world_->time, ++world_->clients_made, std::move(wakeup)));
  return make_model_member(*world_, clients_.back());
}

expected<std::unique_ptr<detail::kafka::fetcher>>
model_environment::make_fetcher(const detail::settings& /*options*/, const detail::kafka::fetch_limits& /*limits*/,
                                std::shared_ptr<detail::waker> wakeup) {
  return make_model_fetcher(*world_, client_of(*wakeup));
}

const shared_client& model_environment::client_of(const detail::waker& wakeup) const {
  return *std::ranges::find(clients_, &wakeup, [](const shared_client& next) { return next->wakeup.get(); });
}

void model_environment::kill() {
  for (const auto& next : clients_)
    next->is_dead = true;
}

} // namespace weir::test::simulated
