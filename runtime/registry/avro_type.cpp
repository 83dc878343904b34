// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/avro_type.hpp>
#include <weir/runtime/avro/decoder.hpp>
#include <weir/runtime/avro/encoder.hpp>
#include <weir/runtime/registry/avro_schema.hpp>

namespace weir::detail::registry {

namespace {

/// A C++ type with the plans for its own schema.
struct bound_avro_type {
  avro::binding_ptr binding;
  avro::read_plan_ptr reading;
  avro::write_plan_ptr writing;
  std::shared_ptr<void> (*make_value)();
};

class avro_type final : public record_type {
public:
  avro_type(schema own, std::string name, bound_avro_type bound)
      : record_type{std::move(own), std::move(name)}, bound_{std::move(bound)} {}

  [[nodiscard]] expected<payload_reader> plan_reading(const schema& writer,
                                                      const message_path& /*path*/) const override {
    const auto plan = parse_avro(writer).and_then(
        [this](const avro::schema_ptr& parsed) { return avro::plan_reading(parsed, bound_.binding); });
    if (!plan)
      return fail(plan.error());
    return [own = *plan](std::string_view payload, void* out) { return avro::decode(*own, payload, out); };
  }

  /// The value is long gone when a producer learns the target, so it is decoded and encoded again.
  [[nodiscard]] expected<conversion> plan_writing(const schema& target) const override {
    return parse_avro(target)
        .and_then([this](const avro::schema_ptr& parsed) { return avro::plan_writing(bound_.binding, parsed); })
        .map([this](const avro::write_plan_ptr& plan) {
          return conversion{{}, [this, plan](std::string_view payload, std::string& out) {
                              const auto value = bound_.make_value();
                              return avro::decode(*bound_.reading, payload, value.get()).and_then([&] {
                                return avro::encode(*plan, value.get(), out);
                              });
                            }};
        });
  }

private:
  expected<void> append_payload(const void* value, std::string& out) const override {
    return avro::encode(*bound_.writing, value, out);
  }

  bound_avro_type bound_;
};

} // namespace

expected<avro::schema_ptr> parse_avro(const schema& given) {
  std::vector<std::string> texts;
  for (const auto& next : flatten_references(given))
    texts.push_back(next.target->text);
  return avro::parse_schema(given.text, texts);
}

expected<std::unique_ptr<record_type>> make_avro_type(std::string text, const avro::shape_source& shape,
                                                      std::shared_ptr<void> (*make_value)()) {
  const auto parsed = avro::parse_schema(text);
  const auto binding = parsed.and_then([&](const avro::schema_ptr& own) { return avro::bind_type(own, shape); });
  if (!binding)
    return fail(binding.error());
  const auto reading = avro::plan_reading(*parsed, *binding);
  const auto writing = avro::plan_writing(*binding, *parsed);
  if (!reading || !writing)
    return fail(errc::invalid_option, reading ? writing.error().message : reading.error().message);
  return std::make_unique<avro_type>(schema{schema_format::avro, std::move(text)},
                                     std::string{avro::full_name(**parsed)},
                                     bound_avro_type{*binding, *reading, *writing, make_value});
}

} // namespace weir::detail::registry
