// SPDX-License-Identifier: Apache-2.0
#include "fiber.hpp"

#include <sys/mman.h>

#include <new>
#include <utility>

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define WEIR_ASAN
#include <sanitizer/asan_interface.h>
#elif __has_feature(thread_sanitizer)
#define WEIR_TSAN
#include <sanitizer/tsan_interface.h>
#endif
#endif

namespace weir::test::simulated {

namespace {

constexpr std::size_t stack_size = std::size_t{256} << 10U;
constexpr std::size_t guard_size = std::size_t{64} << 10U;

fiber* starting_fiber = nullptr; // `makecontext` passes no pointer.

} // namespace

fiber::~fiber() {
  if (!stack_)
    return;
#ifdef WEIR_ASAN
  __asan_unpoison_memory_region(stack_, stack_size);
#endif
#ifdef WEIR_TSAN
  __tsan_destroy_fiber(own_thread_);
#endif
  munmap(stack_, stack_size);
}

void fiber::resume() {
  if (!stack_) {
    auto* mapped = mmap(nullptr, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (mapped == MAP_FAILED)
      throw std::bad_alloc{};
    stack_ = mapped;
    mprotect(stack_, guard_size, PROT_NONE);
    getcontext(&own_);
    own_.uc_stack = {stack_, 0, stack_size};
    makecontext(&own_, enter, 0); // NOLINT(cppcoreguidelines-pro-type-vararg)
    starting_fiber = this;
#ifdef WEIR_TSAN
    own_thread_ = __tsan_create_fiber(0);
#endif
  }
#ifdef WEIR_ASAN
  void* callers_fake_stack = nullptr;
  __sanitizer_start_switch_fiber(&callers_fake_stack, stack_, stack_size);
#endif
#ifdef WEIR_TSAN
  caller_thread_ = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(own_thread_, 0);
#endif
  swapcontext(&caller_, &own_);
#ifdef WEIR_ASAN
  __sanitizer_finish_switch_fiber(callers_fake_stack, nullptr, nullptr);
#endif
  if (thrown_)
    std::rethrow_exception(std::exchange(thrown_, nullptr));
}

void fiber::suspend() {
#ifdef WEIR_ASAN
  __sanitizer_start_switch_fiber(&fake_stack_, caller_stack_, caller_stack_size_);
#endif
#ifdef WEIR_TSAN
  __tsan_switch_to_fiber(caller_thread_, 0);
#endif
  swapcontext(&own_, &caller_);
  note_arrival();
}

void fiber::note_arrival() { // NOLINT(readability-convert-member-functions-to-static)
#ifdef WEIR_ASAN
  __sanitizer_finish_switch_fiber(fake_stack_, &caller_stack_, &caller_stack_size_);
#endif
}

void fiber::enter() {
  auto& self = *std::exchange(starting_fiber, nullptr);
  self.note_arrival();
  for (;;) {
    try {
      self.work_();
    } catch (...) {
      self.thrown_ = std::current_exception();
    }
    self.work_ = nullptr;
    self.suspend();
  }
}

} // namespace weir::test::simulated
