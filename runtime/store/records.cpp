// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/records.hpp>

#include <weir/protocol/detail/wire.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/store/advice.hpp>
#include <weir/runtime/store/database.hpp>

#include <lz4.h>
#include <zlib.h>

namespace weir::detail::sql {

namespace {

std::uint32_t checksum(std::string_view place, std::string_view bytes) {
  uLong sum = 0;
  for (const auto part : {place, bytes})
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(part.data()), part.size());
  return static_cast<std::uint32_t>(sum);
}

/// Builds a record: the format version, the fields, and a checksum.
class record_writer {
public:
  record_writer() { put(format_version); }

  void put(const auto&... fields) { (put_one(fields), ...); }

  std::string finish(const std::string& place) {
    put(checksum(place, bytes_));
    return std::move(bytes_);
  }

private:
  void put_one(const std::string& text) { wire::put_sized(bytes_, text); }
  void put_one(const auto& number) { wire::put(bytes_, number); }

  std::string bytes_;
};

/// Checks a record's checksum and version, and then reads its fields in order.
class record_reader {
public:
  record_reader(std::string_view bytes, const std::string& place) : rest_{bytes}, place_{&place} {
    std::uint32_t stored = 0;
    auto tail = bytes.substr(bytes.size() - std::min(bytes.size(), sizeof stored));
    rest_.remove_suffix(tail.size());
    if (!wire::get(tail, stored) || stored != checksum(place, rest_))
      report_damage("the checksum of " + place + " is wrong");
    check_version(version_ = get<std::uint8_t>());
  }

  [[nodiscard]] std::uint8_t version() const { return version_; }

  template <class Number>
  Number get() {
    Number number{};
    require(wire::get(rest_, number));
    return number;
  }

  std::string text() {
    std::optional<std::string_view> bytes;
    require(wire::get_sized(rest_, bytes) && bytes);
    return std::string{bytes.value_or("")};
  }

  [[nodiscard]] bool has_more() const { return !rest_.empty(); }

private:
  void require(bool is_there) const {
    if (!is_there)
      report_damage(*place_ + " ends too early");
  }

  std::string_view rest_;
  const std::string* place_;
  std::uint8_t version_ = 0;
};

} // namespace

std::string encode(const region_layout& layout, const std::string& place) {
  record_writer out;
  out.put(layout.name);
  for (const auto& [name, id] : layout.stages)
    out.put(name, id);
  for (const auto id : layout.removed)
    out.put(std::string{}, id);
  return out.finish(place);
}

region_layout decode_layout(std::string_view bytes, const std::string& place) {
  record_reader in{bytes, place};
  region_layout layout{in.text()};
  if (in.version() == 1) // It has the number of key groups, and its stages have no ids.
    in.get<std::uint32_t>();
  while (in.has_more()) {
    auto name = in.text();
    const auto id = in.version() == 1 ? static_cast<stage_id>(layout.stages.size() + 1) : in.get<stage_id>();
    if (name.empty())
      layout.removed.insert(id);
    else
      layout.stages[std::move(name)] = id;
  }
  return layout;
}

std::string encode(const partition_record& record, const std::string& place) {
  record_writer out;
  out.put(record.owner, record.initial.value, record.complete, record.prepared, record.last);
  const auto refusal = record.refusal.value_or(log_change{});
  out.put(record.topic.id, record.topic.partition_count, record.output_from.value, refusal.reason,
          refusal.intact_to.value_or(no_offset).value, record.log_mark, record.prepared_log_mark);
  return out.finish(place);
}

partition_record decode_partition(std::string_view bytes, const std::string& place) {
  record_reader in{bytes, place};
  partition_record record{in.get<owner_number>(),
                          {in.get<std::int64_t>()},
                          in.get<checkpoint_number>(),
                          in.get<checkpoint_number>(),
                          in.get<checkpoint_number>()};
  if (!in.has_more()) // The other fields are optional.
    return record;
  record.topic = {in.text(), in.get<std::int32_t>()};
  record.output_from = {in.get<std::int64_t>()};
  auto reason = in.text();
  const offset intact_to{in.get<std::int64_t>()};
  record.log_mark = in.text();
  record.prepared_log_mark = in.text();
  if (!reason.empty())
    record.refusal = {std::move(reason), intact_to == no_offset ? std::nullopt : std::optional{intact_to}};
  return record;
}

