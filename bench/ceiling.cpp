// SPDX-License-Identifier: Apache-2.0
#include "ceiling.hpp"

#include "measure.hpp"

#include <weir/runtime/direct/messages/fetch.hpp>
#include <weir/runtime/direct/messages/message_writer.hpp>
#include <weir/runtime/direct/records/batch_header.hpp>
#include <weir/runtime/direct/records/batch_scan.hpp>
#include <weir/runtime/direct/records/decompressor.hpp>

#include <arpa/inet.h>
#include <boost/interprocess/sync/interprocess_semaphore.hpp>
#include <isa-l/crc.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace weir::bench {

namespace {

namespace direct = detail::direct;

constexpr std::int16_t fetch_version = 11;
constexpr direct::fetch_parameters fetch_sizes{
    .max_wait_ms = 500, .max_bytes = 4 << 20, .partition_max_bytes = 1 << 20};

/// A blocking connection, with one request at a time.
class broker_socket {
public:
  /// `broker` is an IPv4 address and a port.
  explicit broker_socket(const std::string& broker) {
    const auto colon = broker.rfind(':');
    sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(std::stoi(broker.substr(colon + 1)))), {}, {}};
    const int on = 1;
    if (socket_ < 0 || inet_pton(AF_INET, broker.substr(0, colon).c_str(), &address.sin_addr) != 1 ||
        setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      throw std::runtime_error{"the ceiling cannot connect to " + broker};
  }
  broker_socket(const broker_socket&) = delete;
  broker_socket& operator=(const broker_socket&) = delete;
  ~broker_socket() { close(socket_); }

  void ask(const direct::request& fetch) const {
    direct::message_writer header{fetch.api, fetch.version};
    header.int16(static_cast<std::int16_t>(fetch.api));
    header.int16(fetch.version);
    header.int32(0); // The correlation id.
    header.string("ceiling");
    direct::message_writer frame{fetch.api, fetch.version};
    frame.bytes(header.finish().body + fetch.body);
    if (const auto bytes = frame.finish().body;
        send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes))
      throw std::runtime_error{"the ceiling cannot send"};
  }

  /// Gives the body of the response, which lies in `buffer`.
  std::string_view receive(std::string& buffer) const {
    const auto size = direct::load_big_endian<std::uint32_t>(&take(buffer, 4).front());
    return take(buffer, size).substr(4);
  }

private:
  std::string_view take(std::string& buffer, std::size_t size) const {
    buffer.resize(std::max(buffer.size(), size));
    for (std::size_t have = 0; have < size;) {
      const auto more = recv(socket_, buffer.data() + have, size - have, MSG_WAITALL);
      if (more <= 0)
        throw std::runtime_error{"the ceiling has lost its connection"};
      have += static_cast<std::size_t>(more);
    }
    return {buffer.data(), size};
  }

  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

/// Passes responses from the thread that fetches to the one that decodes, in buffers that are reused.
struct response_ring {
  static constexpr unsigned size = 3;

  struct slot {
    std::string bytes;
    std::vector<std::pair<std::int32_t, std::string_view>> batches; ///< By partition.
    bool is_last = false;
  };

  std::array<slot, size> slots;
  // GCC 12's own semaphore spins before it sleeps, which would count as work.
  boost::interprocess::interprocess_semaphore vacant{size};
  boost::interprocess::interprocess_semaphore filled{0};
};

