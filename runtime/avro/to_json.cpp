// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/json.hpp>

#include <weir/protocol/detail/base64.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/avro/logical_text.hpp>
#include <weir/runtime/avro/wire.hpp>

#include <cmath>

namespace weir::detail::avro {

namespace {

// NOLINTBEGIN(misc-no-recursion): `value_limits` bounds it.
class json_printer {
public:
  json_printer(std::string_view payload, std::string& out) : in_{payload}, out_{&out}, start_{out.size()} {}

  void print_whole(const node& root) {
    print(root);
    in_.finish();
  }

  bool is_lossy = false;
  bool may_be_ambiguous = false; ///< A union had another branch that could take the same JSON.

private:
  void print(const node& type) {
    switch (type.kind) {
      case type::null:
        *out_ += "null";
        break;
      case type::boolean:
        *out_ += in_.read_boolean() ? "true" : "false";
        break;
      case type::int32:
        print_integer(in_.read_int(), type);
        break;
      case type::int64:
        print_integer(in_.read_long(), type);
        break;
      case type::float32:
        print_real(in_.read_fixed<float>());
        break;
      case type::float64:
        print_real(in_.read_fixed<double>());
        break;
      case type::bytes:
      case type::fixed:
        print_bytes(in_.read_bytes_of(type), type);
        break;
      case type::string:
        print_string(in_.read_bytes(), type.meaning);
        break;
      case type::enumeration:
        print_string(type.symbols[in_.read_index(type.symbols.size())]);
        break;
      case type::record:
        print_record(type);
        break;
      case type::array:
      case type::map:
        print_items(type);
        break;
      case type::choice:
        print_branch(type);
        break;
    }
    if (out_->size() - start_ > max_json_bytes)
      refuse_value("its JSON is longer than " + format_size(max_json_bytes));
  }

  void print_string(std::string_view text, logical meaning = logical::none) {
    if (!append_json_string(*out_, text) || (meaning == logical::uuid && !is_uuid(text)))
      is_lossy = true;
  }

  void print_integer(std::int64_t value, const node& type) {
    if (const auto text = type.unit ? format_time(value, *type.unit) : std::nullopt)
      print_string(*text);
    else
      *out_ += std::to_string(value);
  }

  template <class Real>
  void print_real(Real value) {
    if (std::isnan(value)) {
      print_string("NaN");
    } else if (std::isinf(value)) {
      print_string(value < 0 ? "-Infinity" : "Infinity");
    } else {
      std::array<char, 32> room{};
      const std::string_view text{room.data(), std::to_chars(room.data(), room.data() + room.size(), value).ptr};
      // The fraction tells it from an integer in a union, and keeps the sign of a zero.
      out_->append(text).append(text.find_first_of(".e") == std::string_view::npos ? ".0" : "");
    }
  }

  void print_bytes(std::string_view bytes, const node& type) {
    if (type.meaning == logical::decimal && type.precision <= max_decimal_digits) {
      const auto value = digits_of(bytes);
      if (!value)
        refuse_value("a decimal has more than " + std::to_string(max_decimal_digits) + " digits");
      is_lossy = is_lossy || value->digits.size() > type.precision;
      print_string(format_decimal(*value, type.scale));
    } else if (type.meaning == logical::uuid) {
      print_string(format_uuid(bytes));
    } else if (type.meaning == logical::duration) {
      input parts{bytes};
      for (const auto* const before : {R"({"months":)", R"(,"days":)", R"(,"milliseconds":)"})
        out_->append(before).append(std::to_string(parts.read_fixed<std::uint32_t>()));
      *out_ += '}';
    } else {
      *out_ += '"';
      append_base64(*out_, std::as_bytes(std::span{bytes}));
      *out_ += '"';
    }
  }

  void print_record(const node& type) {
    in_.limits.enter(type.fields.size());
    *out_ += '{';
    for (const auto& next : type.fields) {
      *out_ += &next == type.fields.data() ? "" : ",";
      print_string(next.name);
      *out_ += ':';
      in_field(next.name, [&] { print(*next.type); });
    }
    *out_ += '}';
    in_.limits.leave();
  }

  void print_items(const node& type) {
    *out_ += type.kind == type::map ? '{' : '[';
    in_.read_blocks([&](std::size_t index) {
      *out_ += index == 0 ? "" : ",";
      if (type.kind == type::map) {
        print_string(in_.read_bytes());
        *out_ += ':';
      }
      print(*type.items);
    });
    *out_ += type.kind == type::map ? '}' : ']';
  }

  void print_branch(const node& type) {
    const auto& branch = *type.branches[in_.read_index(type.branches.size())];
    if (branch.kind > type::boolean && branch.kind != type::array && type.branches.size() > 1)
      may_be_ambiguous = may_be_ambiguous || type.branches.size() > 2 || !type.position_of("null");
    print(branch);
  }

  input in_;
  std::string* out_;
  std::size_t start_;
};
// NOLINTEND(misc-no-recursion)

} // namespace

expected<bool> to_json(const schema& writer, std::string_view payload, std::string& out) {
  const auto start = out.size();
  try {
    std::string room;
    json_printer printer{whole_payload(*writer.root, payload, room), out};
    printer.print_whole(*writer.root);
    if (printer.is_lossy || !printer.may_be_ambiguous)
      return !printer.is_lossy;
    std::string again;
    return from_json(writer, std::string_view{out}.substr(start), again) && again == payload;
  } catch (const refusal& problem) {
    out.resize(start);
    return fail(problem.as_error(invalid_payload));
  }
}

} // namespace weir::detail::avro
