// SPDX-License-Identifier: Apache-2.0
#include "registry_reading.hpp"

#include "properties_file.hpp"
#include "schema_json.hpp"

#include <weir/config/detail/settings.hpp>
#include <weir/runtime/kafka/library.hpp>
#include <weir/runtime/registry/client.hpp>

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <set>

namespace weir::cli {

namespace {

const char* explain_loss(json_loss loss) {
  switch (loss) {
    case json_loss::avro:
      return "a string is not UTF-8 or a union is ambiguous";
    case json_loss::protobuf:
      return "Protobuf's JSON leaves out or changes a part, such as an unknown field, an extension, -0.0 or a string "
             "that is not UTF-8";
    case json_loss::no_form:
      return "it has no JSON form in Protobuf, and is printed as @text and @bytes, which weir produce refuses";
    case json_loss::other_message:
      return "it is not the first message of its schema, so weir produce needs its name";
    default:
      return "it is null in its schema, which weir produce takes for a tombstone or a missing key";
  }
}

constexpr std::string_view interceptor_lead = "an interceptor: ";

/// Passes the consumer's log on. The library warns at each retry of an interceptor, and this keeps the first warning.
class registry_log final : public spdlog::sinks::base_sink<std::mutex> {
protected:
  void sink_it_(const spdlog::details::log_msg& line) override {
    const auto text = without_interceptor({line.payload.data(), line.payload.size()});
    if (text.size() != line.payload.size() && text.starts_with("delivery of ")) {
      const auto place = text.substr(0, text.find(" failed"));
      if (std::exchange(held_at_[place.substr(0, place.find(" at offset"))], place) == place)
        return;
    }
    spdlog::default_logger_raw()->log(line.level, spdlog::string_view_t{text});
  }

  void flush_() override { spdlog::default_logger_raw()->flush(); }

private:
  std::map<std::string, std::string> held_at_; ///< The place of the last warning about each partition.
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
    const bool is_first = path.empty() || path == detail::registry::message_path{0};
    return [to_json = made->to_json, is_first](std::string_view payload, void* out) {
      auto& form = *static_cast<json_form*>(out);
      form.is_first_message = is_first;
      return to_json(payload, form);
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
  json_translator(std::shared_ptr<detail::codec_setup> setup, bool is_key, bool is_embedded)
      : setup_{std::move(setup)}, is_key_{is_key}, is_embedded_{is_embedded} {}

  expected<bool> operator()(raw_message& message) {
    static const auto& type = *new any_record_type;
    auto& bytes = is_key_ ? message.key : message.value;
    if (!bytes)
      return true;
    const std::scoped_lock lock{mutex_};
    if (std::exchange(topic_, message.topic) != message.topic) // An id may mean another schema in another subject.
      memo_ = {};
    json_form form{.compares = !warned_.contains(json_loss::protobuf)};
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
    for (const auto loss : {form.loss, form.is_first_message ? json_loss::none : json_loss::other_message,
                            is_embedded_ && form.text == "null" ? json_loss::null : json_loss::none})
      if (loss != json_loss::none && warned_.insert(loss).second)
        spdlog::warn("the JSON of the {0} at offset {1} of {2} does not tell it exactly, as {3}; --{0}-type blob keeps "
                     "the bytes of all such records",
                     part, message.offset.value, to_string(topic_partition{message.topic, message.partition}),
                     explain_loss(loss));
    bytes = std::move(form.text);
    return true;
  }

private:
  std::shared_ptr<detail::codec_setup> setup_;
  bool is_key_;
  bool is_embedded_; ///< The JSON goes into a field in which null means that the record has no such part.
  std::mutex mutex_;
  std::string topic_;
  detail::codec_memo memo_;
  std::set<json_loss> warned_;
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
    options.interceptors.emplace_back(
        [own = std::make_shared<json_translator>(decoding->codecs, is_key, command.format == output_format::json)](
            raw_message& message) { return (*own)(message); });
  }
  if (parts.key || parts.value) {
    options.logger = std::make_shared<spdlog::logger>("weir", std::make_shared<registry_log>());
    options.logger->set_level(spdlog::get_level());
  }
  return parts;
}

std::string without_interceptor(std::string text) {
  for (const auto* const part : {"the key: ", "the value: "})
    if (const auto at = text.find(std::string{interceptor_lead} + part); at != std::string::npos)
      text.erase(at, interceptor_lead.size());
  return text;
}

expected<std::vector<std::string>> json_keys_for(const std::string& given) {
  const bool is_meant_as_json = given.find_first_of("{[\"") == 0;
  std::vector<std::string> keys(1);
  if (const auto read = append_plain_json(given, keys.front()); !read) {
    if (is_meant_as_json)
      return fail(errc::invalid_option, fmt::format("--key: keys are JSON, and '{}' begins as JSON does, but {}",
                                                    printable(given), read.error().message));
    keys.clear();
  }
  if (!is_meant_as_json)
    detail::append_json_string(keys.emplace_back(), given);
  return keys;
}

} // namespace weir::cli
