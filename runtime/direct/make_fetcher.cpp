// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/make_fetcher.hpp>

#include <weir/runtime/direct/connection/transport.hpp>
#include <weir/runtime/direct/direct_fetcher.hpp>
#include <weir/runtime/fetch/librdkafka_fetcher.hpp>

namespace weir::detail {

std::string fallback_reason(const settings& options) {
  return options.fetcher == fetcher::librdkafka ? "" : direct::find_unsupported_setting(options).value_or("");
}

error refuse_fallback(const std::string& reason) {
  return {errc::unsupported,
          "the fetcher 'direct' cannot be used, because " + reason + "; choose 'auto' or 'librdkafka'"};
}

expected<std::unique_ptr<kafka::fetcher>> make_fetcher(const settings& options, const kafka::fetch_limits& limits,
                                                       std::shared_ptr<waker> wakeup) {
  const auto reason = fallback_reason(options);
  if (options.fetcher == fetcher::direct && !reason.empty())
    return fail(refuse_fallback(reason));
  if (options.fetcher == fetcher::librdkafka || !reason.empty())
    return kafka::make_librdkafka_fetcher(options, limits, std::move(wakeup));
  return direct::make_direct_fetcher(options, limits, std::move(wakeup));
}

} // namespace weir::detail
