// SPDX-License-Identifier: Apache-2.0
#include "actions.hpp"

#include "../ignored_plugins.hpp"

#include <weir/runtime/consumer/poller_parts.hpp>

#include <spdlog/spdlog.h>

namespace weir::cli {

expected<void> with_admin(const consumer_options& options,
                          const std::function<expected<void>(detail::kafka::admin&)>& act) {
  return detail::settle_options(ignoring_plugins(options), {}, detail::without_topics::read_all)
      .and_then([&act](detail::settings settled) {
        detail::kafka::admin admin{std::move(settled)};
        return act(admin);
      });
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void warn(std::string_view line) {
  spdlog::warn("{}", printable(line));
}

} // namespace weir::cli