std::string encode(const checkpoint_mark& mark, const std::string& place) {
  record_writer out;
  out.put(mark.owner, mark.number, mark.next.value, std::int64_t{mark.time.time_since_epoch().count()}, mark.state);
  return out.finish(place);
}

checkpoint_record decode_checkpoint(std::string_view bytes, const std::string& place) {
  record_reader in{bytes, place};
  checkpoint_record record{{in.get<owner_number>(),
                            in.get<checkpoint_number>(),
                            {in.get<std::int64_t>()},
                            timestamp{std::chrono::milliseconds{in.get<std::int64_t>()}}}};
  if (in.version() > 1) {
    record.mark.state = in.get<state_id>();
    return record;
  }
  for (auto& groups = record.key_groups.emplace(); in.has_more();) {
    const key_group_name name{in.text(), in.get<std::uint32_t>()};
    groups[name] = in.get<checkpoint_number>();
  }
  return record;
}

std::string encode(const run_info& run, const std::string& place) {
  record_writer out;
  out.put(run.id, run.parent, run.first_depth, run.chunks, run.bytes, run.growth, run.removals);
  for (const auto line : run.lines)
    out.put(line);
  return out.finish(place);
}

run_info decode_run(std::string_view bytes, const std::string& place) {
  record_reader in{bytes, place};
  run_info run{in.get<run_id>(),        in.get<state_id>(),      {},
               in.get<std::uint64_t>(), in.get<std::uint32_t>(), in.get<std::uint64_t>(),
               in.get<std::int64_t>(),  in.get<std::uint32_t>()};
  while (run.lines.empty() || in.has_more())
    run.lines.push_back(in.get<state_id>());
  return run;
}

std::string encode_chunk(std::string_view entries, const std::string& place) {
  const auto size = static_cast<int>(entries.size());
  std::string packed(static_cast<std::size_t>(LZ4_compressBound(size)), '\0');
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed too.
  const auto packed_size = LZ4_compress_default(entries.data(), packed.data(), size, static_cast<int>(packed.size()));
  packed.resize(static_cast<std::size_t>(packed_size));
  record_writer out;
  out.put(static_cast<std::uint32_t>(size), packed);
  return out.finish(place);
}

entry_list decode_chunk(std::string_view bytes, const std::string& place) {
  record_reader in{bytes, place};
  const auto size = static_cast<int>(std::min<std::size_t>(in.get<std::uint32_t>(), 2 * max_state_bytes));
  const auto packed = in.text();
  std::string entries(static_cast<std::size_t>(size), '\0');
  const bool is_whole =
      LZ4_decompress_safe(packed.data(), entries.data(), static_cast<int>(packed.size()), size) == size;
  auto parsed = is_whole ? entry_list::parse(std::move(entries)) : std::nullopt;
  if (!parsed || parsed->empty())
    report_damage(place + " cannot be unpacked");
  return std::move(*parsed);
}

std::pair<std::uint32_t, std::string> decode_key_group(std::string_view bytes, const std::string& place) {
  record_reader in{bytes, place};
  return {in.get<std::uint32_t>(), in.text()};
}

void report_damage(const std::string& what) {
  throw failure{
      errc::unreadable_data,
      printable("the checkpoint store is damaged: " + what +
                "; restore it from a backup, which loses and repeats nothing, or give the region an empty store and " +
                std::string{rebuild_advice} +
                "; a region with a rekey needs another name and a start position instead")};
}

void check_version(std::uint8_t version) {
  if (version > format_version)
    throw failure{errc::unsupported, "the checkpoint store has format version " + std::to_string(version) +
                                         ", which a later release of Weir wrote; run that release"};
  if (version == 0)
    report_damage("its format version is 0");
}

} // namespace weir::detail::sql
