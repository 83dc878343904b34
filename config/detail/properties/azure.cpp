// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/azure.hpp>

#include <re2/re2.h>

namespace weir::detail::loading {

void add_azure_defaults(draft& target) {
  static const auto& azure_name = *new RE2{R"((?i)\.servicebus\.|\.azure\.)"};
  if (target.value_of("sasl.username") != "$ConnectionString" &&
      !RE2::PartialMatch(target.value_of("bootstrap.servers"), azure_name) &&
      !RE2::PartialMatch(target.value_of("sasl.oauthbearer.scope"), azure_name))
    return;
  for (const auto& [name, value] : {std::pair{"socket.keepalive.enable", "true"},
                                    {"connections.max.idle.ms", "180000"},
                                    {"metadata.max.age.ms", "180000"}})
    target.imply(name, {value, "Weir's default for Azure", name});
}

} // namespace weir::detail::loading
