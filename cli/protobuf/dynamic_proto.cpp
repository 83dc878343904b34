// SPDX-License-Identifier: Apache-2.0
#include "dynamic_proto.hpp"

#include "json_check.hpp"

#include <weir/protocol/detail/protobuf_schema.hpp>
#include <weir/protocol/protobuf_codec.hpp>

#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>

namespace weir::cli {

namespace {

namespace pb = google::protobuf;

/// Registries know these files without a reference, and Protobuf's library does not have them.
constexpr auto common_protos = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"confluent/type/decimal.proto",
     "package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"},
    {"google/type/date.proto", "package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"},
    {"google/type/latlng.proto", "package google.type; message LatLng { double latitude = 1; double longitude = 2; }"},
    {"google/type/money.proto",
     "package google.type; message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"},
    {"google/type/timeofday.proto", "package google.type; message TimeOfDay { int32 hours = 1; int32 minutes = 2; "
                                    "int32 seconds = 3; int32 nanos = 4; }"},
});

class first_build_error final : public pb::DescriptorPool::ErrorCollector {
public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(absl::string_view /*file*/, absl::string_view element, const pb::Message* /*part*/,
                   ErrorLocation /*place*/, absl::string_view message) override {
#else
  void AddError(const std::string& /*file*/, const std::string& element, const pb::Message* /*part*/,
                ErrorLocation /*place*/, const std::string& message) override {
#endif
    if (text.empty())
      text = printable((std::string{element} + ": " + std::string{message}).substr(0, 400));
  }

  std::string text;
};

/// Custom options, such as Confluent's `field_meta`, change nothing of a record, and their files may be unknown here.
void drop_custom_options(pb::Message& part) { // NOLINT(misc-no-recursion): parsing has limited the depth.
  const auto& access = *part.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  access.ListFields(part, &fields);
  for (const auto* field : fields) {
    if (field->cpp_type() != pb::FieldDescriptor::CPPTYPE_MESSAGE)
      continue;
    if (!field->is_repeated()) {
      drop_custom_options(*access.MutableMessage(&part, field));
      continue;
    }
    for (int index = access.FieldSize(part, field) - 1; index >= 0; --index) {
      auto& item = *access.MutableRepeatedMessage(&part, field, index);
      const auto* option = dynamic_cast<const pb::UninterpretedOption*>(&item);
      if (option && (option->name().empty() || option->name(0).is_extension())) {
        access.SwapElements(&part, field, index, access.FieldSize(part, field) - 1);
        access.RemoveLast(&part, field);
      } else {
        drop_custom_options(item);
      }
    }
  }
}

// NOLINTNEXTLINE(misc-no-recursion): parsing has limited the depth.
bool declares_group(const detail::registry::proto_messages& messages) {
  bool found = false;
  for (const auto& next : messages)
    found = found || declares_group(next.nested_type()) || std::ranges::any_of(next.field(), [](const auto& field) {
              return field.type() == pb::FieldDescriptorProto::TYPE_GROUP;
            });
  return found;
}

/// Keeps the library from printing its own lines about a record.
struct quiet_protobuf {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  pb::LogSilencer silencer;
#endif
};

/// Gives the same bytes for equal messages. Unlike `MessageDifferencer`, they tell -0.0 from 0, and take NaN for NaN.
std::string ordered_bytes_of(const pb::Message& message) {
  std::string bytes;
  {
    pb::io::StringOutputStream sink{&bytes};
    pb::io::CodedOutputStream out{&sink};
    out.SetSerializationDeterministic(true);
    std::ignore = message.SerializePartialToCodedStream(&out);
  }
  return bytes;
}

/// Stands for a valid message that has no JSON form.
std::string text_and_bytes_of(const pb::Message& message, std::string_view payload) {
  pb::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseUtf8StringEscaping(true);
  std::string text;
  std::ignore = printer.PrintToString(message, &text);
  text.erase(text.find_last_not_of(' ') + 1);
  std::string json = R"({"@text":)";
  detail::append_json_string(json, text);
  return json + R"(,"@bytes":")" + detail::to_base64(payload) + "\"}";
}

} // namespace

