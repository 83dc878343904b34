// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/state/local_state.hpp>

#include <thread>

namespace weir::detail {

class local_state::locked_reader final : public entry_reader {
public:
  explicit locked_reader(const local_state& state) : state_{&state} {}

  expected<bool> get(std::string_view key, std::string& value) const override { return state_->get(key, value); }

  [[nodiscard]] expected<entry_list> scan(key_range range, std::size_t page_bytes) const override {
    return state_->scan(range, page_bytes);
  }

private:
  const local_state* state_;
};

expected<void> local_state::read(const visitor& visit) const {
  const std::shared_lock lock{reading_};
  if (present_status() == status::served && backend_ && mark_)
    return visit(*mark_, locked_reader{*this});
  const std::scoped_lock cause_lock{backoff_mutex_};
  if (backoff_cause_.empty())
    return fail(errc::try_later, "this member is restoring " + to_string(source_));
  return fail(errc::try_later, "this member waits before restoring " + to_string(source_) + ": " + backoff_cause_);
}

void local_state::close(bool is_final) {
  const std::scoped_lock writing{writing_};
  std::unique_lock reading{reading_};
  is_closed_ = is_closed_ || is_final;
  const auto closed = is_final || present_status() == status::released ? std::move(backend_) : nullptr;
  reading.unlock(); // Closing may take a while.
}

expected<bool> local_state::get(std::string_view key, std::string& value) const {
  if (const auto changed = applying_ ? applying_->find(key) : std::nullopt) {
    value = changed->value.value_or("");
    return changed->value.has_value();
  }
  auto found = backend_->get(key, value);
  return found ? found : fail(note_damage(found.error()));
}

expected<entry_list> local_state::scan(key_range range, std::size_t page_bytes) const {
  auto page =
      scan_with_changes([this](std::string_view key) { return applying_ ? applying_->seek(key) : std::nullopt; },
                        pages_of(*backend_), range, page_bytes);
  if (!page)
    return fail(note_damage(page.error()));
  return page;
}

error local_state::note_damage(const error& cause) const {
  is_damaged_ = true;
  return {errc::client_failed, "the local state of " + to_string(source_) + " has failed: " + cause.message};
}

state_lease::state_lease(std::shared_ptr<local_state> state) : state_{std::move(state)} {
  constexpr auto count = local_state::status_count;
  constexpr auto restoring = static_cast<std::uint64_t>(local_state::status::restoring);
  for (auto last = state_->lease_.load();;) {
    number_ = last / count + 1;
    if (state_->lease_.compare_exchange_weak(last, number_ * count + restoring))
      break;
  }
  set_backoff_cause({});
}

void state_lease::set_backoff_cause(std::string cause) const {
  const std::scoped_lock lock{state_->backoff_mutex_};
  if (is_held())
    state_->backoff_cause_ = std::move(cause);
}

void state_lease::set_status(local_state::status next) const {
  constexpr auto count = local_state::status_count;
  if (auto last = state_->lease_.load(); last / count == number_)
    state_->lease_.compare_exchange_strong(last, number_ * count + static_cast<std::uint64_t>(next));
}

bool state_lease::is_held() const {
  const auto lease = state_->lease_.load();
  return lease / local_state::status_count == number_ && lease % local_state::status_count != 0;
}

expected<void> state_lease::check_held() const {
  if (is_held() && !state_->is_closed_)
    return {};
  return fail(errc::try_later, "the local state of " + to_string(source()) + " has passed to another poller or epoch");
}

expected<void> state_lease::check_sound() const {
  if (!is_held())
    return check_held();
  if (state_->is_damaged_)
    return fail(errc::client_failed, "a read of the local state of " + to_string(source()) + " has failed");
  return {};
}

expected<bool> state_lease::get(std::string_view key, std::string& value) const {
  const std::shared_lock lock{state_->reading_};
  return check_held().and_then([&] { return state_->get(key, value); });
}

expected<entry_list> state_lease::scan(key_range range, std::size_t page_bytes) const {
  const std::shared_lock lock{state_->reading_};
  return check_held().and_then([&] { return state_->scan(range, page_bytes); });
}

expected<state_lease::opened> state_lease::open(const run_list& chain, const std::set<stage_id>& removed) {
  const std::scoped_lock writing{state_->writing_};
  if (const auto held = check_held(); !held)
    return fail(held.error());
  const auto set_backend = [this](std::unique_ptr<state_backend> next) {
    const std::scoped_lock reading{state_->reading_};
    state_->backend_.swap(next);
    state_->applying_.reset();
    state_->mark_.reset();
    return next;
  };
  auto& factory = *state_->factory_;
  const auto keep = [&](std::unique_ptr<state_backend> next) { set_backend(std::move(next)); };
  auto backend = set_backend(nullptr);
  position_ = {.removed = removed};
  const auto reused = (backend ? expected<std::unique_ptr<state_backend>>{std::move(backend)} : factory.open(source()))
                          .map(keep)
                          .and_then([&] { return reuse(chain); });
  if (reused)
    return opened{*reused, {}};
  set_backend(nullptr);
  position_ = {.removed = removed};
  const auto emptied = factory.remove(source()).and_then([&] { return factory.open(source()); }).map(keep);
  if (!emptied)
    return fail(state_->note_damage(emptied.error()));
  state_->is_damaged_ = false;
  return opened{{}, reused.error().message};
}

/// The error says why the backend cannot be used.
expected<chain_cursor> state_lease::reuse(const run_list& chain) {
  if (state_->is_damaged_)
    return fail(errc::client_failed, "it has failed");
  const auto bytes = state_->backend_->position();
  if (!bytes)
    return fail(bytes.error());
  if (bytes->empty())
    return state_->backend_->scan({"", "\xff\xff\xff"}, 1).and_then([](const entry_list& page) {
      return page.empty() ? expected<chain_cursor>{} : fail(errc::client_failed, "Weir has not written it");
    });
  const auto position = decode_position(*bytes);
  if (!position)
    return fail(errc::client_failed, "another release has written it");
  if (position->removed != position_.removed)
    return fail(errc::client_failed, "it has other stages");
  const auto next = find_in_chain(*position, chain);
  if (!next)
    return fail(errc::client_failed, "the store has no changes that lead from it to the last checkpoint");
  position_ = *position;
  return *next;
}

expected<void> state_lease::load(const run_info& run, std::uint32_t chunk, std::string_view entries) {
  if (run.result().depth > position_.reached.depth)
    position_.reached = run.result();
  position_.run = run.id;
  position_.chunks = chunk + 1;
  if (position_.chunks >= run.chunks)
    position_.whole = run.result();
  if (position_.removed.empty())
    return write(entries);
  std::string kept;
  while (!entries.empty())
    if (const auto next = take_entry(entries); !position_.removed.contains(stage_of(next.key)))
      append_entry(kept, next);
  return write(kept);
}

expected<void> state_lease::apply(const checkpoint_mark& mark, const shared_entries& changes) {
  auto outcome = change([&] {
    state_->mark_ = mark;
    state_->applying_ = changes;
    ++state_->generation_;
  });
  if (!changes || changes->empty())
    return outcome;
  position_.reached = mark.state;
  const auto parts = changes->split(chunk_bytes);
  for (std::size_t index = 0; outcome && index < parts.size(); ++index) {
    if (index + 1 == parts.size())
      position_.whole = mark.state;
    outcome = write(parts[index]);
  }
  return outcome.and_then([this] { return change([this] { state_->applying_.reset(); }); });
}

/// It waits for a stalled backend without the lock, so that a later lease or a `close` ends the wait.
expected<void> state_lease::write(std::string_view entries) {
  constexpr std::chrono::milliseconds pause{10};
  for (const auto position = encode_position(position_);; std::this_thread::sleep_for(pause)) {
    const std::scoped_lock writing{state_->writing_};
    if (auto held = check_held(); !held)
      return held;
    const auto written = state_->backend_->try_write(entries, position);
    if (!written)
      return fail(state_->note_damage(written.error()));
    if (*written)
      return {};
  }
}

expected<void> state_lease::change(const std::function<void()>& action) {
  const std::scoped_lock writing{state_->writing_};
  const std::scoped_lock reading{state_->reading_};
  return check_held().map(action);
}

} // namespace weir::detail
