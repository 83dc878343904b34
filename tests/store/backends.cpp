// SPDX-License-Identifier: Apache-2.0
// What is particular to one store, and the bytes of the format.
#include "stores.hpp"
#include "support/sockets.hpp"

#include <weir/runtime/store/records.hpp>

#include <filesystem>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;
using namespace std::string_literals;

BOOST_AUTO_TEST_SUITE(backends)

BOOST_AUTO_TEST_CASE(a_record_has_fixed_bytes_and_belongs_to_its_place) {
  const auto bytes = sql::encode_chunk("\1k\2v", "here");
  BOOST_TEST(bytes.substr(0, bytes.size() - 4) == "\2\4\0\0\0\5\0\0\0\x40\1k\2v"s);
  BOOST_CHECK(sql::decode_chunk(bytes, "here")[0].value == "v");
  BOOST_CHECK_THROW(sql::decode_chunk(bytes, "there"), sql::failure);
  BOOST_TEST(sql::decode_key_group("\1\7\0\0\0\2\0\0\0ab\x30\x86\x83\x89"s, "here").second == "ab");
  BOOST_TEST(element_key(state_key(stage_id{258}, "a\0b"s), "e") == "\1\2\2a\0\377b\0\1\1e"s);
  BOOST_TEST(tagged_value({3, false, true}, "s") == "\15s");
}

BOOST_FIXTURE_TEST_CASE(a_truncated_or_foreign_sqlite_file_is_refused, store_in<in_sqlite>) {
  BOOST_TEST(succeeds(open()));
  for (const std::uintmax_t size : {8192U, 600U, 1U, 0U}) {
    std::filesystem::resize_file(path, size);
    BOOST_TEST(fails_with(open(), errc::unreadable_data, path));
  }
  files.write("store.db", std::string(4096, 'x'));
  BOOST_TEST(fails_with(open(), errc::unreadable_data, "not a database"));
  path = files.path() + "/missing/store.db";
  BOOST_TEST(fails_with(open(), errc::client_failed, path));
}

BOOST_FIXTURE_TEST_CASE(a_full_sqlite_store_fails_the_write_and_keeps_the_last_checkpoint, store_in<in_sqlite>) {
  auto db = must(connect());
  db->run("PRAGMA max_page_count = 30", {});
  const auto store = must(open_store(std::move(db), layout, 3));
  const topic_partition source{"t", 0};
  const auto owner = must(store->take({source})).at(source).owner;
  must(write_next(*store, {{source, {owner, {1}}}}, {}, checkpoint_status::complete));
  std::string noise(1'000'000, 'x'); // It must not compress.
  std::ranges::generate(noise, [random = std::mt19937{}]() mutable { return static_cast<char>(random()); });
  const partition_update large{owner, {2}, changes_of({{"key", noise}})};
  BOOST_TEST(
      fails_with(write_next(*store, {{source, large}}, {}, checkpoint_status::complete), errc::client_failed, "full"));
  BOOST_TEST(must(store->take({source})).at(source).complete->next.value == 1);
}

BOOST_FIXTURE_TEST_CASE(postgres_ends_the_transaction_of_a_frozen_member_so_that_its_successor_goes_on,
                        store_in<in_postgres>) {
  const topic_partition source{"t", 0};
  const auto successor = must(open());
  must(successor->take({source}));
  const auto frozen = must(connect(2s));
  frozen->begin(false);
  frozen->run("DELETE FROM weir_partitions", {});
  BOOST_CHECK(must(successor->take({source})).at(source).owner == owner_number{2});
  BOOST_CHECK_THROW(frozen->run("COMMIT", {}), sql::failure);
}

BOOST_AUTO_TEST_CASE(a_postgres_error_names_the_cause_and_never_the_password) {
  const closed_port nobody;
  const auto server = in_postgres{}.url;
  for (const auto& [address, code, cause] :
       {std::tuple{"postgresql://me:hunter2@" + nobody.address(), errc::unreachable, "refused"},
        {"postgresql://weir:hunter2" + server.substr(server.find('@')), errc::unreachable,
         "password authentication failed"},
        {"postgresql://me:hunter2%@" + nobody.address(), errc::invalid_option, "malformed"}}) {
    const auto result = sql::open_postgres(address, 60s);
    BOOST_REQUIRE(fails_with(result, code, cause));
    BOOST_TEST(!contains(result.error().message, "hunter2"));
  }
}

BOOST_AUTO_TEST_SUITE_END()
