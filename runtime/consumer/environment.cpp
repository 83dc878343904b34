// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/environment.hpp>

#include <weir/runtime/direct/make_fetcher.hpp>

namespace weir::detail {

namespace {

class system_environment final : public environment {
public:
  [[nodiscard]] instant now() const override { return std::chrono::steady_clock::now(); }

  std::unique_ptr<side_thread> make_side_thread(std::shared_ptr<waker> wakeup) override {
    return std::make_unique<side_thread>(std::move(wakeup));
  }

  std::thread start_thread(std::packaged_task<void()> work) override { return std::thread{std::move(work)}; }

  expected<std::unique_ptr<kafka::member>> make_member(const settings& options, std::size_t index,
                                                       std::shared_ptr<waker> wakeup) override {
    return kafka::member::make(options, index, std::move(wakeup));
  }

  expected<std::unique_ptr<kafka::fetcher>> make_fetcher(const settings& options, const kafka::fetch_limits& limits,
                                                         std::shared_ptr<waker> wakeup) override {
    return detail::make_fetcher(options, limits, std::move(wakeup));
  }
};

} // namespace

environment& real_environment() {
  static auto& only = *new system_environment;
  return only;
}

} // namespace weir::detail