void fetch_all(const broker_socket& broker, const std::string& topic, std::int32_t partitions, offset end,
               response_ring& ring) {
  std::vector<direct::partition_query> queries;
  queries.reserve(static_cast<std::size_t>(partitions));
  for (std::int32_t partition = 0; partition < partitions; ++partition)
    queries.push_back({.topic = topic, .partition = partition, .position = offset{0}});
  for (std::size_t turn = 0; !queries.empty(); ++turn) {
    broker.ask(direct::fetch_request(fetch_version, fetch_sizes, queries));
    ring.vacant.wait();
    auto& slot = ring.slots.at(turn % ring.slots.size());
    const auto response = or_throw(direct::parse_fetch(fetch_version, broker.receive(slot.bytes), queries.size()));
    slot.batches.clear();
    for (std::size_t i = 0; i < queries.size(); ++i) {
      const auto& part = response.partitions.at(i);
      const auto scan = direct::scan_batches(part.batches, queries[i].position);
      if (part.index != queries[i].partition || part.code != direct::kafka_error::none || scan.stop)
        throw std::runtime_error{"the ceiling cannot read partition " + std::to_string(part.index)};
      queries[i].position = scan.next;
      if (!scan.batches.empty())
        slot.batches.emplace_back(part.index, scan.batches);
    }
    // The broker fills a response in the order of the request, so the partitions take turns at the front.
    std::ranges::rotate(queries, queries.begin() + std::ssize(slot.batches));
    std::erase_if(queries, [end](const direct::partition_query& query) { return query.position >= end; });
    slot.is_last = queries.empty();
    ring.filled.post();
  }
}

inline std::int64_t next_varint(const char*& at, const char* end) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; at < end && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(*at++);
    value |= std::uint64_t{byte & 127U} << shift;
    if (byte < 128)
      return static_cast<std::int64_t>(value >> 1U) ^ -static_cast<std::int64_t>(value & 1U);
  }
  throw std::runtime_error{"the ceiling has met a damaged number"};
}

inline std::string_view next_field(const char*& at, const char* end) {
  const auto size = std::max<std::int64_t>(0, next_varint(at, end));
  if (size > end - at)
    throw std::runtime_error{"the ceiling has met a damaged record"};
  return {std::exchange(at, at + size), static_cast<std::size_t>(size)};
}

struct string_decoder {
  void decode(std::int32_t partition, const direct::batch_header& batch, tally& seen) {
    const auto checked = batch.checked_bytes();
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): ISA-L only reads.
    auto* const bytes = reinterpret_cast<unsigned char*>(const_cast<char*>(checked.data()));
    if (~crc32_iscsi(bytes, static_cast<int>(checked.size()), UINT32_MAX) != batch.checksum())
      throw std::runtime_error{"the ceiling has met a wrong CRC"};
    const auto plain = or_throw(codecs.unpack(batch.codec(), batch.records()));
    largest = std::max(largest, plain.size());
    const auto base = batch.base().value;
    const char* const end = plain.data() + plain.size();
    for (const char* next = plain.data(); next < end;) {
      const char* at = next_field(next, end).data() + 1; // Past the attributes.
      next_varint(at, next);                             // The timestamp.
      const auto place = base + next_varint(at, next);
      key.assign(next_field(at, next));
      value.assign(next_field(at, next));
      seen.add(partition, place, key, value);
    }
  }

  direct::decompressor codecs{100'000'000};
  std::string key;
  std::string value;
  std::size_t largest = 0;
};

/// A fault ends the process, as one in the fetching thread does, because that thread could not be joined.
// NOLINTNEXTLINE(bugprone-exception-escape)
std::size_t decode_all(response_ring& ring, tally& seen) noexcept {
  string_decoder decoder;
  for (std::size_t turn = 0;; ++turn) {
    ring.filled.wait();
    const auto& slot = ring.slots.at(turn % ring.slots.size());
    for (auto [partition, rest] : slot.batches) {
      while (!rest.empty()) {
        const direct::batch_header batch{&rest.front()};
        decoder.decode(partition, batch, seen);
        rest.remove_prefix(batch.whole().size());
      }
    }
    if (slot.is_last)
      return decoder.largest;
    ring.vacant.post();
  }
}

} // namespace

std::size_t run_ceiling(const std::string& broker, const std::string& topic, tally& seen) {
  const broker_socket connection{broker};
  response_ring ring;
  const std::jthread fetching{
      [&] { fetch_all(connection, topic, seen.partitions(), offset{seen.records_in_each()}, ring); }};
  return decode_all(ring, seen);
}

} // namespace weir::bench
