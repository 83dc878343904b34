// SPDX-License-Identifier: Apache-2.0
#include "stop_watch.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

namespace weir::cli {

namespace {

int open_signals() {
  sigset_t stopping;
  sigemptyset(&stopping);
  sigaddset(&stopping, SIGINT);
  sigaddset(&stopping, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stopping, nullptr);
  return signalfd(-1, &stopping, SFD_CLOEXEC);
}

} // namespace

stop_watch::stop_watch(bool watches_output)
    : signals_{open_signals()}, done_{eventfd(0, EFD_CLOEXEC)},
      thread_{[this, watches_output] { watch(watches_output ? STDOUT_FILENO : -1); }} {}

stop_watch::~stop_watch() {
  eventfd_write(done_, 1);
  thread_.join();
  close(done_);
  close(signals_);
}

void stop_watch::on_stop(std::function<void()> action) {
  const std::scoped_lock lock{mutex_};
  action_ = std::move(action);
}

void stop_watch::watch(int output_file) {
  std::array<pollfd, 3> watched{{{done_, POLLIN, 0}, {signals_, POLLIN, 0}, {output_file, 0, 0}}};
  auto& [done, signals, output] = watched;
  std::chrono::steady_clock::time_point first_signal;
  while (done.revents == 0) {
    if (poll(watched.data(), watched.size(), -1) <= 0 || done.revents != 0)
      continue;
    if (signalfd_siginfo about{}; signals.revents != 0 && read(signals_, &about, sizeof about) > 0) {
      const auto now = std::chrono::steady_clock::now();
      // timeout(1) and others send one signal twice, to the process and to its group. That is no second signal.
      if (first_signal == decltype(first_signal){})
        first_signal = now;
      else if (now - first_signal > std::chrono::milliseconds{250})
        _exit(1);
    }
    if (output.revents != 0)
      output.fd = -1; // It would report the closed pipe for ever.
    const std::scoped_lock lock{mutex_};
    if (!action_)
      _exit(0);
    action_();
  }
}

} // namespace weir::cli
