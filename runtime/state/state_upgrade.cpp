// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/state/state_upgrade.hpp>

#include <weir/runtime/state/shapes.hpp>

namespace weir::detail {

namespace {

struct stage_header {
  state_type type{};
  bool is_complete = false; ///< No state has an earlier version.
};

std::string encode_header(const state_type& type, bool is_complete) {
  auto bytes = tagged_value({type.version}, "");
  wire::put(bytes, type.kind);
  wire::put(bytes, is_complete);
  wire::put_sized(bytes, type.element_shape);
  wire::put_sized(bytes, type.shape);
  return bytes;
}

stage_header decode_header(std::string_view bytes) {
  stage_header header{{take_tag(bytes).version}};
  std::uint8_t is_complete = 0;
  wire::get(bytes, header.type.kind);
  header.is_complete = wire::get(bytes, is_complete) && is_complete != 0;
  for (auto* text : {&header.type.element_shape, &header.type.shape})
    if (std::optional<std::string_view> found; wire::get_sized(bytes, found))
      *text = found.value_or("");
  return header;
}

/// A stage of format version 1 has no header, and can only have had values.
expected<void> check_header(const state_schema& schema, const std::optional<stage_header>& header) {
  const auto stored = header ? header->type : state_type{};
  if (stored.kind != schema.type.kind || shape_change(stored.element_shape, schema.type.element_shape))
    return fail(schema.refusal(errc::unreadable_data,
                               "it has changed between a value, a state_map and a state_list, or the type of a map's "
                               "keys has, which migrate cannot follow; go back to the old type, or to start empty, run "
                               "weir checkpoints remove-stage --stage " +
                                   schema.stage));
  if (!header)
    return {};
  if (stored.version != schema.type.version)
    return schema.check_version(stored.version);
  if (const auto change = shape_change(stored.shape, schema.type.shape))
    return fail(schema.type_refusal(*change));
  if (!header->is_complete && !schema.migrate)
    return fail(schema.refusal(errc::unsupported, "its migration has not finished; give the stage a migrate function"));
  return {};
}

} // namespace

expected<state_upgrade> state_upgrade::begin(const std::vector<state_schema>& schemas, const topic_partition& source,
                                             const entry_reader& state) {
  state_upgrade begun;
  for (const auto& schema : schemas)
    if (schema.check && (schema.scope == stage_scope::shared) == (source == global_partition()))
      if (const auto added = begun.add_stage(schema, state); !added)
        return fail(added.error());
  return begun;
}

expected<void> state_upgrade::add_stage(const state_schema& schema, const entry_reader& state) {
  has_migrate_ = has_migrate_ || schema.migrate;
  auto from = state_key(schema.id, std::nullopt);
  std::string bytes;
  const auto has_header = state.get(stage_header_key(schema.id), bytes);
  if (!has_header)
    return fail(has_header.error());
  if (*has_header && bytes == encode_header(schema.type, true))
    return {};
  const auto first = state.scan({from, stage_end_key(schema.id)}, 1);
  if (!first)
    return fail(first.error());
  const auto header = *has_header ? std::optional{decode_header(bytes)} : std::nullopt;
  if (auto fits = first->empty() ? expected<void>{} : check_header(schema, header); !fits)
    return fits;
  const bool is_complete =
      first->empty() || (header && header->is_complete && header->type.version == schema.type.version);
  if (is_complete || header) // Otherwise nothing has shown yet that the states have this type.
    set_header(schema, is_complete);
  // A stage that can only be checked goes first, so that it is refused before any slice is stored or record flows.
  if (!is_complete)
    stages_.insert(schema.migrate ? stages_.end() : stages_.begin(),
                   {&schema, std::move(from), !header || !header->is_complete});
  return {};
}

expected<void> state_upgrade::advance(const entry_reader& state, std::size_t slice_bytes) {
  has_slice_ = has_slice();
  if (stages_.empty())
    return {};
  auto& stage = stages_.front();
  const auto page = state.scan({stage.from, stage_end_key(stage.schema->id)}, slice_bytes);
  if (!page)
    return fail(page.error());
  auto slice = std::make_shared<entry_list>();
  for (auto rest = page->bytes(); !rest.empty();)
    if (auto upgraded = upgrade(stage, take_entry(rest), *slice); !upgraded)
      return upgraded;
  if (!slice->empty()) {
    has_slice_ = true;
    pending_ = merge_entries({pending_, std::move(slice)});
    set_header(*stage.schema, false);
  }
  if (page->bytes().size() >= slice_bytes) {
    stage.from = key_after(page->back().key);
    return {};
  }
  set_header(*stage.schema, true);
  stages_.pop_front();
  return {};
}

expected<void> state_upgrade::upgrade(const unread_stage& stage, const entry_view& entry, entry_list& slice) {
  const auto& schema = *stage.schema;
  auto bytes = entry.value.value_or("");
  auto tag = take_tag(bytes);
  if (tag.is_head || (tag.version == schema.type.version && !stage.checks))
    return {};
  if (tag.version == schema.type.version)
    return schema.check(bytes).map_error([&schema](const error& cause) { return schema.type_refusal(cause.message); });
  std::string migrated;
  return schema.in_present_version(std::exchange(tag.version, schema.type.version), bytes, migrated)
      .map([&](std::string_view present) {
        const auto value = tagged_value(tag, present);
        slice.add({entry.key, value});
        slice.growth += std::ssize(value) - std::ssize(entry.value.value_or(""));
        ++migrated_;
      });
}

void state_upgrade::set_header(const state_schema& schema, bool is_complete) {
  auto header = std::make_shared<entry_list>();
  header->add({stage_header_key(schema.id), encode_header(schema.type, is_complete)});
  pending_ = merge_entries({pending_, std::move(header)});
}

} // namespace weir::detail
