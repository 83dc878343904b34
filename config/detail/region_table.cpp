// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/option_binding.hpp>

namespace weir {

std::span<const basic_option<region_options>> region_option_table() {
  using namespace std::chrono_literals;
  using bind = detail::bind::binder<region_options>;
  using o = region_options;
  static const auto& table = *new std::vector<basic_option<o>>{
      {"store",
       "",
       "Where the checkpoints are: an SQLite file, which is created if it is missing, or PostgreSQL.",
       {.values = "a path, or file_or_postgres(URL)",
        .default_text = {},
        .parse = [](o& options, std::string_view text) { return options.store.text = text, expected<void>{}; },
        .check =
            [](const o& options) {
              return options.store.text.empty() ? fail(errc::invalid_option, "the value is empty") : expected<void>{};
            }}},
      {"name", "",
       "The region's name in the store; the group id if absent. A new name starts with empty state, at the start "
       "position or as rebuild says.",
       bind::text(&o::name, "up to 249 of a-z A-Z 0-9 . _ -")},
      {"checkpoint_period", "", "Time from one checkpoint to the next.", bind::duration(&o::checkpoint_period, 10ms)},
      {"trigger_count", "", "Also checkpoint once a poller has delivered this many records since the last one.",
       bind::count(&o::trigger_count, 1'000'000'000)},
      {"key_groups", "",
       "The pieces into which a stage's state in one partition is cut. Only those that changed are written. It is "
       "fixed when the region is created.",
       bind::count(&o::key_groups, 4096)},
      {"kept_checkpoints", "", "How many checkpoints of each partition the store keeps.",
       bind::count(&o::kept_checkpoints, 100)},
      {"drain_timeout", "",
       "Time for all members to finish their work and hand over their state; without transactions, it counts from the "
       "last batch that was finished. If absent, 30s, or what transaction_timeout leaves.",
       bind::duration(&o::drain_timeout, 10ms)},
      {"store_timeout", "", "Time for the store to write a checkpoint. If absent, likewise.",
       bind::duration(&o::store_timeout, 10ms)},
      {"reset_timeout", "", "Time for the store to give a checkpoint, and again for the members to load it.",
       bind::duration(&o::reset_timeout, 10ms)},
      {"max_resets", "",
       "How often in a row a member's failure resets the region, before it stops the consumer. A checkpoint past the "
       "failure ends the row.",
       bind::count(&o::max_resets, 1'000'000, 0)},
      {"reset_backoff", "", "The wait before a reset. It doubles, up to 64 times this.",
       bind::duration(&o::reset_backoff, 1ms)},
      {"exactly_once", "", "Whether output and dead letters are written in transactions, or at least once.",
       bind::toggle(&o::exactly_once)},
      {"transaction_timeout", "",
       "When Kafka aborts the transaction of a member that has died. If absent, transaction.timeout.ms, or else "
       "checkpoint_period and 9s, or more if the two timeouts above need it.",
       bind::duration(&o::transaction_timeout, 1s)},
      {"rebuild", "",
       "Whether a partition without a checkpoint is read from the beginning of its log, and writes no output for the "
       "records before the group's commit.",
       bind::toggle(&o::rebuild)},
  };
  return table;
}

} // namespace weir
