// SPDX-License-Identifier: Apache-2.0
#include "schema_file.hpp"

#include <weir/config/detail/properties/files.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/protocol/detail/json_text.hpp>
#include <weir/protocol/detail/protobuf_schema.hpp>
#include <weir/runtime/avro/json_tree.hpp>

#include <utf8cpp/utf8.h>

#include <filesystem>

namespace weir::cli {

namespace {

using detail::registry::schema;
using detail::registry::schema_format;

expected<schema> read_schema_text(const std::filesystem::path& path, schema_format format) {
  return detail::loading::read_regular_file(path, detail::loading::max_store_size).map([format](std::string text) {
    text.erase(0, utf8::starts_with_bom(text) ? sizeof utf8::bom : 0);
    // Readers in other languages take no comments, so the registry must not get them.
    return schema{format,
                  format == schema_format::avro ? detail::avro::without_comments(std::move(text)) : std::move(text)};
  });
}

/// Reads .proto files, each once.
class proto_reader {
public:
  explicit proto_reader(std::filesystem::path root) : root_{std::move(root)} {}

  expected<schema> read(const std::filesystem::path& path, std::size_t depth = 0) { // NOLINT(misc-no-recursion)
    constexpr std::size_t max_depth = 50;
    auto result = read_schema_text(path, schema_format::protobuf);
    const auto file = result.and_then([](const schema& own) { return detail::registry::parse_proto(own.text); });
    if (!file)
      return fail(file.error());
    for (const auto& name : file->dependency()) {
      if (detail::registry::is_well_known_proto(name))
        continue;
      if (depth == max_depth)
        return fail(errc::invalid_option, "its imports form a circle, or are more than 50 deep");
      if (!imports_.contains(name)) {
        auto imported = read(locate(name), depth + 1);
        if (!imported)
          return fail(errc::invalid_option,
                      (depth == 0 ? "its import " + printable(name) + ": " : "") + imported.error().message);
        imports_[name] = std::make_shared<const schema>(std::move(*imported));
      }
      result->references.push_back({name, imports_.at(name)});
    }
    return result;
  }

private:
  /// An import's path begins at the top of a project, which may lie above the first file's folder.
  [[nodiscard]] std::filesystem::path locate(const std::string& name) const {
    std::error_code ignored;
    for (auto folder = std::filesystem::weakly_canonical(std::filesystem::absolute(root_ / ".", ignored), ignored);
         folder.has_relative_path(); folder = folder.parent_path())
      if (std::filesystem::exists(folder / name, ignored))
        return folder / name;
    return root_ / name;
  }

  std::filesystem::path root_;
  std::map<std::string, std::shared_ptr<const schema>> imports_;
};

/// Whether a document has a form that Avro's schemas have, and JSON Schemas do not.
bool looks_like_avro(const nlohmann::json& document) {
  constexpr auto own_types =
      std::to_array<std::string_view>({"record", "enum", "fixed", "map", "bytes", "int", "long", "float", "double"});
  const auto type = document.find("type");
  if (type == document.end() || !type->is_string())
    return document.is_array() || document.is_string();
  return std::ranges::find(own_types, type->get<std::string>()) != own_types.end();
}

expected<schema> read_by_extension(const std::filesystem::path& path) {
  const auto extension = detail::loading::lower_case(path.extension());
  if (extension == ".proto")
    return proto_reader{path.parent_path()}.read(path);
  if (extension == ".avsc")
    return read_schema_text(path, schema_format::avro);
  if (extension != ".json")
    return fail(errc::invalid_option,
                "its name must end in .avsc for Avro, .proto for Protobuf, or .json for JSON Schema");
  return read_schema_text(path, schema_format::json).and_then([](const schema& found) {
    return detail::parse_json_text(found.text,
                                   {"the JSON Schema", errc::invalid_option, max_codec_bytes, max_codec_depth})
        .and_then([&](const nlohmann::json& document) -> expected<schema> {
          if (looks_like_avro(document))
            return fail(errc::invalid_option,
                        "it looks like an Avro schema, but .json stands for JSON Schema; let its name end in .avsc");
          return found;
        });
  });
}

} // namespace

expected<schema> read_schema_file(const std::string& path) {
  return read_by_extension(path).map_error(
      [&](const error& why) { return error{errc::invalid_option, printable(path) + ": " + why.message}; });
}

expected<detail::registry::message_path> choose_message(const schema& source, const std::string& name) {
  if (source.format != schema_format::protobuf)
    return name.empty() ? expected<detail::registry::message_path>{}
                        : fail(errc::invalid_option, "only a Protobuf schema has messages to choose from");
  if (name.empty())
    return detail::registry::message_path{0};
  return detail::registry::parse_proto(source.text).and_then([&](const auto& file) {
    return detail::registry::path_of(file, name);
  });
}

} // namespace weir::cli
