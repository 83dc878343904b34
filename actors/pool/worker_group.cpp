// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/pool/worker_group.hpp>

#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/runtime/base/side_thread.hpp>

#include <condition_variable>
#include <deque>
#include <list>

namespace weir::detail {

/// What a group and its workers share. A mailbox for each worker would leave a request behind a slow one, while other
/// workers are free.
struct worker_queue {
  struct worker {
    std::uint64_t request = 0; ///< 0 while it has none.
    std::stop_source stop{};
    bool is_stopped = false; ///< A stop is requested for its request, or about to be.
    bool is_replaced = false;
  };

  std::function<void()> on_results;
  std::shared_ptr<const lease> session;
  std::shared_ptr<const interceptor_chain> interceptors;
  mutable std::mutex mutex{};
  std::condition_variable has_work{};
  std::list<worker> workers{};
  std::deque<work_request> requests{};
  std::vector<work_result> results{};
  std::size_t idle = 0;
  std::size_t running = 0;
  bool is_closed = false;

  [[nodiscard]] bool holds_lease() const { return !session || session->holds(); }
};

namespace {

using std::chrono::steady_clock;

/// Makes a worker take requests until its group is closed.
struct start_work {};

using worker_ref = actor_ref<start_work>;

/// The actor of one worker. It is an actor so that the actor system does not end before its handler has.
class worker_state {
public:
  worker_state(worker_ref::self_type self, sub_batch_handler handler, std::shared_ptr<worker_queue> queue)
      : self_{self}, handler_{std::move(handler)}, queue_{std::move(queue)} {
    name_thread("weir.worker");
  }

  void handle(start_work /*message*/) {
    auto& queue = *queue_;
    std::unique_lock lock{queue.mutex};
    const auto own = queue.workers.emplace(queue.workers.end());
    while (await_request(lock)) {
      auto work = std::move(queue.requests.front());
      queue.requests.pop_front();
      own->request = work.id;
      ++queue.running;
      if (std::exchange(own->is_stopped, false))
        own->stop = {};
      const auto stop = own->stop.get_token();
      lock.unlock();
      auto result = run(std::move(work), stop);
      lock.lock();
      if (own->is_replaced)
        break;
      own->request = 0;
      --queue.running;
      report(std::move(result), lock);
    }
    queue.workers.erase(own);
    self_->quit();
  }

private:
  bool await_request(std::unique_lock<std::mutex>& lock) const {
    ++queue_->idle;
    queue_->has_work.wait(lock, [this] { return queue_->is_closed || !queue_->requests.empty(); });
    --queue_->idle;
    return !queue_->is_closed;
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): the records are freed here, outside the lock.
  [[nodiscard]] work_result run(work_request work, const std::stop_token& stop) const {
    const auto begun = steady_clock::now();
    bool is_first = true; // The time slice spares the first record, so that each request makes progress.
    const auto may_continue = [&] {
      return queue_->holds_lease() && (std::exchange(is_first, false) || steady_clock::now() < begun + time_slice);
    };
    auto result = handle_work_request(work, handler_, may_continue, stop, queue_->interceptors);
    result.micros = micros_between(begun, steady_clock::now());
    return result;
  }

  void report(work_result result, std::unique_lock<std::mutex>& lock) const {
    if (!queue_->holds_lease()) // The pool has given the work to others, or is about to.
      return;
    queue_->results.push_back(std::move(result));
    if (queue_->results.size() > 1)
      return;
    lock.unlock();
    queue_->on_results();
    lock.lock();
  }

  caf::event_based_actor* self_;
  sub_batch_handler handler_;
  std::shared_ptr<worker_queue> queue_;
};

/// Answers the requests that no worker has begun, and asks the handlers of others to stop. It unlocks before that,
/// because a stop runs the handlers' callbacks.
void recall(worker_queue& queue, std::unique_lock<std::mutex>& lock, const auto& is_withdrawn, const auto& is_stopped) {
  std::erase_if(queue.requests, [&](const work_request& next) {
    if (!is_withdrawn(next.id) && !is_stopped(next.id))
      return false;
    queue.results.push_back({next.id});
    return true;
  });
  std::vector<std::stop_source> stops;
  for (auto& next : queue.workers)
    if (next.request != 0 && is_stopped(next.request) && !std::exchange(next.is_stopped, true))
      stops.push_back(next.stop);
  const bool has_results = !queue.results.empty();
  lock.unlock();
  for (auto& next : stops)
    next.request_stop();
  if (has_results)
    queue.on_results();
}

constexpr auto every_id = [](std::uint64_t /*id*/) { return true; };

} // namespace

worker_group::worker_group(caf::actor_system& system, std::int64_t workers, sub_batch_handler handler,
                           std::function<void()> on_results, std::shared_ptr<const lease> session,
                           std::shared_ptr<const interceptor_chain> interceptors)
    : system_{&system}, handler_{std::move(handler)}, queue_{std::make_shared<worker_queue>()} {
  queue_->on_results = std::move(on_results);
  queue_->session = std::move(session);
  queue_->interceptors = std::move(interceptors);
  for (; workers > 0; --workers)
    start_worker();
}

worker_group::~worker_group() {
  leave();
}

void worker_group::start_worker() {
  spawn_actor<worker_ref, worker_state>(*system_, handler_, queue_).send(start_work{});
}

void worker_group::give(work_order order) {
  std::unique_lock lock{queue_->mutex};
  const auto woken = std::min(order.requests.size(), queue_->idle);
  std::ranges::move(order.requests, std::back_inserter(queue_->requests));
  if (queue_->is_closed) {
    recall(*queue_, lock, every_id, every_id);
  } else if (!order.withdrawn.empty() || !order.stopped.empty()) {
    std::ranges::sort(order.withdrawn);
    std::ranges::sort(order.stopped);
    recall(
        *queue_, lock, [&](std::uint64_t id) { return std::ranges::binary_search(order.withdrawn, id); },
        [&](std::uint64_t id) { return std::ranges::binary_search(order.stopped, id); });
  } else {
    lock.unlock();
  }
  for (std::size_t count = 0; count < woken; ++count)
    queue_->has_work.notify_one();
}

std::vector<work_result> worker_group::take_results() {
  const std::scoped_lock lock{queue_->mutex};
  return std::exchange(queue_->results, {});
}

void worker_group::replace(std::uint64_t request) {
  std::unique_lock lock{queue_->mutex};
  std::erase_if(queue_->requests, [request](const work_request& next) { return next.id == request; });
  const auto late = std::ranges::find(queue_->workers, request, &worker_queue::worker::request);
  if (late == queue_->workers.end())
    return;
  late->is_replaced = true;
  --queue_->running;
  auto stop = late->stop;
  lock.unlock();
  stop.request_stop();
  start_worker();
}

void worker_group::leave() {
  std::unique_lock lock{queue_->mutex};
  queue_->is_closed = true;
  recall(*queue_, lock, every_id, every_id);
  queue_->has_work.notify_all();
}

bool worker_group::is_busy() const {
  const std::scoped_lock lock{queue_->mutex};
  return queue_->running > 0 || !queue_->results.empty();
}

} // namespace weir::detail
