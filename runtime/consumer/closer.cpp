// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/closer.hpp>

namespace weir::detail {

closer::closer(environment& outside, connections parts, std::shared_ptr<doorbell> bell) {
  parts.lookups->cancel();
  parts.commits->cancel();
  thread_ = outside.start_thread(
      std::packaged_task<void()>{[parts = std::move(parts), bell = std::move(bell), done = is_done_]() mutable {
        name_thread("weir.close");
        parts.commits.reset(); // Their calls use the member, so they end first.
        parts.lookups.reset();
        parts.member->close();
        parts.fetchers.clear();
        parts.member.reset();
        *done = true;
        bell->ring();
      }});
}

closer::~closer() {
  if (!thread_.joinable())
    return;
  if (is_done())
    thread_.join();
  else
    thread_.detach();
}

} // namespace weir::detail
