// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/base64.hpp>
#include <weir/protocol/detail/registry_type.hpp>
#include <weir/protocol/text.hpp>

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <map>

/// Protobuf's schemas as registries keep them. All is inline, so that it is compiled against the user's own Protobuf.
namespace weir::detail::registry {

using proto_file = google::protobuf::FileDescriptorProto;
using proto_messages = google::protobuf::RepeatedPtrField<google::protobuf::DescriptorProto>;

class first_proto_error final : public google::protobuf::io::ErrorCollector {
public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int /*column*/, absl::string_view message) override {
#else
  void AddError(int line, int /*column*/, const std::string& message) override {
#endif
    if (text.empty())
      text = "line " + std::to_string(line + 1) + ": " + printable(std::string{message.substr(0, 200)});
  }

  std::string text;
};

/// Protobuf's parser recurses without a limit of its own.
inline bool is_nested_too_deeply(const std::string& text) {
  google::protobuf::io::ArrayInputStream bytes{text.data(), static_cast<int>(text.size())};
  first_proto_error ignored;
  google::protobuf::io::Tokenizer tokens{&bytes, &ignored};
  std::size_t depth = 0;
  while (depth <= max_codec_depth && tokens.Next()) {
    if (tokens.current().text == "{")
      ++depth;
    else if (tokens.current().text == "}" && depth > 0)
      --depth;
  }
  return depth > max_codec_depth;
}

/// The paths of a text count only the messages that it declares, and not those that the parser makes for maps.
inline void move_map_entries_last(proto_messages& messages) { // NOLINT(misc-no-recursion): the depth is limited.
  std::stable_partition(messages.pointer_begin(), messages.pointer_end(),
                        [](const auto* next) { return !next->options().map_entry(); });
  for (auto& next : messages)
    move_map_entries_last(*next.mutable_nested_type());
}

/// Takes the text of a .proto file, or its descriptor in base64, which is what Python's serializer registers.
inline expected<proto_file> parse_proto(const std::string& text) {
  proto_file file;
  if (const auto packed = from_base64(text); packed && file.ParseFromString(*packed))
    return file;
  file.Clear();
  if (is_nested_too_deeply(text))
    return fail(errc::invalid_option, "it is nested more than " + std::to_string(max_codec_depth) + " levels deep");
  google::protobuf::io::ArrayInputStream bytes{text.data(), static_cast<int>(text.size())};
  first_proto_error problem;
  google::protobuf::io::Tokenizer tokens{&bytes, &problem};
  google::protobuf::compiler::Parser parser;
  parser.RecordErrorsTo(&problem);
  if (!parser.Parse(&tokens, &file) || !problem.text.empty())
    return fail(errc::invalid_option, "it is no Protobuf schema: " + problem.text);
  move_map_entries_last(*file.mutable_message_type());
  return file;
}

/// Gives the full name of the message at a path.
inline expected<std::string> message_at(const proto_file& file, const message_path& path) {
  std::string name{file.package()};
  const auto* level = &file.message_type();
  for (const auto index : path) {
    if (index >= level->size())
      return fail(errc::malformed_record, "its schema has no message at the index " + std::to_string(index));
    name.append(name.empty() ? "" : ".").append(level->Get(index).name());
    level = &level->Get(index).nested_type();
  }
  return name;
}

/// Finds a message by its full name.
inline expected<message_path> path_of(const proto_file& file, const std::string& full_name) {
  const auto missing = fail(errc::schema_mismatch, "it has no message " + printable(full_name));
  const auto package = file.package().empty() ? "" : std::string{file.package()} + '.';
  if (!full_name.starts_with(package))
    return missing;
  message_path path;
  const auto* level = &file.message_type();
  for (auto start = package.size(); start <= full_name.size();) {
    const auto name = full_name.substr(start, full_name.find('.', start) - start);
    const auto found = std::ranges::find_if(*level, [&](const auto& next) { return next.name() == name; });
    if (found == level->end())
      return missing;
    path.push_back(static_cast<std::int32_t>(found - level->begin()));
    level = &found->nested_type();
    start += name.size() + 1;
  }
  return path;
}

/// Whether registries know a file by themselves, so that it is no reference.
inline bool is_well_known_proto(std::string_view name) {
  return name.starts_with("google/protobuf/") || name.starts_with("google/type/") || name.starts_with("confluent/");
}

/// Describes a compiled file, and those that it imports.
// NOLINTNEXTLINE(misc-no-recursion): imports form no circle.
inline schema schema_of(const google::protobuf::FileDescriptor& file,
                        std::map<std::string, std::shared_ptr<const schema>>& seen) {
  proto_file described;
  file.CopyTo(&described);
  schema result{schema_format::protobuf, to_base64(described.SerializeAsString())};
  for (int index = 0; index < file.dependency_count(); ++index) {
    const std::string name{file.dependency(index)->name()};
    if (is_well_known_proto(name))
      continue;
    if (!seen.contains(name))
      seen.emplace(name, std::make_shared<const schema>(schema_of(*file.dependency(index), seen)));
    result.references.push_back({name, seen.at(name)});
  }
  return result;
}

} // namespace weir::detail::registry
