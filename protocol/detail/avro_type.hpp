// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/avro/describe.hpp>
#include <weir/protocol/detail/registry_type.hpp>

namespace weir::detail::registry {

/// `make_value` gives a new object of the type.
expected<std::unique_ptr<record_type>> make_avro_type(std::string text, const avro::shape_source& shape,
                                                      std::shared_ptr<void> (*make_value)());

template <class T>
struct primitive_schema {
  static std::string schema() {
    if constexpr (std::is_same_v<T, std::string>)
      return R"("string")";
    else if constexpr (std::is_same_v<T, blob>)
      return R"("bytes")";
    else if constexpr (std::is_same_v<T, bool>)
      return R"("boolean")";
    else if constexpr (std::is_floating_point_v<T>)
      return sizeof(T) == 4 ? R"("float")" : R"("double")";
    else
      return sizeof(T) <= 4 ? R"("int")" : R"("long")";
  }
};

template <class T, class Source>
struct avro_type_of {
  static expected<std::unique_ptr<record_type>> make() {
    static_assert(
        requires { Source::schema; },
        "an avro_codec needs the type's Avro schema; give its weir::codec a static constexpr auto schema = R\"(...)\"");
    return make_avro_type(schema_text<Source>(), avro::describe<T>,
                          [] { return std::shared_ptr<void>{std::make_shared<T>()}; });
  }
};

} // namespace weir::detail::registry
