// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/buffer_pool.hpp>

#include <atomic>
#include <mutex>

namespace weir::detail::direct {

namespace {

/// The allocator reuses smaller buffers well enough.
constexpr std::size_t size_step = 256U << 10U;

/// What is charged beside a buffer's bytes, so that a flood of tiny responses is bounded too.
constexpr std::size_t bookkeeping = 512;

} // namespace

struct buffer_pool::state {
  std::atomic<std::size_t> used = 0;
  std::atomic<std::size_t> excess = 0;
  std::mutex mutex;
  std::multimap<std::size_t, response_buffer> spare;
  std::size_t spare_bytes = 0;

  /// Gives a spare buffer that fits, or else makes room for a new one. `capacity` is raised to that of the result.
  response_buffer reuse(std::size_t& capacity, std::size_t allowance) {
    const std::scoped_lock lock{mutex};
    if (const auto fitting = spare.lower_bound(capacity); fitting != spare.end() && fitting->first <= 2 * capacity) {
      capacity = fitting->first;
      spare_bytes -= capacity;
      return std::move(spare.extract(fitting).mapped());
    }
    while (!spare.empty() && used + spare_bytes + capacity > allowance)
      spare_bytes -= spare.extract(spare.begin()).key();
    return nullptr;
  }

  void give_back(const response_buffer& memory, std::size_t capacity, std::size_t allowance) {
    used -= capacity + bookkeeping;
    if (capacity < size_step)
      return;
    const std::scoped_lock lock{mutex};
    if (used + spare_bytes + capacity <= allowance)
      spare_bytes += spare.emplace(capacity, memory)->first;
  }
};

buffer_pool::buffer_pool(std::size_t allowance) : allowance_{allowance}, state_{std::make_shared<state>()} {}

response_buffer buffer_pool::take(std::size_t size) {
  auto capacity = size < size_step ? size : (size + size_step - 1) / size_step * size_step;
  auto memory = capacity < size_step ? nullptr : state_->reuse(capacity, allowance_);
  if (!memory)
    memory = make_buffer(capacity);
  state_->used += capacity + bookkeeping;
  return {memory.get(), [pool = state_, memory, capacity, allowance = allowance_](const char* /*bytes*/) {
            pool->give_back(memory, capacity, allowance);
          }};
}

void buffer_pool::set_excess(std::size_t bytes) {
  state_->excess = bytes;
}

std::size_t buffer_pool::used() const {
  const std::size_t buffers = state_->used; // Read first, since the excess is set before its response is given back.
  return buffers + state_->excess;
}

response_buffer make_buffer(std::size_t size) {
  return {std::allocator<char>{}.allocate(size),
          [size](char* bytes) { std::allocator<char>{}.deallocate(bytes, size); }};
}

} // namespace weir::detail::direct
