// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/control/json_query.hpp>

#include <weir/protocol/codec.hpp>
#include <weir/protocol/detail/base64.hpp>
#include <weir/protocol/json_writer.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/state/shapes.hpp>
#include <weir/runtime/state/state_queries.hpp>
#include <weir/runtime/store/stored_tasks.hpp>

#include <charconv>

namespace weir::detail {

namespace {

using nlohmann::ordered_json;

/// Calls `use` with a number of the type that the codec is for. Returns false if it is no codec for whole numbers.
bool with_key_type(const std::string& key_codec, const auto& use) {
  if (key_codec == "int32")
    use(std::int32_t{});
  else if (key_codec == "int64")
    use(std::int64_t{});
  else if (key_codec == "uint32")
    use(std::uint32_t{});
  else if (key_codec == "uint64")
    use(std::uint64_t{});
  else
    return false;
  return true;
}

expected<void> encode_key_text(const state_schema& schema, std::string& key) {
  if (schema.scope != stage_scope::key || schema.key_codec == "string" || schema.key_codec == "blob")
    return {};
  expected<void> outcome =
      fail(errc::invalid_command, "the keys of the stage '" + schema.stage +
                                      "' are not known to be text or whole numbers; give their bytes in keyBase64, "
                                      "fromBase64 or untilBase64");
  with_key_type(schema.key_codec, [&]<class Number>(Number number) {
    const auto* const end = key.data() + key.size();
    if (const auto parsed = std::from_chars(key.data(), end, number); parsed.ec == std::errc{} && parsed.ptr == end)
      outcome = codec<Number>::encode(number, key = "");
    else
      outcome = fail(key_type_error(schema));
  });
  return outcome;
}

/// Gives null if JSON cannot hold the key exactly.
ordered_json key_as_json(const state_schema& schema, const std::string& key) {
  ordered_json found;
  const auto decode = [&]<class Number>(Number number) {
    if (codec<Number>::decode(key, number))
      found = number;
  };
  if (std::string quoted; !with_key_type(schema.key_codec, decode) && append_json_string(quoted, key))
    found = key;
  return found;
}

/// The element of a join has a record's side, its time, the number of its arrival, and whether it awaits a match.
std::optional<ordered_json> joined_record_as_json(std::string_view element) {
  const auto parts = shaped_json("(ciuc)", element, true);
  if (!parts)
    return std::nullopt;
  return std::optional<ordered_json>{
      std::in_place, ordered_json{{"side", parts->at(0) == 0 ? "left" : "right"}, {"time", parts->at(1)}}};
}

ordered_json write_state(const state_schema& schema, const stored_state& state, bool is_join) {
  ordered_json line{{"topic", state.source.topic}, {"partition", state.source.partition}};
  if (auto key = state.key ? key_as_json(schema, *state.key) : ordered_json{}; state.key && key.is_null())
    line["keyBase64"] = to_base64(*state.key);
  else
    line["key"] = std::move(key);
  if (state.element) {
    if (auto element = is_join ? joined_record_as_json(*state.element)
                               : shaped_json(schema.type.element_shape, *state.element, true))
      line["element"] = std::move(*element);
    else
      line["elementBase64"] = to_base64(*state.element);
  }
  if (auto value = shaped_json(schema.type.shape, state.bytes, false))
    line["value"] = std::move(*value);
  line["state"] = to_base64(state.bytes);
  return line;
}

json_reply write_reply(const region_layout& layout, const state_schema& schema, const state_reply& reply) {
  const bool is_join = is_stream_join_stage(layout, schema.stage);
  auto states = ordered_json::array();
  for (const auto& next : reply.states)
    states.push_back(write_state(schema, next, is_join));
  auto checkpoints = ordered_json::array();
  for (const auto& next : reply.checkpoints) {
    checkpoints.push_back({{"topic", next.source.topic},
                           {"partition", next.source.partition},
                           {"checkpoint", next.number},
                           {"offset", next.next.value},
                           {"time", next.time.time_since_epoch().count()}});
    if (next.watermark)
      checkpoints.back()["watermark"] = next.watermark->time_since_epoch().count();
  }
  ordered_json written{{"ok", true}, {"states", std::move(states)}, {"checkpoints", std::move(checkpoints)}};
  if (!reply.resume.empty())
    written["resume"] = to_base64(reply.resume);
  return {true, written.dump(-1, ' ', true, ordered_json::error_handler_t::replace)};
}

} // namespace

expected<json_reply> answer_query(const region_state& state, json_query request) {
  auto& query = request.query;
  return find_queried_stage(state, query.stage).and_then([&](const state_schema* schema) {
    expected<void> encoded;
    if (schema->scope == stage_scope::key && !query.key && query.until == "" && !query.from && query.partitions.empty())
      encoded = fail(errc::invalid_command, "key is missing; for the state of records without a key, name a partition");
    for (auto* key : {&query.key, &query.from, &query.until})
      if (encoded && *key && request.has_text_keys)
        encoded = encode_key_text(*schema, **key);
    return encoded.and_then([&] { return answer_query(state, query); }).map([&state, schema](const state_reply& reply) {
      return write_reply(state.plan().layout, *schema, reply);
    });
  });
}

} // namespace weir::detail
