// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>

namespace weir::cli {

/// Overrules the plugins and the static member that a service's properties file may name. It is for a command that
/// decodes no record and is no member of that service.
inline consumer_options ignoring_plugins(consumer_options options) {
  for (const std::string part : {"key.", "value."})
    options.properties.insert(
        {{part + "deserializer", "StringDeserializer"}, {part + "serializer", "StringSerializer"}});
  options.properties.insert({{"interceptor.classes", ""}, {"partitioner.class", ""}, {"group.instance.id", ""}});
  return options;
}

} // namespace weir::cli
