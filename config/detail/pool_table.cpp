// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/option_binding.hpp>
#include <weir/protocol/detail/packed_batch.hpp>

namespace weir {

std::span<const basic_option<pool_options>> pool_option_table() {
  using namespace std::chrono_literals;
  using bind = detail::bind::binder<pool_options>;
  using o = pool_options;
  static const auto& table = *new std::vector<basic_option<o>>{
      {"order", "",
       "Which records are handled one after the other: those of a partition, those of a key in a partition, or none.",
       bind::choice(&o::order, {"partition", "key", "none"})},
      {"workers", "", "The threads in this process. With 0, only nodes that join do the work.",
       bind::count(&o::workers, detail::max_workers, 0)},
      {"retry_backoff", "", "The wait before a record comes again. It doubles, up to 128 times this.",
       bind::duration(&o::retry_backoff, 1ms)},
      {"max_losses", "", "A record is rejected when this many workers were lost while they had it.",
       bind::count(&o::max_losses, 1'000'000, 2)},
      {"work_timeout", "",
       "A worker that takes longer for one record is lost. For the next stage it is what ack_timeout is for a "
       "receiver.",
       bind::duration(&o::work_timeout, 10ms)},
      {"silence", "", "A node that sends no heartbeat for this long is lost.", bind::duration(&o::silence, 100ms)},
  };
  return table;
}

} // namespace weir
