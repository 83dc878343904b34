// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/state/sent_state.hpp>

namespace weir::detail {

namespace {

tl::unexpected<error> passed_on() {
  return fail(errc::try_later, "the node's state has passed to a later epoch");
}

} // namespace

bool sent_state::take_over(sent_state& earlier) {
  const std::scoped_lock lock{earlier.mutex_};
  if (!earlier.entries_ || !earlier.is_whole_ || (earlier.id_ != id_ && earlier.captured_id_ != id_))
    return false;
  if (earlier.id_ != id_)
    earlier.apply_captured();
  entries_ = std::move(earlier.entries_);
  return is_whole_ = true;
}

void sent_state::add_page(const entry_list& page, bool is_last) {
  const std::scoped_lock lock{mutex_};
  if (entries_)
    std::ignore = entries_->write(page.bytes(), {}); // Memory does not fail.
  is_whole_ = is_last;
}

void sent_state::note_barrier(state_id base) {
  const std::scoped_lock lock{mutex_};
  apply_captured();
  id_ = base;
  ++generation_;
}

void sent_state::note_captured(state_id next, shared_entries changes) {
  const std::scoped_lock lock{mutex_};
  captured_id_ = next;
  captured_ = std::move(changes);
}

void sent_state::apply_captured() {
  if (const auto changes = std::exchange(captured_, nullptr); changes && entries_)
    std::ignore = entries_->write(changes->bytes(), {});
  captured_id_.reset();
}

expected<bool> sent_state::get(std::string_view key, std::string& value) const {
  const std::scoped_lock lock{mutex_};
  return entries_ ? entries_->get(key, value) : passed_on();
}

expected<entry_list> sent_state::scan(key_range range, std::size_t page_bytes) const {
  const std::scoped_lock lock{mutex_};
  return entries_ ? entries_->scan(range, page_bytes) : passed_on();
}

} // namespace weir::detail
