// SPDX-License-Identifier: Apache-2.0
#include "order_fixture.hpp"
#include "support/scratch_dir.hpp"

#include <weir/actors/reader.hpp>
#include <weir/runtime/kafka/key_hashes.hpp>
#include <weir/testing/rig.hpp>

namespace weir::test {
namespace {

BOOST_FIXTURE_TEST_SUITE(starting, order_fixture)

BOOST_AUTO_TEST_CASE(a_file_for_javas_deserializer_works_unchanged_and_a_first_lookup_repeats_nothing) {
  make_orders();
  const scratch_dir files;
  options.properties = {};
  options.until_end = true;
  options.properties_file =
      files.write("java.properties", "key.deserializer=org.apache.kafka.common.serialization.StringDeserializer\n"
                                     "value.deserializer=io.confluent.kafka.serializers.KafkaAvroDeserializer\n"
                                     "value.serializer=io.confluent.kafka.serializers.KafkaAvroSerializer\n"
                                     "auto.register.schemas=false\nbasic.auth.credentials.source=USER_INFO\n"
                                     "basic.auth.user.info=ann:hunter2\nschema.registry.url=" +
                                         registry.url());
  auto records = must(open_reader<std::string, shop::order>(options));
  BOOST_TEST(records.consumer().configuration().warnings.empty());
  for (const auto& next : records)
    seen.handler()(next);
  must(records.close());
  CHECK_SAME(seen.sorted(), range(0, 6));
  const auto status = records.consumer().status();
  BOOST_TEST(status.counters.retries + status.counters.failed_batches == 0U);
  BOOST_TEST(registry.calls().size() == 2U);
  BOOST_TEST(registry.calls().at(0).header("authorization") == "Basic YW5uOmh1bnRlcjI=");
}

BOOST_AUTO_TEST_CASE(a_struct_that_does_not_fit_its_schema_and_a_missing_url_are_refused) {
  make_topic(1);
  BOOST_TEST(
      fails_with(spawn_consumer<shop::misfit, shop::order>(system, options), errc::invalid_option, "the key's codec"));
  const scratch_dir files;
  const region graph{{.store = files.file("store.db")}};
  graph.input<std::string, std::string>().transform<std::string, shop::misfit>({.name = "misfit"},
                                                                               [](const text_record&) {});
  BOOST_TEST(fails_with(spawn_region(system, options, graph), errc::invalid_option, "id"));
  options.properties = {};
  BOOST_TEST(fails_with(spawn_consumer<std::string, shop::order>(system, options), errc::invalid_option,
                        "schema.registry.url is not set"));
  const region writer{{.store = files.file("store.db")}};
  writer.input<std::string, std::string>()
      .transform<std::string, shop::order>({.name = "order"}, [](const text_record&) {})
      .to_topic(kafka.create_topic(1));
  BOOST_TEST(fails_with(spawn_region(system, options, writer), errc::invalid_option, "schema.registry.url is not set"));
}

BOOST_AUTO_TEST_CASE(keys_that_must_meet_need_one_schema_id_because_a_partitioner_hashes_it) {
  const auto merge_with = [this](int schema) {
    const scratch_dir files;
    const region graph{{.store = files.file("store.db"), .when_quiet = keep_waiting, .close_at_end = true}};
    std::vector<timed_stream<shop::order, std::string>> inputs;
    for (const int id : {1, schema}) {
      const auto name = kafka.create_topic(2);
      for (int number = 0; number < 10; ++number) {
        const auto key = order_by(id, number).value.value();
        kafka.produce(name, {{"value", key, detail::kafka::partition_by_murmur2(key, 2)}});
      }
      inputs.push_back(graph.stream_of<shop::order, std::string>(name));
    }
    std::ignore = inputs[0].merge(inputs[1]).to_table({"last"});
    options.topics.clear();
    options.group_id = unique_name("group");
    options.until_end = true;
    return must(spawn_region(system, options, graph)).wait();
  };
  BOOST_TEST(succeeds(merge_with(1)));
  BOOST_TEST(fails_with(merge_with(2), errc::invalid_option, "its key has another schema id"));
}

BOOST_AUTO_TEST_CASE(a_rig_needs_no_registry_and_a_derived_key_is_stored_without_its_frame) {
  using name = as_avro<std::string>;
  const region graph;
  graph.input<std::string, shop::order>()
      .transform<name, shop::order>({.name = "by_note"},
                                    [](const order_record& next, output<name, shop::order>& out) {
                                      out.emit(name{next.value->note}, next.value);
                                    })
      .per_key<std::int64_t>(
          {.name = "sum"},
          [](const record<name, shop::order>& next, std::int64_t& sum, output<name, shop::order>& out) {
            out.emit(next.key, shop::order{sum += next.value->id, "sum"});
          })
      .to_topic("sums");
  testing::rig<std::string, shop::order> rig{system, graph, {.consumer = {.logger = log.logger()}, .timeout = 60s}};
  rig.feed({{.value = shop::order{3, "a"}}, {.value = shop::order{4, "a"}}});
  rig.checkpoint();
  BOOST_TEST(rig.states<std::int64_t>("sum").at("\2a") == 7);
  const auto last = rig.written<name, shop::order>("sums").back();
  BOOST_CHECK(last.key == name{"a"} && last.value == (shop::order{7, "sum"}));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace
} // namespace weir::test
