// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/json.hpp>

#include <weir/runtime/avro/json_leaves.hpp>

namespace weir::detail::avro {

namespace {

bool holds_others(const node& type) {
  return type.kind == type::record || type.kind >= type::array;
}

/// Whether the branch is a poorer home for the value than another may be: a time, a decimal or a real number for a
/// whole one, a float for digits that it loses, a decimal of another scale, or a record of which fields are left to
/// their defaults.
bool is_second_choice(const node& branch, const json_tree& value) {
  if (branch.kind == type::record)
    return value.items.size() != branch.fields.size();
  if (branch.meaning == logical::decimal && value.kind == json_kind::string)
    return value.text.size() - std::min(value.text.find('.'), value.text.size() - 1) - 1 != branch.scale;
  if (value.kind != json_kind::number)
    return false;
  if (branch.kind == type::int32 || branch.kind == type::int64)
    return branch.meaning == logical::time;
  if (branch.meaning == logical::decimal || value.as_number<std::int64_t>())
    return true;
  const auto narrow = value.as_number<float>();
  if (branch.kind != type::float32 || !narrow)
    return false;
  std::array<char, 32> room{};
  const json_tree printed{json_kind::number,
                          {room.data(), std::to_chars(room.data(), room.data() + room.size(), *narrow).ptr}};
  return printed.as_number<double>() != value.as_number<double>();
}

// NOLINTBEGIN(misc-no-recursion): `value_limits` bounds it.
class json_encoder {
public:
  /// Nested unions of like records could take exponential time, so the work is bounded by the size of the text.
  json_encoder(output& out, std::size_t text_size) : out_{&out}, work_left_{2 * max_parts + 16 * text_size} {}

  void write(const node& type, const json_tree& value, json_form notation) {
    spend(1 + value.text.size() / 16);
    if (type.kind == type::choice)
      write_union(type, value, notation);
    else if (type.kind == type::record && value.kind == json_kind::object)
      write_record(type, value, notation);
    else if (holds_others(type) && has_brackets_of(type, value))
      write_items(type, value, notation);
    else if (!write_json_leaf(*out_, type, value, notation))
      refuse_value("it must be " + wanted_json(type, notation));
  }

private:
  /// What a refusal costs, in values written.
  static constexpr std::size_t work_of_refusal = 200;

  static bool has_brackets_of(const node& type, const json_tree& value) {
    return value.kind == (type.kind == type::array ? json_kind::array : json_kind::object);
  }

  void spend(std::size_t work) {
    work_left_ -= std::min(work, work_left_);
    if (work_left_ == 0)
      refuse_value(R"(it takes too long to find the branches of its unions; name each, as in {"TYPE": VALUE})");
  }

  void write_items(const node& type, const json_tree& value, json_form notation) {
    out_->write_block(value.items.size(), [&] {
      for (const auto& item : value.items) {
        out_->write_item([&] {
          if (type.kind == type::map)
            out_->write_bytes(item.key);
          write(*type.items, item, notation);
        });
      }
    });
  }

  void write_record(const node& type, const json_tree& value, json_form notation) {
    out_->limits.enter(type.fields.size());
    spend(type.fields.size() / 16);
    std::vector<const json_tree*> given(type.fields.size());
    for (const auto& item : value.items) {
      const auto index = type.position_of(item.key);
      if (index && std::exchange(given[*index], &item) != nullptr)
        refuse_value("it has the field " + in_quotes(item.key) + " twice");
      if (!index && notation == json_form::value)
        refuse_value(to_string(type) + " has no field " + in_quotes(item.key));
    }
    for (std::size_t i = 0; i < given.size(); ++i) {
      const auto& next = type.fields[i];
      in_field(next.name, [&] {
        if (given[i])
          write(*next.type, *given[i], notation);
        else if (next.default_value)
          write_default(next);
        else
          refuse_value("it is missing, and has no default");
      });
    }
    out_->limits.leave();
  }

  void write_default(const field& of) {
    try {
      write(*of.type, *of.default_value, json_form::schema_default);
    } catch (refusal& problem) {
      if (problem.path.empty())
        problem.reason = "it is missing, and its default is wrong: " + problem.reason;
      throw;
    }
  }

  /// Tells cheaply whether a record has a field for each of the object's members.
  bool has_all_keys(const node& type, const json_tree& value) {
    spend(value.items.size());
    return std::ranges::all_of(value.items, [&](const auto& item) { return type.positions.contains(item.key); });
  }

  /// Takes back what it wrote if the value does not fit, and keeps the first reason for that.
  bool try_branch(const node& type, std::size_t index, const json_tree& value, json_form notation,
                  std::optional<refusal>& first) {
    const auto& branch = *type.branches[index];
    const auto size = out_->size();
    const auto limits = out_->limits;
    spend(1 + value.text.size() / 16);
    out_->write_index(index);
    try {
      if (!holds_others(branch) && write_json_leaf(*out_, branch, value, notation))
        return true;
      if (holds_others(branch) && has_brackets_of(branch, value) &&
          (branch.kind != type::record || notation != json_form::value || has_all_keys(branch, value))) {
        write(branch, value, notation);
        return true;
      }
    } catch (const refusal& problem) {
      spend(work_of_refusal);
      first = first.value_or(problem);
    }
    out_->truncate(size);
    out_->limits = limits;
    return false;
  }

  void write_union(const node& type, const json_tree& value, json_form notation) {
    std::optional<refusal> first;
    // A default takes the first branch that fits, as the specification says.
    for (const bool second_round : {false, true})
      for (std::size_t i = 0; i < type.branches.size(); ++i)
        if ((notation == json_form::value && is_second_choice(*type.branches[i], value)) == second_round &&
            try_branch(type, i, value, notation, first))
          return;
    const bool may_be_named =
        notation == json_form::value && value.kind == json_kind::object && value.items.size() == 1;
    if (const auto named = may_be_named ? type.position_of(value.items[0].key) : std::nullopt) {
      out_->write_index(*named);
      write(*type.branches[*named], value.items[0], notation);
      return;
    }
    if (first)
      throw refusal{*first};
    // With only one branch beside null, that branch can say best what is wrong.
    if (const auto null = type.position_of("null"); null && type.branches.size() == 2)
      write(*type.branches[1 - *null], value, notation);
    refuse_value("it must be " + wanted_json(type, notation));
  }

  output* out_;
  std::size_t work_left_;
};
// NOLINTEND(misc-no-recursion)

} // namespace

expected<void> from_json(const schema& target, std::string_view text, std::string& out) {
  output payload{out};
  try {
    json_encoder{payload, text.size()}.write(*target.root, parse_json_tree(text, max_json_bytes), json_form::value);
    payload.finish(*target.root);
    return {};
  } catch (const refusal& problem) {
    payload.truncate(0);
    return fail(problem.as_error("it does not fit its Avro schema"));
  }
}

std::string encode_default(const field& of, errc code) try {
  std::string bytes;
  output out{bytes};
  json_encoder{out, 0}.write(*of.type, *of.default_value, json_form::schema_default);
  return bytes;
} catch (refusal& problem) {
  problem.code = code;
  problem.reason = "its default is wrong: " + problem.reason;
  throw;
}

} // namespace weir::detail::avro
