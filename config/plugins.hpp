// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/interceptor.hpp>

#include <map>

namespace weir {

/// Gives a partition from 0 to before `count`. Any thread may call it, also twice for one record. It must not block.
using partition_function =
    std::function<std::int32_t(std::string_view topic, std::optional<std::string_view> key, std::int32_t count)>;

/// Translates between the bytes in Kafka and those that the codec of the C++ type reads and writes. Each function gets
/// an empty string, and has the contract of `codec<T>`. One that is not needed may be null.
struct named_codec {
  /// One direction of the translation: reads `bytes`, and writes to `out`.
  using step = std::function<expected<void>(std::string_view bytes, std::string& out)>;
  step decode{}; ///< From Kafka's bytes to the codec's.
  step encode{}; ///< From the codec's bytes to Kafka's.
};

/// Code that Kafka properties can refer to by name.
struct plugins {
  std::map<std::string, named_codec> codecs{};       ///< For `key.deserializer`, `value.serializer` and their kin.
  std::map<std::string, interceptor> interceptors{}; ///< For `interceptor.classes`.
  std::map<std::string, partition_function> partitioners{}; ///< For `partitioner.class`.
};

/// The version of the plugin interface; a plugin built for another is refused. It changes with the layout of any type
/// that `plugins` refers to.
inline constexpr int plugin_interface = 1;

} // namespace weir

/// Begins the function by which a shared object fills in `weir::plugins& registry`.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a parameter's name.
#define WEIR_PLUGIN(registry)                                                                                          \
  extern "C" [[gnu::visibility("default")]] int weir_plugin_interface() {                                              \
    return weir::plugin_interface;                                                                                     \
  }                                                                                                                    \
  extern "C" [[gnu::visibility("default")]] void weir_plugin_register(weir::plugins& registry)
// NOLINTEND(bugprone-macro-parentheses)
