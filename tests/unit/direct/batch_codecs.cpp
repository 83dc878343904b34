// SPDX-License-Identifier: Apache-2.0
#include "batch_reading.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <random>

BOOST_AUTO_TEST_SUITE(batch_codecs)

using namespace weir;
using namespace weir::test;
using namespace std::string_literals;
using detail::direct::decompressor;

namespace {

constexpr auto compressing = std::span{all_packings}.subspan<1>();

/// Runs of one letter between random bytes, so that codecs write both compressed and stored blocks.
std::string mixed_bytes(std::size_t size) {
  std::mt19937 random{static_cast<unsigned>(size)};
  std::string bytes(size, 'a');
  for (std::size_t at = 0; at < size; ++at)
    if (at / 140'000 % 2 == 1 || at % 16 == 0)
      bytes[at] = static_cast<char>(random());
  return bytes;
}

judgement unpacks_to(const expected<std::string_view>& result, std::string_view wanted) {
  return judge(result && *result == wanted, result ? "other bytes" : result.error().message);
}

/// A zstd frame without a content size, whose blocks each repeat a letter 128 Ki times.
std::string zstd_run(std::size_t blocks, char window_descriptor = '\x58') {
  auto frame = "\x28\xb5\x2f\xfd\0"s + window_descriptor;
  while (blocks-- > 0)
    frame += (blocks == 0 ? "\3\0\x10"s : "\2\0\x10"s) + 'a';
  return frame;
}

/// How many bytes of a result's pages are in memory.
std::size_t resident_size(const char* start, std::size_t size) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  std::vector<unsigned char> pages(size / page + 1);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): It does not touch the pages.
  BOOST_TEST_REQUIRE(::mincore(const_cast<char*>(start), size, pages.data()) == 0);
  return page * static_cast<std::size_t>(std::ranges::count(pages, 1));
}

} // namespace

