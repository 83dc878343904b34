// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/connection/transport.hpp>

namespace weir::detail::direct {

/// Counts the memory of fetch responses, and reuses the large buffers, since fresh ones cost a fault for each page. Any
/// thread may use it, and buffers may outlive it.
class buffer_pool {
public:
  explicit buffer_pool(std::size_t allowance);

  /// Gives a buffer that is not initialised, whatever is in use already.
  response_buffer take(std::size_t size);

  /// Counts this much memory outside the pool as used, in place of the last such figure.
  void set_excess(std::size_t bytes);

  /// The bytes of the buffers that are in use, and the excess.
  [[nodiscard]] std::size_t used() const;

  /// No fetch should be sent from here on.
  [[nodiscard]] bool is_crowded() const { return used() >= allowance_ / 2; }

  /// No response should be read from here on. So the pool holds at most its allowance and one more response.
  [[nodiscard]] bool is_full() const { return used() >= allowance_; }

private:
  struct state;
  std::size_t allowance_;
  std::shared_ptr<state> state_;
};

/// Makes a buffer that is not initialised, outside any pool.
response_buffer make_buffer(std::size_t size);

} // namespace weir::detail::direct
