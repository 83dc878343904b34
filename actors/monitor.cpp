// SPDX-License-Identifier: Apache-2.0

#include <weir/actors/monitor.hpp>

#include <weir/actors/control/control_actor.hpp>
#include <weir/actors/detail/blocking_request.hpp>
#include <weir/config/detail/combinations.hpp>
#include <weir/config/detail/producer_meter.hpp>
#include <weir/config/values.hpp>
#include <weir/runtime/base/periodic.hpp>
#include <weir/runtime/base/side_thread.hpp>
#include <weir/runtime/base/time.hpp>
#include <weir/runtime/metrics/exporter.hpp>
#include <weir/runtime/metrics/health_judge.hpp>
#include <weir/runtime/metrics/http_listener.hpp>

namespace weir {

using namespace detail;

namespace {

/// Adds the samples of one consumer or producer, and gives a consumer's health.
using sampler = std::function<std::optional<health>(std::vector<sample>&, const label_map&)>;

class consumer_sampler {
public:
  consumer_sampler(caf::actor control, std::shared_future<exit_status> ending, milliseconds stuck_after)
      : control_{std::move(control)}, ending_{std::move(ending)}, judge_{stuck_after} {}

  health operator()(std::vector<sample>& all, const label_map& labels) {
    auto found = look();
    add_samples(all, labels, last_);
    add_samples(all, labels, found.state);
    return found;
  }

private:
  health look() {
    const auto has_ended = [this] { return ending_.wait_for(milliseconds{}) == std::future_status::ready; };
    if (!has_ended())
      if (auto status = ask_and_wait<consumer_status>(control_ref{control_}, status_request{}, "", milliseconds{1000}))
        return judge_.judge(last_ = std::move(*status), std::chrono::steady_clock::now());
    if (!has_ended())
      return judge_.judge_silence(std::chrono::steady_clock::now());
    const auto& [outcome, status] = ending_.get();
    last_ = status;
    last_.partitions.clear(); // They are another member's by now.
    return outcome ? health{health_state::ended} : health{health_state::stuck, outcome.error().message};
  }

  caf::actor control_;
  std::shared_future<exit_status> ending_;
  health_judge judge_;
  consumer_status last_;
};

} // namespace

class monitor::state {
public:
  explicit state(monitor_options options)
      : options_{std::move(options)},
        exporter_{options_.registry ? options_.registry : std::make_shared<prometheus::Registry>()},
        thread_{std::bind_front(&state::run, this)} {}

  [[nodiscard]] milliseconds stuck_after() const { return options_.stuck_after; }

  expected<void> add(const std::string& name, sampler next) {
    const auto is_sound = [](milliseconds time) { return time > milliseconds{} && time <= longest_duration; };
    if (!is_sound(options_.period) || !is_sound(options_.stuck_after))
      return fail(errc::invalid_option, "a monitor's period and stuck_after take 1ms to 3650d");
    if (auto valid = name.empty() ? expected<void>{} : check_name("the name", name); !valid)
      return valid;
    const std::scoped_lock lock{sampling_};
    if (!samplers_.emplace(name, std::move(next)).second)
      return fail(errc::invalid_option,
                  "the monitor watches something by the name '" + name + "' already; give another");
    auto outcome = refresh();
    if (!outcome)
      samplers_.erase(name);
    return outcome;
  }

  void remove(const std::string& name) {
    const std::scoped_lock lock{sampling_};
    samplers_.erase(name);
    std::ignore = refresh();
  }

  [[nodiscard]] weir::health worst() const {
    const std::scoped_lock lock{mutex_};
    return worst_;
  }

  expected<std::uint16_t> listen(const std::string& address) {
    return http_listener::open(address, std::bind_front(&state::serve, this)).map([this](const auto& opened) {
      const std::scoped_lock lock{sampling_};
      return listeners_.emplace_back(opened)->port();
    });
  }

private:
  void run(const std::stop_token& stop) {
    name_thread("weir.monitor");
    repeat_until_stopped(stop, std::clamp(options_.period, milliseconds{1}, longest_duration), [this] {
      const std::scoped_lock lock{sampling_};
      std::ignore = refresh(); // `add` has reported what can go wrong.
    });
  }

  expected<void> refresh() try {
    std::vector<sample> all;
    std::optional<weir::health> worst;
    for (const auto& [name, next] : samplers_) {
      auto found = next(all, name.empty() ? label_map{} : label_map{{"name", name}});
      if (found && !name.empty())
        found->detail = name + (found->detail.empty() ? "" : ": ") + found->detail;
      if (found && (!worst || found->state > worst->state))
        worst = std::move(found);
    }
    {
      const std::scoped_lock lock{mutex_};
      worst_ = worst.value_or(weir::health{samplers_.empty() ? health_state::starting : health_state::idle});
    }
    exporter_.publish(std::move(all));
    return {};
  } catch (const std::invalid_argument& problem) {
    return fail(errc::invalid_option, std::string{"the registry refuses one of Weir's metrics: "} + problem.what());
  }

  [[nodiscard]] http_reply serve(std::string_view path) const {
    if (path == "/metrics")
      return {200, exporter_.text()};
    if (path != "/healthz" && path != "/readyz")
      return {404, "there are /metrics, /healthz and /readyz\n"};
    const auto now = worst();
    const bool passes = path == "/healthz" ? now.is_live() : now.is_ready();
    // The cause stays out: it may quote a record or an exception, and the listener has no login.
    return {passes ? 200U : 503U, std::string{to_string(now.state)} + '\n'};
  }

  monitor_options options_;
  std::mutex sampling_; ///< It may be held while a consumer is asked, so no probe waits for it.
  std::map<std::string, sampler> samplers_;
  exporter exporter_;
  mutable std::mutex mutex_;
  weir::health worst_;
  std::vector<std::shared_ptr<http_listener>> listeners_;
  std::jthread thread_;
};

monitor::monitor(monitor_options options) : state_{std::make_unique<state>(std::move(options))} {}

monitor::~monitor() = default;

expected<void> monitor::watch(const consumer_base& source, const std::string& name) {
  return state_->add(name, consumer_sampler{source.control_, source.ending_, state_->stuck_after()});
}

expected<void> monitor::watch(const producer& source, const std::string& name) {
  return state_->add(name, [meter = source.meter_](std::vector<sample>& all, const label_map& labels) {
    add_samples(all, labels, meter->read());
    return std::nullopt;
  });
}

void monitor::forget(const std::string& name) {
  state_->remove(name);
}

health monitor::health() const {
  return state_->worst();
}

expected<std::uint16_t> monitor::listen(const std::string& address) {
  return state_->listen(address);
}

} // namespace weir
