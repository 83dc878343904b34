// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/connection/io_threads.hpp>

#include <weir/runtime/base/side_thread.hpp>

#include <boost/asio/executor_work_guard.hpp>

namespace weir::detail::direct {

io_threads::io_threads(bool has_logins) {
  outlet_->context = &context_;
  if (has_logins)
    boost::asio::post(logins_.emplace(1), [] { name_thread("weir.login"); });
  thread_ = std::thread{[this] {
    name_thread("weir.fetch");
    const auto keeps_running = boost::asio::make_work_guard(context_);
    context_.run();
  }};
}

void io_threads::run_login_step(blocking_work work) {
  if (logins_)
    boost::asio::post(*logins_, [this, work = std::move(work)] { boost::asio::post(context_, work()); });
  else // Without SASL, no step blocks.
    boost::asio::post(context_, work());
}

bool io_threads::run_lookup(blocking_work work) {
  try {
    std::thread{[outlet = outlet_, work = std::move(work)] {
      name_thread("weir.lookup");
      auto then = work();
      const std::scoped_lock lock{outlet->mutex};
      if (outlet->context != nullptr)
        boost::asio::post(*outlet->context, std::move(then));
    }}.detach();
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

void io_threads::stop() {
  context_.stop();
  if (thread_.joinable())
    thread_.join();
  logins_.reset();
  const std::scoped_lock lock{outlet_->mutex};
  outlet_->context = nullptr;
}

} // namespace weir::detail::direct
