// SPDX-License-Identifier: Apache-2.0
#include "schema_file.hpp"

#include <weir/config/detail/properties/files.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/protocol/detail/protobuf_schema.hpp>

#include <utf8cpp/utf8.h>

#include <filesystem>

namespace weir::cli {

namespace {

using detail::registry::schema;
using detail::registry::schema_format;

expected<schema> read_schema_text(const std::filesystem::path& path, schema_format format) {
  return detail::loading::read_regular_file(path, detail::loading::max_store_size).map([format](std::string text) {
    text.erase(0, utf8::starts_with_bom(text) ? sizeof utf8::bom : 0);
    return schema{format, std::move(text)};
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
        auto imported = read(root_ / name, depth + 1);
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
  std::filesystem::path root_;
  std::map<std::string, std::shared_ptr<const schema>> imports_;
};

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
    return detail::registry::json_schema_title(found.text.empty() ? " " : found.text).map([&](const auto&) {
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
