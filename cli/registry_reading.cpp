// SPDX-License-Identifier: Apache-2.0
#include "registry_reading.hpp"

#include "properties_file.hpp"
#include "schema_json.hpp"

#include <weir/config/detail/settings.hpp>
#include <weir/runtime/kafka/library.hpp>
#include <weir/runtime/registry/client.hpp>

#include <spdlog/spdlog.h>

namespace weir::cli {

namespace {

/// A record's JSON, and whether it tells the value exactly.
struct json_form {
  std::string text;
  bool is_exact = true;
};

/// Reads the records of any schema into a `json_form`.
class any_record_type final : public detail::registry::record_type {
public:
  any_record_type() : record_type{{}, {}} {}

  [[nodiscard]] bool reads(detail::registry::schema_format /*format*/) const override { return true; }

  [[nodiscard]] expected<detail::registry::payload_reader>
  plan_reading(const detail::registry::schema& writer, const detail::registry::message_path& path) const override {
    const auto made = make_schema_json(writer, path);
    if (!made)
      return fail(made.error());
    return [to_json = made->to_json](std::string_view payload, void* out) {
      auto& form = *static_cast<json_form*>(out);
      return to_json(payload, form.text).map([&form](bool is_exact) { form.is_exact = is_exact; });
    };
  }

  [[nodiscard]] expected<detail::registry::conversion>
  plan_writing(const detail::registry::schema& /*target*/) const override {
    return only_reads();
  }

private:
  static tl::unexpected<error> only_reads() { return fail(errc::unsupported, "this type only reads"); }
  expected<void> append_payload(const void* /*value*/, std::string& /*out*/) const override { return only_reads(); }
};

/// Replaces the keys, or the values, by their JSON.
class json_translator {
public:
  json_translator(std::shared_ptr<detail::codec_setup> setup, bool is_key)
      : setup_{std::move(setup)}, is_key_{is_key} {}

  expected<bool> operator()(raw_message& message) {
    static const auto& type = *new any_record_type;
    auto& bytes = is_key_ ? message.key : message.value;
    if (!bytes)
      return true;
    const std::scoped_lock lock{mutex_};
    if (std::exchange(topic_, message.topic) != message.topic) // An id may mean another schema in another subject.
      memo_ = {};
    json_form form;
    const auto* const part = is_key_ ? "key" : "value";
    // The command prints on a thread of its own, which has nothing else to do.
    const codec_context context{.topic = message.topic,
                                .headers = message.headers,
                                .is_key = is_key_,
                                .may_block = true,
                                .setup = setup_.get(),
                                .memo = &memo_};
    if (const auto read = type.decode(*bytes, &form, context); !read)
      return fail(read.error().code,
                  read.error().message.empty() ? "" : fmt::format("the {}: {}", part, read.error().message));
    if (!form.is_exact && !std::exchange(has_warned_, true))
      spdlog::warn("the JSON of the {0} at offset {1} of {2} does not tell it exactly, as a string is not UTF-8 or a "
                   "union is ambiguous; --{0}-type blob keeps the bytes of all such records",
                   part, message.offset.value, to_string(topic_partition{message.topic, message.partition}));
    bytes = std::move(form.text);
    return true;
  }

private:
  std::shared_ptr<detail::codec_setup> setup_;
  bool is_key_;
  std::mutex mutex_;
  std::string topic_;
  detail::codec_memo memo_;
  bool has_warned_ = false;
};

} // namespace

expected<registry_parts> read_through_registry(const consume_command& command, consumer_options& options) {
  const bool is_asked = command.key_type == "registry" || command.value_type == "registry";
  if (!is_asked && options.properties.empty() && options.properties_file.empty() && options.secrets_dir.empty())
    return {};
  if (const auto kept = keep_properties_file(options.properties_file); !kept)
    return fail(kept.error());
  const auto decoding = detail::make_decoding(options, detail::kafka::loaded_library());
  if (!decoding)
    return fail(decoding.error());
  const auto& named = decoding->loaded;
  const registry_parts parts{(command.key_type.empty() ? named.key_codec.value : command.key_type) == "registry",
                             (command.value_type.empty() ? named.value_codec.value : command.value_type) == "registry"};
  for (const bool is_key : {true, false}) {
    if (!(is_key ? parts.key : parts.value))
      continue;
    if (const auto usable = detail::registry::client::of(decoding->codecs.get()); !usable)
      return fail(usable.error());
    options.interceptors.emplace_back([own = std::make_shared<json_translator>(decoding->codecs, is_key)](
                                          raw_message& message) { return (*own)(message); });
  }
  return parts;
}

} // namespace weir::cli
