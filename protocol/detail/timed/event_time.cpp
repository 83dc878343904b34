// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/timed/event_time.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

std::string format_event_time(event_time time) {
  if (!is_plausible(time))
    return std::to_string(time) + " ms";
  const auto day = std::chrono::floor<std::chrono::days>(to_timestamp(time));
  const std::chrono::year_month_day date{day};
  const std::chrono::hh_mm_ss rest{to_timestamp(time) - day};
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), rest.hours().count(),
                     rest.minutes().count(), rest.seconds().count(), rest.subseconds().count());
}

} // namespace weir::detail
