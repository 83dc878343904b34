// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/pool/worker_group.hpp>

#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/runtime/base/side_thread.hpp>

#include <semaphore.h>

#include <condition_variable>
#include <deque>
#include <thread>

namespace weir::detail {

/// What a group and its workers share. A mailbox for each worker would leave a request behind a slow one, while other
/// workers are free.
struct worker_queue {
  struct worker {
    worker() { sem_init(&wakeup, 0, 0); }
    worker(const worker&) = delete;
    worker& operator=(const worker&) = delete;
    ~worker() { sem_destroy(&wakeup); }

    /// With one condition variable for all, glibc makes the pool wait until the workers that it woke before have run.
    sem_t wakeup{};
    std::thread thread;
    std::uint64_t request = 0; ///< 0 while it has none.
    std::stop_source stop;
    bool is_stopped = false; ///< A stop is requested for its request, or about to be.
    bool is_replaced = false;
  };
  using worker_list = std::vector<std::shared_ptr<worker>>;

  std::function<void()> on_results;
  std::shared_ptr<const lease> session;
  node_decoding decoding;
  mutable std::mutex mutex{};
  std::condition_variable has_ended{};
  worker_list workers{};
  worker_list idle{};
  worker_list ended{}; ///< Their threads are still to be joined.
  std::deque<work_request> requests{};
  std::vector<work_result> results{};
  std::size_t waking = 0; ///< Workers that have been woken, and have not looked for a request yet.
  std::size_t running = 0;
  bool is_closed = false;
  bool has_announced = false; ///< `on_results` has been called for the present results.

  [[nodiscard]] bool holds_lease() const { return !session || session->holds(); }

  /// Chooses up to `most` idle workers for the requests that wait. The caller wakes them once it has unlocked.
  worker_list take_idle(std::size_t most) {
    worker_list chosen;
    for (; chosen.size() < most && !idle.empty() && (is_closed || waking < requests.size()); ++waking) {
      chosen.push_back(std::move(idle.back()));
      idle.pop_back();
    }
    return chosen;
  }
};

namespace {

using std::chrono::steady_clock;

void wake_workers(const worker_queue::worker_list& chosen) {
  for (const auto& next : chosen)
    sem_post(&next->wakeup);
}

/// What runs on one worker's thread.
class worker_loop {
public:
  worker_loop(sub_batch_handler handler, std::shared_ptr<worker_queue> queue, std::shared_ptr<worker_queue::worker> own)
      : handler_{std::move(handler)}, queue_{std::move(queue)}, own_{std::move(own)} {}

  void operator()() const {
    name_thread("weir.worker");
    auto& queue = *queue_;
    std::unique_lock lock{queue.mutex};
    while (await_request(lock)) {
      auto work = std::move(queue.requests.front());
      queue.requests.pop_front();
      own_->request = work.id;
      ++queue.running;
      if (std::exchange(own_->is_stopped, false))
        own_->stop = {};
      const auto stop = own_->stop.get_token();
      const auto others = queue.take_idle(1);
      lock.unlock();
      wake_workers(others);
      auto result = run(std::move(work), stop);
      lock.lock();
      if (own_->is_replaced)
        break;
      own_->request = 0;
      --queue.running;
      report(std::move(result), lock);
    }
    std::erase(queue.workers, own_);
    queue.ended.push_back(own_);
    queue.has_ended.notify_one();
  }

private:
  bool await_request(std::unique_lock<std::mutex>& lock) const {
    while (!queue_->is_closed && queue_->requests.empty()) {
      queue_->idle.push_back(own_);
      lock.unlock();
      while (sem_wait(&own_->wakeup) != 0) { // A signal has interrupted it.
      }
      lock.lock();
      --queue_->waking;
    }
    return !queue_->is_closed;
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): the records are freed here, outside the lock.
  [[nodiscard]] work_result run(work_request work, const std::stop_token& stop) const {
    const auto begun = steady_clock::now();
    bool is_first = true; // The time slice spares the first record, so that each request makes progress.
    const auto may_continue = [&] {
      return queue_->holds_lease() && (std::exchange(is_first, false) || steady_clock::now() < begun + time_slice);
    };
    auto result = handle_work_request(work, handler_, may_continue, stop, queue_->decoding);
    result.micros = micros_between(begun, steady_clock::now());
    result.queued_micros = micros_between(work.arrived, begun);
    return result;
  }