// NOLINTBEGIN(misc-no-recursion): the well-known files import few others.
expected<void> dynamic_proto::add_file(const std::string& name, const std::string& text) {
  if (pool_.FindFileByName(name))
    return {};
  return detail::registry::parse_proto(text).and_then([&](detail::registry::proto_file file) -> expected<void> {
    file.set_name(name);
    drop_custom_options(file);
    has_proto2_ = has_proto2_ || (file.syntax() != "proto3" && !detail::registry::is_well_known_proto(name));
    has_groups_ = has_groups_ || declares_group(file.message_type());
    for (const auto& imported : file.dependency())
      if (detail::registry::is_well_known_proto(imported) && !pool_.FindFileByName(imported))
        add_well_known_file(imported);
    first_build_error problem;
    if (!pool_.BuildFileCollectingErrors(file, &problem))
      return fail(errc::invalid_option, problem.text);
    return {};
  });
}

/// An unknown file is taken as empty. If a field needs it, building that field's file fails and names the type.
void dynamic_proto::add_well_known_file(const std::string& name) {
  std::string text = "syntax = \"proto3\";";
  if (const auto* compiled = pb::DescriptorPool::generated_pool()->FindFileByName(name)) {
    detail::registry::proto_file file;
    compiled->CopyTo(&file);
    text = detail::to_base64(file.SerializeAsString());
  }
  for (const auto& [path, definition] : common_protos)
    text += path == name ? definition : "";
  std::ignore = add_file(name, text);
}
// NOLINTEND(misc-no-recursion)

expected<std::shared_ptr<const dynamic_proto>> dynamic_proto::make(const detail::registry::schema& source,
                                                                   const detail::registry::message_path& path) {
  [[maybe_unused]] const quiet_protobuf quiet;
  auto made = std::make_shared<dynamic_proto>();
  for (const auto& [name, target] : flatten_references(source))
    if (const auto added = made->add_file(name, target->text); !added)
      return fail(added.error().code, printable(name) + ": " + added.error().message);
  return made->add_file("the schema", source.text)
      .and_then([&] { return detail::registry::parse_proto(source.text); })
      .and_then([&](const auto& file) { return detail::registry::message_at(file, path); })
      .map([&](const std::string& name) -> std::shared_ptr<const dynamic_proto> {
        made->prototype_ = made->factory_.GetPrototype(made->pool_.FindMessageTypeByName(name));
        return made;
      });
}

bool dynamic_proto::gives_back(const std::string& json, const pb::Message& original) const {
  const std::unique_ptr<pb::Message> again{prototype_->New()};
  return pb::util::JsonStringToMessage(json, again.get()).ok() &&
         ordered_bytes_of(*again) == ordered_bytes_of(original);
}

expected<void> dynamic_proto::to_json(std::string_view payload, json_form& out) const {
  [[maybe_unused]] const quiet_protobuf quiet;
  const std::unique_ptr<pb::Message> message{prototype_->New()};
  return protobuf_codec<pb::Message>::decode(payload, *message).map([&] {
    pb::util::JsonPrintOptions form;
    form.preserve_proto_field_names = true;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
    form.always_print_fields_with_no_presence = true;
#else
    form.always_print_primitive_fields = !has_proto2_; // It would print the fields of proto2 that are not set.
#endif
    std::string text;
    const bool has_form =
        pb::util::MessageToJsonString(*message, &text, form).ok() && append_plain_json(text, out.text);
    const bool differs = has_form && (out.compares || has_groups_) && !gives_back(text, *message);
    if (!has_form || (differs && has_groups_)) { // The library prints a group's fields as those of its message.
      out.text = text_and_bytes_of(*message, payload);
      out.loss = json_loss::no_form;
    } else if (differs) {
      out.loss = json_loss::protobuf;
    }
  });
}

expected<void> dynamic_proto::from_json(std::string_view text, std::string& out) const {
  if (auto strict = check_proto_json(text, *prototype_->GetDescriptor()); !strict)
    return strict;
  [[maybe_unused]] const quiet_protobuf quiet;
  const std::unique_ptr<pb::Message> message{prototype_->New()};
  if (const auto done = pb::util::JsonStringToMessage(std::string{text}, message.get()); !done.ok())
    return fail(errc::malformed_record, printable(std::string{done.message()}.substr(0, 400)));
  std::string payload;
  return protobuf_codec<pb::Message>::encode(*message, payload).map([&] { out += payload; });
}

} // namespace weir::cli