BOOST_AUTO_TEST_CASE(one_decompressor_unpacks_each_form_at_sizes_around_the_codecs_blocks) {
  decompressor reused{1'000'000};
  for (const auto size : {300'000U, 0U, 1U, 32'768U, 65'537U, 131'072U, 100U}) {
    const auto plain = mixed_bytes(size);
    for (const auto form : all_packings) {
      BOOST_TEST_INFO(form << " of " << size);
      BOOST_TEST(unpacks_to(reused.unpack(codec_of(form), compress(form, plain)), plain));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_batch_of_just_the_limit_is_unpacked_and_past_it_the_error_names_the_setting) {
  for (const auto size : {1000U, 200'000U}) {
    const auto plain = mixed_bytes(size);
    for (const auto form : compressing) {
      BOOST_TEST_INFO_SCOPE(form << " of " << size);
      const auto packed = compress(form, plain);
      for (const auto limit : {size, size + 1})
        BOOST_TEST(unpacks_to(decompressor{limit}.unpack(codec_of(form), packed), plain));
      for (const auto limit : {size - 1, size - 2, size / 2 + 1, size / 10})
        BOOST_TEST(fails_with(decompressor{limit}.unpack(codec_of(form), packed), errc::unreadable_data,
                              "more than receive.message.max.bytes, which is " + std::to_string(limit)));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_fault_leaves_nothing_behind_for_the_next_batch) {
  decompressor reused{10'000};
  const auto plain = mixed_bytes(5000);
  for (const auto bad : compressing) {
    const auto packed = compress(bad, plain);
    for (const auto& input : {packed.substr(0, packed.size() / 3), packed + "junk", compress(bad, plain + plain + '.')})
      for (const auto good : compressing) {
        BOOST_TEST_INFO_SCOPE(good << " after " << bad);
        BOOST_TEST(fails_with(reused.unpack(codec_of(bad), input), errc::unreadable_data, "record batch"));
        BOOST_TEST(unpacks_to(reused.unpack(codec_of(good), compress(good, "sound")), "sound"));
      }
  }
}

BOOST_AUTO_TEST_CASE(the_codecs_own_checksums_are_checked) {
  for (const auto form : {packing::gzip, packing::lz4_checked, packing::zstd_sized}) {
    auto packed = compress(form, "some bytes");
    packed.back() ^= 1;
    BOOST_TEST(fails_with(decompressor{1000}.unpack(codec_of(form), packed), errc::unreadable_data, "hecksum"));
  }
}

BOOST_AUTO_TEST_CASE(a_gzip_header_may_have_an_extra_field_a_name_and_a_comment) {
  auto packed = compress(packing::gzip, "some bytes").insert(10, "\2\0xyname\0comment\0"s);
  packed[3] = 4 + 8 + 16;
  BOOST_TEST(unpacks_to(decompressor{1000}.unpack(1, packed), "some bytes"));
}

BOOST_AUTO_TEST_CASE(a_claimed_size_that_the_data_does_not_have_is_damage) {
  decompressor reused{100'000'000};
  const auto is_damage = [&](unsigned codec, const std::string& packed) {
    return fails_with(reused.unpack(codec, packed), errc::unreadable_data, "cannot be unpacked");
  };
  auto gzip = compress(packing::gzip, "a");
  gzip.back() = '\x7f';
  BOOST_TEST(is_damage(1, gzip));
  BOOST_TEST(is_damage(2, "\xff\xff\xff\xff\7\0a"s));
  BOOST_TEST(is_damage(2, compress(packing::snappy_xerial, "") + "\x7f\xff\xff\xff\1\0a"s));
  BOOST_TEST(is_damage(4, "\x28\xb5\x2f\xfd\x80\x58\0\0\0\5\x09\0\0a"s));
}

BOOST_AUTO_TEST_CASE(a_zstd_frame_may_ask_for_a_window_of_2_gib_since_none_is_allocated) {
  BOOST_TEST(unpacks_to(decompressor{200'000}.unpack(4, zstd_run(1, '\xa8')), std::string(131'072, 'a')));
}

BOOST_AUTO_TEST_CASE(release_gives_back_the_pages_of_a_large_batch_also_after_a_failure) {
  constexpr std::size_t limit = 20U << 20U;
  decompressor reused{limit};
  const auto* const start = &must(reused.unpack(4, zstd_run(160))).front();
  BOOST_TEST(resident_size(start, limit) > limit / 2);
  reused.release();
  BOOST_TEST(resident_size(start, limit) <= 8U << 20U);
  BOOST_TEST(fails_with(reused.unpack(4, zstd_run(16'000)), errc::unreadable_data, "receive.message.max.bytes"));
  reused.release();
  BOOST_TEST(resident_size(start, limit) <= 8U << 20U);
}

BOOST_AUTO_TEST_CASE(a_zstd_batch_that_unpacks_to_90_mb_is_read_block_by_block) {
  using namespace detail::direct;
  const std::string value(1'000'000, 'a');
  record_batch batch{.form = packing::zstd, .last_offset_delta = 89, .count = 90};
  std::string plain;
  plain.reserve(91 * value.size());
  for (std::int32_t delta = 0; delta < 90; ++delta)
    plain += encode_records({{.value = value, .offset_delta = delta}});
  batch.payload = compress(packing::zstd, std::exchange(plain, {}));
  const auto bytes = batch.bytes();

  batch_reader reader{100'000'000};
  block_builder builder{1000, 1U << 20U};
  fetched_batches batches{bytes};
  offset position{0};
  for (std::int64_t at = 0; at < 90; ++at) {
    BOOST_TEST_REQUIRE(must(reader.read(batches, position, builder)) == (at == 89));
    const auto block = builder.finish();
    auto rest = block.bytes();
    BOOST_TEST_REQUIRE((block.size() == 1 && block.first().value == at));
    BOOST_TEST((detail::record_block::read(rest).value == value));
  }
  BOOST_TEST(position.value == 90);
  BOOST_TEST(batch_reading(bytes, {.max_unpacked = 90'000'000})
                 .stops_after({}, 0, detail::kafka::fetch_outcome::unreadable, "bytes, which is 90000000"));
}

BOOST_AUTO_TEST_SUITE_END()