  void report(work_result result, std::unique_lock<std::mutex>& lock) const {
    if (!queue_->holds_lease()) // The pool has given the work to others, or is about to.
      return;
    queue_->results.push_back(std::move(result));
    constexpr std::size_t requests_per_result = 4;
    // Waking the pool costs more than a result does. It can wait while the workers have much else to take.
    if (queue_->results.size() < queue_->requests.size() / requests_per_result ||
        std::exchange(queue_->has_announced, true))
      return;
    lock.unlock();
    queue_->on_results();
    lock.lock();
  }

  sub_batch_handler handler_;
  std::shared_ptr<worker_queue> queue_;
  std::shared_ptr<worker_queue::worker> own_;
};

/// Makes a `joiner_state` wait for the workers.
struct join_workers {};

using joiner_ref = actor_ref<join_workers>;

/// The actor that joins a group's threads, so that the actor system does not end before its handlers have. The workers
/// are no actors themselves: when hundreds end together, CAF 0.17 may stop its clock while they still wait for it.
class joiner_state {
public:
  joiner_state(joiner_ref::self_type self, std::shared_ptr<worker_queue> queue)
      : self_{self}, queue_{std::move(queue)} {
    name_thread("weir.joiner");
  }

  void handle(join_workers /*message*/) {
    for (bool is_over = false; !is_over;) {
      std::unique_lock lock{queue_->mutex};
      queue_->has_ended.wait(lock, [this] { return !queue_->ended.empty() || queue_->workers.empty(); });
      const auto ended = std::exchange(queue_->ended, {});
      is_over = queue_->workers.empty();
      lock.unlock();
      for (const auto& next : ended)
        next->thread.join();
    }
    self_->quit();
  }

private:
  caf::event_based_actor* self_;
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
  for (const auto& next : queue.workers)
    if (next->request != 0 && is_stopped(next->request) && !std::exchange(next->is_stopped, true))
      stops.push_back(next->stop);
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
                           node_decoding decoding)
    : handler_{std::move(handler)}, queue_{std::make_shared<worker_queue>()} {
  queue_->on_results = std::move(on_results);
  queue_->session = std::move(session);
  queue_->decoding = std::move(decoding);
  if (workers == 0)
    return;
  const std::scoped_lock lock{queue_->mutex};
  spawn_actor<joiner_ref, joiner_state>(system, queue_).send(join_workers{});
  try {
    for (; workers > 0; --workers)
      start_worker();
  } catch (...) { // The workers that have started would keep the actor system for ever.
    queue_->is_closed = true;
    throw;
  }
}

worker_group::~worker_group() {
  leave();
}

void worker_group::start_worker() {
  const auto next = std::make_shared<worker_queue::worker>();
  next->thread = std::thread{worker_loop{handler_, queue_, next}};
  queue_->workers.push_back(next);
}

void worker_group::give(work_order order) {
  for (const auto now = steady_clock::now(); auto& next : order.requests)
    next.arrived = now;
  std::unique_lock lock{queue_->mutex};
  std::ranges::move(order.requests, std::back_inserter(queue_->requests));
  // Each worker that takes a request wakes the next, so that the pool's thread does not pay for waking hundreds.
  const auto woken = queue_->take_idle(1);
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
  wake_workers(woken);
}

std::vector<work_result> worker_group::take_results() {
  const std::scoped_lock lock{queue_->mutex};
  queue_->has_announced = false;
  return std::exchange(queue_->results, {});
}

void worker_group::replace(std::uint64_t request) {
  std::unique_lock lock{queue_->mutex};
  std::erase_if(queue_->requests, [request](const work_request& next) { return next.id == request; });
  const auto late = std::ranges::find(queue_->workers, request, [](const auto& next) { return next->request; });
  if (late == queue_->workers.end())
    return;
  auto& old = **late;
  start_worker();
  old.is_replaced = true;
  --queue_->running;
  auto stop = old.stop;
  lock.unlock();
  stop.request_stop();
}

void worker_group::leave() {
  std::unique_lock lock{queue_->mutex};
  queue_->is_closed = true;
  const auto woken = queue_->take_idle(SIZE_MAX);
  recall(*queue_, lock, every_id, every_id);
  wake_workers(woken);
}

bool worker_group::is_busy() const {
  const std::scoped_lock lock{queue_->mutex};
  return queue_->running > 0 || !queue_->results.empty();
}

} // namespace weir::detail
