// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/registry/known_schema.hpp>

#include <spdlog/fmt/fmt.h>

#include <set>

namespace weir::detail::registry {

namespace {

// NOLINTNEXTLINE(misc-no-recursion): loading has limited the depth.
void add_references(const schema& from, std::set<const schema*>& seen, std::vector<reference>& all) {
  for (const auto& next : from.references) {
    if (!seen.insert(next.target.get()).second)
      continue;
    add_references(*next.target, seen, all);
    all.push_back(next);
  }
}

tl::unexpected<error> other_format(const schema& found, const record_type& type) {
  return fail(errc::schema_mismatch, fmt::format("it is in {}, but the codec is for {}", to_string(found.format),
                                                 to_string(type.own()->content().format)));
}

} // namespace

std::vector<reference> flatten_references(const schema& root) {
  std::set<const schema*> seen;
  std::vector<reference> all;
  add_references(root, seen, all);
  return all;
}

std::string_view to_string(schema_format format) {
  static constexpr std::array names{"Avro", "Protobuf", "JSON Schema"};
  return names.at(static_cast<std::size_t>(format));
}

expected<payload_reader> known_schema::reader_for(const record_type& type, const message_path& path) const {
  constexpr std::size_t max_readers = 1000; // Damaged records can have any path.
  const std::scoped_lock lock{mutex_};
  if (const auto found = readers_.find({&type, path}); found != readers_.end())
    return found->second;
  auto made = type.reads(content_.format) ? type.plan_reading(content_, path) : other_format(content_, type);
  if (!made && made.error().code != errc::malformed_record)
    made.error().code = errc::schema_mismatch;
  if (readers_.size() >= max_readers)
    readers_.clear();
  readers_.emplace(std::pair{&type, path}, made);
  return made;
}

expected<conversion> known_schema::conversion_for(const record_type& type) const {
  const std::scoped_lock lock{mutex_};
  if (const auto found = conversions_.find(&type); found != conversions_.end())
    return found->second;
  auto made =
      content_.format == type.own()->content().format ? type.plan_writing(content_) : other_format(content_, type);
  if (!made)
    made.error().code = errc::schema_mismatch;
  conversions_.emplace(&type, made);
  return made;
}

} // namespace weir::detail::registry
