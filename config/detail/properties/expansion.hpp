// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/load.hpp>

namespace weir::detail::loading {

/// The size of the reference that `text` starts with: 0 if there is none, and `npos` if it is not closed.
std::size_t reference_size(std::string_view text);

/// Replaces `${env:NAME}`, `${file:PATH:KEY}`, `${directory:PATH:FILE}` and `{applicationDir}`. Only what comes from a
/// properties file is expanded again. The limits count for all calls together. An error lacks the origin.
class expander {
public:
  struct replacement {
    std::string text;
    bool expands = false; ///< Whether references in it are still to be replaced.
  };

  explicit expander(std::string application_dir) : application_dir_{std::move(application_dir)} {}

  expected<std::string> expand(std::string_view text, int depth = 0);

  /// Replaces `text` for as long as it is one reference and nothing else.
  expected<replacement> follow(std::string text);

private:
  expected<replacement> resolve(std::string_view reference, int depth);
  expected<replacement> provide(std::string_view provider, const std::string& argument);
  expected<replacement> look_up(const std::string& path, const std::string& key);

  std::string application_dir_;
  std::map<std::string, property_map> files_;
  std::size_t references_ = 0;
  std::size_t bytes_ = 0;
};

} // namespace weir::detail::loading
