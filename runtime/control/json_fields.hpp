// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/commands.hpp>

#include <nlohmann/json.hpp>

#include <set>

namespace weir::detail {

/// Thrown by `json_fields`, with the reason.
struct bad_document : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads the fields of one JSON object, and knows which of them nobody asked for. A null counts as absent.
class json_fields {
public:
  /// `path` is where the object is in its document, such as `topics[2].`.
  json_fields(const nlohmann::json& object, std::string path);

  /// Gives null if the field is absent.
  const nlohmann::json* find(const std::string& name);

  std::optional<std::string> text(const std::string& name);
  std::optional<std::int64_t> integer(const std::string& name, std::int64_t min, std::int64_t max);
  std::optional<timestamp> time(const std::string& name);

  /// Gives `place{}` if both fields are absent.
  place place_in(const std::string& offset_name, const std::string& time_name);

  [[noreturn]] void refuse(const std::string& name, const std::string& why) const;
  void refuse_unknown() const;

private:
  const nlohmann::json* object_;
  std::string path_;
  std::set<std::string> asked_;
};

/// Gives the word in lower case, without `_`, `-` and blanks.
std::string fold_word(std::string word);

} // namespace weir::detail
