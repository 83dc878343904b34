// SPDX-License-Identifier: Apache-2.0
// All that the direct fetcher parses of a broker's responses, short of the record batches. The first byte chooses the
// parser, and the second the version.
#include "invariant.hpp"

#include <weir/runtime/direct/connection/sasl_mechanism.hpp>
#include <weir/runtime/direct/messages/epoch_end.hpp>
#include <weir/runtime/direct/messages/fetch.hpp>
#include <weir/runtime/direct/messages/framing.hpp>
#include <weir/runtime/direct/messages/group_describe.hpp>
#include <weir/runtime/direct/messages/metadata.hpp>
#include <weir/runtime/direct/messages/sasl.hpp>
#include <weir/runtime/direct/messages/versions.hpp>

#include <openssl/evp.h>

#include <algorithm>

using namespace weir;
using namespace weir::detail::direct;
using weir::fuzz::require;

namespace {

constexpr std::size_t max_asked_for = 5;

void require_inside(std::string_view whole, std::string_view part) {
  require(part.empty() || (part.begin() >= whole.begin() && part.end() <= whole.end()), "a view lies in the response");
}

void require_named(const error& fault, errc code) {
  const auto is_control = [](char c) { return c >= 0 && c < ' '; };
  require(fault.code == code && !fault.message.empty() && std::ranges::none_of(fault.message, is_control),
          "a failure has its code, and a printable message", fault.message);
}

/// Whether the parser has taken its input.
template <class T>
bool is_taken(const expected<T>& parsed) {
  if (!parsed)
    require_named(parsed.error(), errc::unreadable_data);
  return parsed.has_value();
}

void check_fetch(std::int16_t version, std::string_view body) {
  const auto parsed = parse_fetch(version, body, max_asked_for);
  if (!is_taken(parsed))
    return;
  require(parsed->partitions.size() <= max_asked_for, "no more partitions are taken than were asked for");
  for (const auto& partition : parsed->partitions) {
    require_inside(body, partition.topic);
    require_inside(body, partition.batches);
  }
  // Zeros may follow a response, so only a cut before those is sure to reach it.
  const auto cut = std::min(body.find_last_not_of('\0'), std::size_t{body.size()});
  require(cut == body.size() || !parse_fetch(version, body.substr(0, cut), max_asked_for), "a cut response is refused");
}

void check_metadata(std::int16_t version, std::string_view body) {
  const auto parsed = parse_metadata(version, body, max_asked_for);
  if (!is_taken(parsed))
    return;
  require(parsed->topics.size() <= max_asked_for, "no more topics are taken than were asked for");
  for (const auto& [id, address] : parsed->brokers)
    require(id >= 0 && !address.host.empty() && address.port != 0, "a broker has an id and an address");
  for (const auto& topic : parsed->topics)
    for (const auto& partition : topic.partitions)
      require(partition.leader_epoch == no_epoch || (version >= 9 && partition.leader_epoch >= 0),
              "an epoch is reliable or unknown");
}

void check_epoch_ends(std::int16_t version, std::string_view body) {
  const auto parsed = parse_epoch_ends(version, body, max_asked_for);
  if (!is_taken(parsed))
    return;
  require(parsed->size() <= max_asked_for, "no more partitions are taken than were asked for");
  for (const auto& end : *parsed)
    require_inside(body, end.topic);
}

void check_versions(std::int16_t version, std::string_view body) {
  if (const auto parsed = parse_versions(version, body); is_taken(parsed)) {
    const auto chosen = parsed->offered.choose(api_key::fetch).value_or(10);
    require(chosen >= 10 && chosen <= 16, "only a version that Weir knows is chosen");
  }
}

void check_groups(std::int16_t /*version*/, std::string_view body) {
  if (const auto parsed = parse_group_describe(body); is_taken(parsed))
    require(parsed->size() * 20 <= body.size(), "each group takes up some of the response");
}

void check_handshake(std::int16_t version, std::string_view body) {
  if (const auto parsed = parse_sasl_handshake(version, body); is_taken(parsed))
    for (const auto mechanism : parsed->mechanisms)
      require_inside(body, mechanism);
}

void check_authenticate(std::int16_t version, std::string_view body) {
  if (const auto parsed = parse_sasl_authenticate(version, body); is_taken(parsed)) {
    require_inside(body, parsed->problem);
    require_inside(body, parsed->challenge);
  }
}

void check_header(std::int16_t version, std::string_view bytes) {
  constexpr response_limit limit{1000, "the limit"};
  const auto size = check_response_start(bytes.substr(0, response_start_size), 1, limit);
  if (!is_taken(size) || !*size)
    return;
  require(**size <= limit.bytes && bytes.size() >= response_start_size, "a response keeps to the limit");
  const auto rest = bytes.substr(response_start_size, **size);
  if (const auto body = response_body(api_key::fetch, version, rest); is_taken(body))
    require(rest.ends_with(*body), "the body follows the header");
}

/// A line break separates the broker's two messages.
void check_scram(std::int16_t bits, std::string_view messages) {
  const auto scram = make_scram(bits == 0 ? scram_hash::sha_256 : scram_hash::sha_512, "user", "password", "nonce");
  const auto challenge = messages.substr(0, messages.find('\n'));
  auto reply = scram->answer(challenge);
  if (reply) {
    require(reply->value_or("").starts_with("c=biws,r=nonce"), "the proof has the client's nonce");
    reply = scram->answer(messages.substr(std::min(challenge.size() + 1, messages.size())));
  }
  if (reply)
    require(!*reply && messages.find("\nv=") == challenge.size(), "only a signature completes the login");
  else
    require_named(reply.error(), errc::login_failed);
}

struct parser {
  void (*check)(std::int16_t, std::string_view);
  int min_version;
  int versions;
};

} // namespace

/// Stands in for OpenSSL's, whose million iterations would take all of the fuzzer's time.
extern "C" int PKCS5_PBKDF2_HMAC(const char* /*pass*/, int /*passlen*/, const unsigned char* /*salt*/, int saltlen,
                                 int iter, const EVP_MD* /*digest*/, int keylen, unsigned char* out) {
  require(saltlen > 0 && iter >= 4096 && iter <= 1'000'000, "SCRAM has a salt, and bounded iterations");
  std::fill_n(out, keylen, 1);
  return 1;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static constexpr std::array parsers{
      parser{check_fetch, 10, 7},   parser{check_metadata, 7, 7},  parser{check_epoch_ends, 3, 2},
      parser{check_versions, 0, 4}, parser{check_handshake, 1, 1}, parser{check_authenticate, 0, 3},
      parser{check_header, 11, 2},  parser{check_scram, 0, 2},     parser{check_groups, 0, 1}};
  if (size < 2)
    return 0;
  const auto& chosen = parsers.at(data[0] % parsers.size());
  chosen.check(static_cast<std::int16_t>(chosen.min_version + data[1] % chosen.versions),
               fuzz::text_of(data, size).substr(2));
  return 0;
}
