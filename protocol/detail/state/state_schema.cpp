// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/state/state_schema.hpp>

namespace weir::detail {

expected<void> state_schema::check_version(std::uint32_t version) const {
  if (version == type.version || (version < type.version && migrate))
    return {};
  return fail(refusal(
      errc::unsupported,
      "it has version " + std::to_string(version) + ", and the stage has " + std::to_string(type.version) +
          (version > type.version ? "; run the program that wrote it" : "; give the stage a migrate function")));
}

expected<std::string_view> state_schema::in_present_version(std::uint32_t version, std::string_view bytes,
                                                            std::string& migrated) const try {
  if (version == type.version)
    return bytes;
  if (const auto readable = check_version(version); !readable)
    return fail(readable.error());
  auto result = migrate(version, bytes);
  if (!result && result.error().code == errc::try_later)
    return fail(result.error());
  if (!result)
    return fail(refusal(errc::unreadable_data, "migrate has failed: " + result.error().message));
  return migrated = std::move(*result);
} catch (const std::exception& thrown) {
  return fail(refusal(errc::unreadable_data, std::string{"migrate threw: "} + thrown.what()));
} catch (...) {
  return fail(refusal(errc::unreadable_data, "migrate threw something that is no std::exception"));
}

error state_schema::refusal(errc code, const std::string& why) const {
  return {code, "the state of the stage '" + stage + "' cannot be loaded: " + why};
}

error state_schema::type_refusal(const std::string& why) const {
  return refusal(errc::unreadable_data,
                 why + "; if the state's type has changed, raise the stage's version and migrate");
}

} // namespace weir::detail
