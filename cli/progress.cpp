// SPDX-License-Identifier: Apache-2.0

#include "progress.hpp"

#include "gauges.hpp"

#include <weir/runtime/base/periodic.hpp>

#include <iostream>

namespace weir::cli {
namespace {

std::string describe_progress(const consumer_status& status, std::optional<std::int64_t> count, double seconds) {
  const auto done = static_cast<double>(status.counters.acknowledged);
  double left = 0;
  for (const auto& next : status.partitions)
    left += next.until == no_offset ? 0 : static_cast<double>(std::max<std::int64_t>(next.until - next.done, 0));
  const auto total =
      count && (left == 0 || done + left > static_cast<double>(*count)) ? static_cast<double>(*count) : done + left;
  const auto share = total > 0 ? std::min(done / total, 1.0) : 0;
  return fmt::format("{} {:3.0f}%  {} of {} records, {}/s", bar(share, 20), std::floor(100 * share), short_number(done),
                     short_number(total), short_number(done / seconds));
}

} // namespace

progress::progress(const consumer_base& source, std::optional<std::int64_t> count)
    : thread_{[this, &source, count](const std::stop_token& stop) {
        const auto begun = std::chrono::steady_clock::now();
        detail::repeat_until_stopped(stop, std::chrono::milliseconds{250}, [&] {
          const auto line = describe_progress(
              source.status(), count, std::chrono::duration<double>{std::chrono::steady_clock::now() - begun}.count());
          const std::scoped_lock lock{mutex_};
          std::cerr << "\x1b[K" + line + '\r';
          is_shown_ = true;
        });
      }} {}

progress::~progress() {
  thread_ = {};
  hide();
}

std::unique_lock<std::mutex> progress::hide() {
  std::unique_lock lock{mutex_};
  if (std::exchange(is_shown_, false))
    std::cerr << "\x1b[K";
  return lock;
}

} // namespace weir::cli
