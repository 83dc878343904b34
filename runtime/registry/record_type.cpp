// SPDX-License-Identifier: Apache-2.0
// What all formats do alike: finding a record's schema, and completing a local frame.
#include <weir/protocol/detail/json_text.hpp>
#include <weir/runtime/registry/client.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::registry {

namespace {

/// Reads the records that have the same frame.
struct framed_reader {
  std::string frame; ///< The id, and a Protobuf message's path.
  bool is_in_header = false;
  payload_reader read;
};

/// What a `codec_memo` holds for reading: the frames that a batch has had so far.
using framed_readers = std::vector<std::shared_ptr<const framed_reader>>;

expected<framed_reader> open_local_frame(const record_type& type, std::string_view bytes,
                                         const codec_context& context) {
  const auto* writer = dynamic_cast<const record_type*>(find_local_schema(bytes));
  if (!writer && context.is_derived)
    return fail(errc::schema_mismatch, "another node has encoded it with a schema that this process does not have; run "
                                       "the same program on all nodes");
  if (!writer)
    return fail(errc::malformed_record, "it names no schema of a registry");
  return writer->own()->reader_for(type, writer->path()).map([&](payload_reader read) {
    return framed_reader{writer->local_frame(), false, std::move(read)};
  });
}

/// `bytes` begin with the frame.
expected<framed_reader> open_frame(const record_type& type, std::string_view bytes, bool is_in_header,
                                   const codec_context& context) {
  auto rest = bytes;
  const auto id = schema_id::take(rest);
  if (!id)
    return fail(id.error().code,
                (is_in_header ? fmt::format("its header {}: ", schema_id_header(context.is_key)) : "") +
                    id.error().message);
  const auto registry = client::of(context.setup);
  if (!registry) // That is not the record's fault.
    return fail(errc::try_later, registry.error().message);
  const auto writer = (*registry)->find_writers(*id, context);
  if (!writer)
    return fail(writer.error());
  const auto format = (*writer)->content().format;
  return (format == schema_format::protobuf && type.reads(format) ? take_path(rest) : message_path{})
      .and_then([&](const message_path& path) { return (*writer)->reader_for(type, path); })
      .map([&](payload_reader read) {
        return framed_reader{std::string{bytes.substr(0, bytes.size() - rest.size())}, is_in_header, std::move(read)};
      })
      .map_error([&](const error& why) {
        return why.code == errc::schema_mismatch
                   ? error{why.code, fmt::format("the schema {} does not fit: {}", id->text(), why.message)}
                   : why;
      });
}

/// The result is valid until the memo changes.
expected<const framed_reader*> find_reader(const record_type& type, std::string_view bytes,
                                           const codec_context& context, codec_memo& memo) {
  constexpr std::size_t max_remembered = 16;
  // A local frame wins, since a handler may have passed on its input's headers.
  const bool is_local = has_local_frame(bytes);
  const auto in_header = is_local || context.headers.empty() ? std::nullopt : find_id_header(context);
  const auto framed = in_header.value_or(bytes);
  const auto* known = memo.owner == &type ? static_cast<const framed_readers*>(memo.value.get()) : nullptr;
  if (known)
    for (const auto& next : *known)
      if (framed.starts_with(next->frame) && next->is_in_header == in_header.has_value())
        return next.get();
  auto opened =
      is_local ? open_local_frame(type, bytes, context) : open_frame(type, framed, in_header.has_value(), context);
  if (!opened)
    return fail(std::move(opened.error()));
  auto more = std::make_shared<framed_readers>(known && known->size() < max_remembered ? *known : framed_readers{});
  const auto* added = more->emplace_back(std::make_shared<const framed_reader>(std::move(*opened))).get();
  memo = {&type, std::move(more)};
  return added;
}

/// What a `codec_memo` holds for writing.
struct topic_target {
  std::string topic;
  write_target target;
};

} // namespace

record_type::record_type(schema own, std::string name, message_path path)
    : own_{std::make_shared<const known_schema>(std::move(own))}, name_{std::move(name)}, path_{std::move(path)} {}

const record_type* publish_type(std::unique_ptr<record_type> made) {
  const auto& own = made->own()->content();
  auto identity = fmt::format("{} {} {}", to_string(own.format), made->name(), own.text);
  for (const auto& [name, target] : flatten_references(own))
    identity += fmt::format("\n{} {}", name, target->text);
  made->local_frame_ = add_local_schema(identity, *made);
  return made.release();
}

bool record_type::reads(schema_format format) const {
  return format == own_->content().format;
}

expected<void> record_type::check_setup(const codec_context& context) {
  return context.setup ? client::of(context.setup).map([](const client*) {}) : expected<void>{};
}

expected<void> record_type::look_ahead(std::string_view bytes, const codec_context& context) const {
  codec_memo own_memo;
  return find_reader(*this, bytes, context, context.memo ? *context.memo : own_memo).map([](const framed_reader*) {});
}

expected<void> record_type::decode(std::string_view bytes, void* out, const codec_context& context) const {
  codec_memo own_memo;
  const auto found = find_reader(*this, bytes, context, context.memo ? *context.memo : own_memo);
  if (!found)
    return fail(found.error());
  const auto& reader = **found;
  return reader.read(bytes.substr(reader.is_in_header ? 0 : reader.frame.size()), out);
}

std::string_view record_type::frame_of(std::string_view bytes, const codec_context& context) const {
  codec_memo own_memo;
  const auto found = find_reader(*this, bytes, context, context.memo ? *context.memo : own_memo);
  return bytes.substr(0, found && !(*found)->is_in_header ? (*found)->frame.size() : 0);
}

expected<void> record_type::encode(const void* value, std::string& out) const {
  out += local_frame_;
  return append_payload(value, out);
}

expected<void> record_type::complete(std::string_view payload, const codec_context& context, std::string& out,
                                     std::string& id_header) const {
  const auto registry = client::of(context.setup);
  if (!registry)
    return fail(registry.error());
  const auto& settings = *(*registry)->settings();
  if (settings.is_mock()) {
    out.append(local_frame_).append(payload);
    return {};
  }
  codec_memo own_memo;
  auto& memo = context.memo ? *context.memo : own_memo;
  if (memo.owner != this || static_cast<const topic_target*>(memo.value.get())->topic != context.topic) {
    auto found = (*registry)->find_target(*this, context);
    if (!found)
      return fail(found.error());
    memo = {this, std::make_shared<const topic_target>(topic_target{std::string{context.topic}, std::move(*found)})};
  }
  const auto& [target, how] = static_cast<const topic_target*>(memo.value.get())->target;
  write_frame(settings, context.is_key, *target, how.path, out, id_header);
  if (how.convert)
    return how.convert(payload, out);
  out += payload;
  return {};
}

expected<std::string> json_schema_title(const std::string& text) {
  if (text.empty())
    return "";
  return parse_json_text(text, {"the JSON Schema", errc::invalid_option, max_codec_bytes, max_codec_depth})
      .map([](const nlohmann::json& document) {
        const auto& title = member_of(document, "title");
        return title.is_string() ? title.get<std::string>() : "";
      });
}

} // namespace weir::detail::registry
