// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/client_closer.hpp>

namespace weir::detail {

client_closer::client_closer(environment& outside, connections parts, std::shared_ptr<waker> wakeup) {
  parts.lookups->cancel();
  parts.commits->cancel();
  thread_ = outside.start_thread(
      std::packaged_task<void()>{[parts = std::move(parts), wakeup = std::move(wakeup), done = is_done_]() mutable {
        name_thread("weir.close");
        parts.commits.reset(); // The side threads use the member, so they end first.
        parts.lookups.reset();
        parts.member->close();
        parts.fetchers.clear();
        parts.member.reset();
        *done = true;
        wakeup->wake_up();
      }});
}

client_closer::~client_closer() {
  if (!thread_.joinable())
    return;
  if (is_done())
    thread_.join();
  else
    thread_.detach();
}

} // namespace weir::detail
