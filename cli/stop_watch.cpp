// SPDX-License-Identifier: Apache-2.0
#include "stop_watch.hpp"

#include "descriptors.hpp"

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
  // A blocked signal arrives even if it is ignored, as nohup(1) has SIGHUP.
  if (struct sigaction inherited{}; sigaction(SIGHUP, nullptr, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
    sigaddset(&stopping, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &stopping, nullptr);
  return signalfd(-1, &stopping, SFD_CLOEXEC);
}

} // namespace

stop_watch::stop_watch(bool watches_output, int early_status)
    : early_status_{early_status}, signals_{open_signals()}, done_{eventfd(0, EFD_CLOEXEC)},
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

bool stop_watch::has_signal() {
  const std::scoped_lock lock{mutex_};
  return first_signal_ || is_ready(signals_, POLLIN);
}

void stop_watch::take_signal() {
  signalfd_siginfo about{};
  if (read(signals_, &about, sizeof about) <= 0)
    return;
  const auto now = std::chrono::steady_clock::now();
  // timeout(1) and others send one signal twice, to the process and to its group. That is no second signal, and
  // neither is a terminal that closes during the stop.
  if (!first_signal_)
    first_signal_ = now;
  else if (about.ssi_signo != SIGHUP && now - *first_signal_ > std::chrono::milliseconds{250})
    _exit(1);
}

void stop_watch::watch(int output_file) {
  std::array<pollfd, 3> watched{{{done_, POLLIN, 0}, {signals_, POLLIN, 0}, {output_file, 0, 0}}};
  auto& [done, signals, output] = watched;
  while (done.revents == 0) {
    if (poll(watched.data(), watched.size(), -1) <= 0 || done.revents != 0)
      continue;
    const std::scoped_lock lock{mutex_};
    if (signals.revents != 0)
      take_signal();
    if (output.revents != 0)
      output.fd = -1; // It would report the closed pipe for ever.
    if (!action_)
      _exit(early_status_);
    action_();
  }
}

} // namespace weir::cli
