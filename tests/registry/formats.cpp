// SPDX-License-Identifier: Apache-2.0
#include "codec_fixture.hpp"

#include <weir/protocol/codec_choice.hpp>

namespace weir::test {
namespace {

nlohmann::json referring_to(const std::vector<std::string>& subjects) {
  nlohmann::json more;
  for (const auto& next : subjects)
    more["references"].push_back({{"name", next}, {"subject", next}, {"version", 1}});
  return more;
}

std::string record_with(const std::string& name, const std::string& field_type) {
  return R"({"type":"record","name":")" + name + R"(","fields":[{"name":"part","type":")" + field_type + R"("}]})";
}

BOOST_FIXTURE_TEST_SUITE(formats, codec_fixture)

BOOST_AUTO_TEST_CASE(a_record_is_resolved_from_the_schema_that_its_prefix_names) {
  BOOST_CHECK((must(read(seven)) == shop::order{7, "none"}));
  BOOST_TEST(must(write(shop::order{7, "x"})).bytes == "\0\0\0\0\2\x0e\2x"s);
  CHECK_SAME(registry.targets(),
             (std::vector{"/schemas/ids/1?subject=orders-value"s, "/subjects/orders-value/versions"s}));
}

BOOST_AUTO_TEST_CASE(a_frame_that_is_damaged_is_malformed_and_asks_nothing) {
  for (const auto& bytes :
       {""s, "{}"s, "\0\0\0\0"s, "\1\0\0\0\1\x0e"s, std::string{detail::local_frame_mark} + "12345678"})
    BOOST_TEST(fails_with(read(bytes), errc::malformed_record, ""));
  BOOST_TEST(
      fails_with(read(seven, {{"__value_schema_id", "\2"}}), errc::malformed_record, "its header __value_schema_id"));
  BOOST_TEST(registry.calls().empty());
  BOOST_TEST(fails_with(read(fake_registry::frame(1)), errc::malformed_record, ""));
}

BOOST_AUTO_TEST_CASE(an_id_in_a_header_wins_over_a_payload_that_starts_with_zero) {
  const auto payload = "\0\x08\0\0\0\1"s; // Its first five bytes would be the frame of an unknown schema.
  const auto id = registry.add("orders-value", codec<shop::order>::schema);
  for (const auto& frame : {fake_registry::frame(id), fake_registry::guid_frame(id)})
    BOOST_CHECK((must(read(payload, {{"__value_schema_id", fake_registry::frame(99)},
                                     {"__value_schema_id", frame},
                                     {"__key_schema_id", fake_registry::frame(98)}})) == shop::order{0, "\0\0\0\1"s}));
  BOOST_TEST(must(read(fake_registry::guid_frame(id) + payload)).note.size() == 4U);
  BOOST_TEST(registry.targets().back() == "/schemas/guids/abababab-abab-abab-abab-ababababab02");
}

BOOST_AUTO_TEST_CASE(a_producer_puts_the_guid_and_the_path_into_a_header_on_request) {
  use({{"value.schema.id.serializer", "io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer"}});
  shop::Parcel parcel;
  parcel.set_to_name("ann");
  const auto [bytes, id] = must(write(parcel));
  BOOST_TEST(bytes == parcel.SerializeAsString());
  BOOST_TEST(id == fake_registry::guid_frame(3) + "\2\2");
  BOOST_TEST(must(read<shop::Parcel>(bytes, {{"__value_schema_id", id}})).to_name() == "ann");
}

BOOST_AUTO_TEST_CASE(the_paths_of_protobuf_messages_are_zigzag_varints) {
  BOOST_TEST(must(write(shop::Label{})).bytes == "\0\0\0\0\3\0"s);
  BOOST_TEST(must(write(shop::Parcel{})).bytes == "\0\0\0\0\3\2\2"s);
  BOOST_TEST(must(write(shop::Parcel::Item{})).bytes == "\0\0\0\0\3\4\2\0"s);
  for (const auto& path : {"\0"s, "\2\0"s})
    BOOST_TEST(must(read<shop::Label>(fake_registry::frame(3) + path + "\n\1a")).text() == "a");
  BOOST_TEST(
      fails_with(read<shop::Label>("\0\0\0\0\3\2\2"s), errc::schema_mismatch, "is a shop.Parcel, and no shop.Label"));
  for (const auto& path : {""s, "\1"s, "\2"s, "\2\1"s, "\2\x08"s, "\xfe\xff\xff\xff\x0f"s, "\x80\x80\x80\x80\x80\0"s})
    BOOST_TEST(fails_with(read<shop::Label>(fake_registry::frame(3) + path), errc::malformed_record, "index"));
}

BOOST_AUTO_TEST_CASE(the_path_in_a_text_schema_does_not_count_maps) {
  const auto id =
      registry.add("p", "syntax='proto3'; package shop; message Parcel { map<string, int32> m = 1; message Item {} }",
                   {{"schemaType", "PROTOBUF"}});
  BOOST_TEST(succeeds(read<shop::Parcel::Item>(fake_registry::frame(id) + "\4\0\0"s)));
  std::string deep = "syntax='proto3';";
  for (int level = 0; level < 20'000; ++level)
    deep += "message M { // }\n";
  const auto too_deep = fake_registry::frame(registry.add("p", deep, {{"schemaType", "PROTOBUF"}})) + '\0';
  BOOST_TEST(fails_with(read<shop::Label>(too_deep), errc::schema_mismatch, "nested more than 100"));
}

BOOST_AUTO_TEST_CASE(a_slash_in_the_name_of_a_reference_is_escaped) {
  const auto written = must(write(shop::Parcel{}));
  BOOST_TEST(registry.targets().front() == "/subjects/shop%2Fmoney.proto/versions");
  BOOST_TEST(succeeds(read<shop::Parcel>(written.bytes)));
  BOOST_TEST(registry.targets().back() == "/subjects/shop%2Fmoney.proto/versions/1?deleted=true");
}

BOOST_AUTO_TEST_CASE(two_references_that_share_a_third_load_it_once) {
  registry.add("C", record_with("C", "int"));
  registry.add("A", record_with("A", "C"), referring_to({"C"}));
  registry.add("B", record_with("B", "C"), referring_to({"C"}));
  const auto id = registry.add("orders-value",
                               R"({"type":"record","name":"shop.Order","fields":[{"name":"a","type":".A"},)"
                               R"({"name":"b","type":".B"},{"name":"id","type":"long"}]})",
                               referring_to({"A", "B"}));
  BOOST_TEST(must(read(fake_registry::frame(id) + "\2\4\6")).id == 3);
  BOOST_TEST(registry.calls().size() == 4U);
}

BOOST_AUTO_TEST_CASE(references_that_are_missing_or_endless_hold_the_record_back) {
  use({{"schema.registry.missing.id.timeout.ms", "0"}});
  const auto id = registry.add("A", record_with("A", "int"), referring_to({"B"}));
  BOOST_TEST(fails_with(read(fake_registry::frame(id)), errc::try_later, "its reference 'B'"));
  registry.add("B", record_with("B", "int"), referring_to({"A"}));
  AWAIT(fails_with(read(fake_registry::frame(id)), errc::try_later, "a circle"));
  int last = 0;
  for (int level = 0; level < 60; ++level)
    last = registry.add(std::to_string(level), "\"int\"", referring_to({std::to_string(level - 1)}));
  BOOST_TEST(fails_with(read(fake_registry::frame(last)), errc::try_later, "up to 50 deep"));
}

BOOST_AUTO_TEST_CASE(a_schema_that_does_not_fit_is_named_and_is_not_malformed) {
  const auto id = registry.add("orders-value", shop::text_order);
  const auto other = read(fake_registry::frame(id) + "\2a");
  BOOST_TEST(fails_with(other, errc::schema_mismatch, "the schema 2 does not fit"));
  BOOST_TEST(contains(other.error().message, "id"));
  BOOST_TEST(fails_with(read<shop::review>(seven), errc::schema_mismatch, "it is in Avro, but the codec is for JSON"));
  BOOST_TEST(fails_with(read<shop::misfit>(seven), errc::schema_mismatch, "id"));
}

BOOST_AUTO_TEST_CASE(each_strategy_names_its_subject_within_the_context) {
  for (const auto& [strategy, subject] : property_map{{"TopicNameStrategy", "orders-value"},
                                                      {"RecordNameStrategy", "shop.Order"},
                                                      {"TopicRecordNameStrategy", "orders-shop.Order"}}) {
    use({{"value.subject.name.strategy", "io.confluent.kafka.serializers.subject." + strategy},
         {"schema.registry.context", ".eu"},
         {"normalize.schemas", "true"}});
    const auto written = must(write(shop::order{}));
    BOOST_TEST(registry.targets().back() == "/subjects/%3A.eu%3A" + subject + "/versions?normalize=true");
    must(read(written.bytes));
    BOOST_TEST(registry.calls().back().field("subject") == (subject == "orders-value" ? ":.eu:orders-value" : ":.eu:"));
  }
  BOOST_TEST(fails_with(write(as_avro<std::string>{}), errc::invalid_option, "needs a schema with a name"));
  use({{"value.subject.name.strategy", "com.example.ByTeam"}});
  BOOST_TEST(fails_with(write(shop::order{}), errc::unsupported, "must be TopicNameStrategy"));
  BOOST_TEST(succeeds(read(seven)));
}

BOOST_AUTO_TEST_CASE(without_registering_a_producer_writes_in_the_schema_that_the_registry_has) {
  use({{"auto.register.schemas", "false"}});
  BOOST_TEST(fails_with(write(shop::order{}), errc::schema_mismatch, "auto.register.schemas is false"));
  const auto* reordered = R"({"type":"record","name":"shop.Order","fields":[{"name":"note","type":"string"},)"
                          R"({"name":"id","type":"long"}]})";
  const auto id = registry.add("orders-value", reordered);
  use({{"auto.register.schemas", "false"}, {"use.latest.version", "true"}, {"latest.cache.ttl.sec", "0"}});
  BOOST_TEST(must(write(shop::order{7, "x"})).bytes == fake_registry::frame(id) + "\2x\x0e");
  const auto newer = registry.add("orders-value", codec<shop::order>::schema);
  AWAIT(must(write(shop::order{7, "x"})).bytes == fake_registry::frame(newer) + "\x0e\2x");
  registry.fail_with({503});
  AWAIT(succeeds(write(shop::order{})) && registry.calls().size() > 10);
  BOOST_TEST(must(write(shop::order{})).bytes.starts_with(fake_registry::frame(newer)));
  registry.recover();
  use({{"auto.register.schemas", "false"}, {"use.schema.id", std::to_string(id)}});
  BOOST_TEST(must(write(shop::order{7, "x"})).bytes == fake_registry::frame(id) + "\2x\x0e");
  use({{"auto.register.schemas", "false"}, {"use.schema.id", "1"}});
  BOOST_TEST(fails_with(write(shop::order{7, "x"}), errc::schema_mismatch, "of use.schema.id cannot be used"));
}

BOOST_AUTO_TEST_CASE(nothing_is_written_in_the_clear_under_a_schema_with_rules) {
  registry.add("orders-value", codec<shop::order>::schema, {{"ruleSet", {{"domainRules", {{{"type", "ENCRYPT"}}}}}}});
  use({{"auto.register.schemas", "false"}, {"use.latest.version", "true"}});
  BOOST_TEST(fails_with(write(shop::order{}), errc::schema_mismatch, "rules of a data contract"));
}

BOOST_AUTO_TEST_CASE(a_choice_of_codecs_waits_only_for_the_records_of_the_registry) {
  using choice = by_header<"kind", when<"avro", avro_codec<shop::order>>, otherwise<codec<std::string>>>;
  registry.fail_with({503});
  BOOST_TEST(succeeds(choice::look_ahead(seven, context())));
  BOOST_TEST(fails_with(choice::look_ahead(seven, context({{"kind", "avro"}})), errc::try_later, ""));
  use({{"schema.registry.url", ""}});
  BOOST_TEST(fails_with(choice::check_setup(context()), errc::invalid_option, "schema.registry.url is not set"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace
} // namespace weir::test
