// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/producer/framing.hpp>

#include <weir/protocol/detail/local_frame.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

bool names_registry_class(const producer_settings& options, bool is_key) {
  const auto& loaded = options.connection.loaded;
  return (is_key ? loaded.key_codec : loaded.value_codec).value == "registry";
}

/// Completes the keys or the values of a set.
class part_framer {
public:
  part_framer(const producer_settings& options, bool is_key) : options_{&options}, is_key_{is_key} {}

  /// The new `bytes` are valid until the next call.
  expected<void> operator()(std::string_view topic, std::optional<std::string_view>& bytes,
                            std::vector<header>& headers) {
    if (!bytes)
      return {};
    if (!has_local_frame(*bytes))
      return check_foreign(*bytes, headers);
    if (const auto frame = bytes->substr(0, local_frame_size); frame != std::exchange(frame_, frame))
      schema_ = find_local_schema(frame);
    if (!schema_)
      return fail(errc::unsupported, "it was encoded in another process, with a schema that this one does not have");
    out_.clear();
    std::string id;
    const codec_context context{.topic = topic,
                                .headers = headers,
                                .is_key = is_key_,
                                .setup = options_->connection.codecs.get(),
                                .memo = &memo_};
    return schema_->complete(bytes->substr(local_frame_size), context, out_, id).map([&] {
      bytes = out_;
      // A header that was copied from another record would win over the prefix.
      std::erase_if(headers, [this](const header& next) { return next.name == schema_id_header(is_key_); });
      if (!id.empty())
        headers.push_back({std::string{schema_id_header(is_key_)}, std::move(id)});
    });
  }

private:
  /// Bytes of another codec would break the topic's readers, unless they are a registry's record already.
  [[nodiscard]] expected<void> check_foreign(std::string_view bytes, const std::vector<header>& headers) const {
    constexpr std::size_t prefix_size = 5;
    if (!names_registry_class(*options_, is_key_) ||
        (bytes.size() >= prefix_size && static_cast<unsigned char>(bytes.front()) <= 1) ||
        std::ranges::count(headers, schema_id_header(is_key_), &header::name) > 0)
      return {};
    return fail(errc::invalid_option,
                fmt::format("{0}.serializer names a schema registry's class, but the codec of its type has no schema; "
                            "use a registry's codec, or give {0}.serializer= with no value",
                            is_key_ ? "key" : "value"));
  }

  const producer_settings* options_;
  bool is_key_;
  std::string_view frame_;
  const local_schema* schema_ = nullptr;
  codec_memo memo_;
  std::string out_;
};

} // namespace

bool needs_framing(const record_set& records, const producer_settings& options) {
  if (records.is_verbatim() || records.problem())
    return false;
  if (names_registry_class(options, true) || names_registry_class(options, false))
    return true;
  for (auto rest = records.bytes(); !rest.empty();)
    if (const auto next = take_record(rest).bytes;
        has_local_frame(next.key.value_or("")) || has_local_frame(next.value.value_or("")))
      return true;
  return false;
}

tl::expected<record_set, produce_result> complete_frames(const record_set& records, const producer_settings& options) {
  part_framer keys{options, true};
  part_framer values{options, false};
  record_set framed;
  std::vector<header> headers;
  std::string packed;
  for (auto rest = records.bytes(); !rest.empty() && !framed.problem();) {
    auto next = take_record(rest);
    const auto topic = next.topic.empty() ? std::string_view{options.topic} : next.topic;
    unpack_headers(next.bytes.headers, headers);
    const auto key = keys(topic, next.bytes.key, headers);
    if (const auto both = key.and_then([&] { return values(topic, next.bytes.value, headers); }); !both) {
      auto reason = both.error();
      if (!reason.message.empty())
        reason.message = printable(fmt::format("cannot deliver to '{}'{}: a {}: {}", topic,
                                               records.size() > 1 ? ", and none of the set is sent" : "",
                                               key ? "value" : "key", reason.message));
      return tl::unexpected{produce_result{fail(std::move(reason)), framed.size()}};
    }
    packed.clear();
    for (const auto& [name, value] : headers)
      pack_header(packed, name, value);
    next.bytes.headers = packed;
    framed.add(next);
  }
  return framed;
}

} // namespace weir::detail
