// SPDX-License-Identifier: Apache-2.0
#include "batch_reading.hpp"

#include <cstring>
#include <random>

BOOST_AUTO_TEST_SUITE(large_records)

using namespace weir;
using namespace weir::test;
using namespace weir::detail::direct;
using namespace std::string_literals;

namespace {

constexpr std::size_t step = page_releaser::step;

/// No codec can shrink these bytes.
std::string noise(std::size_t size) {
  std::mt19937_64 random{size};
  std::string bytes(size, '\0');
  for (std::size_t at = 0; at + sizeof(std::uint64_t) <= size; at += sizeof(std::uint64_t)) {
    const auto next = random();
    std::memcpy(&bytes[at], &next, sizeof next);
  }
  return bytes;
}

/// A page that was released reads as zeros.
bool is_released(std::string_view bytes) {
  return bytes == std::string(bytes.size(), '\0');
}

} // namespace

BOOST_AUTO_TEST_CASE(only_whole_runs_of_pages_inside_the_buffer_and_behind_the_reader_are_released) {
  const std::string memory(5 * step, 'a');
  const auto aligned = std::string_view{memory}.substr(step - std::bit_cast<std::uintptr_t>(memory.data()) % step);
  const auto buffer = aligned.substr(1);
  page_releaser pages{buffer};
  pages.release_before(aligned.substr(2 * step - 1));
  BOOST_TEST(!pages.has_released());
  std::string moved;
  pages.move_to(moved, buffer.substr(0, 3 * step + 100));
  BOOST_TEST(pages.has_released());
  BOOST_TEST((moved == std::string(3 * step + 100, 'a')));
  BOOST_TEST(is_released(aligned.substr(step, 2 * step)));
  const std::string kept(step, 'a');
  BOOST_TEST((aligned.substr(0, step) == kept && aligned.substr(3 * step, step) == kept));
}

BOOST_AUTO_TEST_CASE(a_large_record_becomes_a_block_of_its_own_and_leaves_the_response_with_each_codec) {
  constexpr std::size_t part = large_size / 3 + 1000;
  const auto key = noise(part);
  const auto value = noise(part + 1);
  const auto content = noise(part + 2);
  const batch_record large{key, value, {{"null", std::nullopt}, {"large", content}, {"", ""}}};
  const std::vector<header> headers{{"null", std::nullopt}, {"large", content}, {"", ""}};
  for (const auto form : all_packings) {
    BOOST_TEST_INFO_SCOPE(form);
    const auto bytes = record_batch{.records = {{.value = "before"}, large, {.value = "after"}}, .form = form}.bytes();
    fetched_batches batches{bytes};
    batch_reader reader{2 * large_size};
    block_builder builder{1000, 1U << 20U};
    offset position{0};
    const auto next_record = [&] {
      const bool is_done = must(reader.read(batches, position, builder));
      const auto block = builder.finish();
      BOOST_TEST_REQUIRE((block.size() == 1 && is_done == (position.value == 3)));
      BOOST_TEST(block.footprint() < block.bytes().size() + 1000);
      auto rest = block.bytes();
      return detail::to_message(detail::record_block::read(rest), "", 0);
    };
    BOOST_TEST((next_record().value == "before"));
    BOOST_TEST(reader.has_spent_batch() == (form != packing::none));
    const auto found = next_record();
    BOOST_TEST((found.offset.value == 1 && found.key == key && found.value == value && found.headers == headers));
    BOOST_TEST(reader.has_spent_batch());
    BOOST_TEST(is_released(std::string_view{bytes}.substr(step + 1000, 2 * step - 2000)));
    BOOST_TEST((next_record().value == "after"));
  }
}

BOOST_AUTO_TEST_CASE(a_small_batch_that_unpacks_to_a_large_record_can_be_read_again) {
  const std::string value(large_size + 1, 'a');
  const auto bytes = record_batch{.records = {{.value = value}, {}}, .form = packing::zstd}.bytes();
  batch_reader reader{2 * large_size};
  block_builder builder{1000, 1U << 20U};
  for (int round = 0; round < 2; ++round, reader.close()) {
    fetched_batches batches{bytes};
    offset position{0};
    BOOST_TEST(!must(reader.read(batches, position, builder)));
    BOOST_TEST(!reader.has_spent_batch());
    BOOST_TEST(builder.finish().bytes().ends_with(value));
  }
}

BOOST_AUTO_TEST_CASE(large_data_that_is_cut_or_past_the_limit_is_refused_by_each_codec) {
  const auto plain = noise(large_size + step);
  for (const auto form : {packing::gzip, packing::snappy, packing::lz4_checked, packing::zstd}) {
    BOOST_TEST_INFO_SCOPE(form);
    const auto packed = compress(form, plain);
    const auto unpack = [&](std::size_t limit, std::size_t size) {
      return decompressor{limit}.unpack(codec_of(form), packed.substr(0, size)).map([&](std::string_view found) {
        BOOST_TEST((found == plain));
      });
    };
    BOOST_TEST(unpack(plain.size(), packed.size()).has_value());
    BOOST_TEST(fails_with(unpack(plain.size(), packed.size() - 1), errc::unreadable_data, "cannot be unpacked"));
    for (const auto limit : {plain.size() - 1, step})
      BOOST_TEST(fails_with(unpack(limit, packed.size()), errc::unreadable_data, "receive.message.max.bytes"));
  }
}

BOOST_AUTO_TEST_CASE(a_large_zstd_frame_may_ask_for_a_window_of_2_gib) {
  constexpr std::size_t block_size = 128U << 10U;
  const auto plain = noise(large_size + step);
  auto frame = "\x28\xb5\x2f\xfd\0\xa8"s;
  for (std::size_t at = 0; at < plain.size(); at += block_size) // The blocks are stored as they are.
    frame.append(at + block_size == plain.size() ? "\1\0\x10"s : "\0\0\x10"s).append(plain, at, block_size);
  decompressor codecs{plain.size()};
  BOOST_TEST((must(codecs.unpack(4, frame)) == plain));
}

BOOST_AUTO_TEST_SUITE_END()
