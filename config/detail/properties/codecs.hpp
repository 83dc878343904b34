// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>

namespace weir::detail::loading {

/// Whether a property is for codecs, and not for librdkafka.
bool is_for_codecs(std::string_view name);

/// Whether a Java class is one of Confluent's serializers or deserializers for a schema registry.
bool is_registry_class(const std::string& name);

/// Moves the settings that are for codecs and batches, and not for librdkafka, to `result`.
expected<void> take_record_settings(draft& from, client_role role, client_properties& result);

} // namespace weir::detail::loading
