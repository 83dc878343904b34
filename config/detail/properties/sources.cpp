// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/sources.hpp>

#include <weir/config/detail/properties/files.hpp>
#include <weir/config/detail/properties/limits.hpp>
#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/secrets_dir.hpp>

namespace weir::detail::loading {

namespace {

std::vector<entry> entries_of(const sourced_map& values) {
  std::vector<entry> entries;
  for (const auto& [name, given] : values)
    entries.push_back({name, given.value, given.origin});
  return entries;
}

std::vector<entry> entries_of(const property_map& values) {
  std::vector<entry> entries;
  for (const auto& [name, value] : values)
    entries.push_back({name, value, "properties"});
  return entries;
}

expected<std::vector<entry>> entries_of_file(const std::string& path) {
  if (path.empty())
    return std::vector<entry>{};
  const auto text = read_file(path, max_text_size);
  if (!text)
    return fail_at(path, "cannot read the properties file: " + text.error().message);
  return parse_properties(*text, path);
}

} // namespace

expected<std::vector<source>> read_sources(const property_sources& given, const vocabulary& names,
                                           std::vector<std::string>& warnings) {
  auto file = entries_of_file(given.file);
  if (!file)
    return fail(file.error());
  if (!given.file.empty() && file->empty())
    warnings.push_back(located(given.file, "the file holds no properties"));
  std::vector<source> sources{{source_kind::options, entries_of(given.options)},
                              {source_kind::properties, entries_of(given.properties)},
                              {source_kind::file, std::move(*file)},
                              {source_kind::section, entries_of(given.section)}};
  std::erase_if(sources.front().entries, [](const entry& option) { return option.value.empty(); });
  if (given.secrets_dir.empty())
    return sources;
  auto secrets = read_secrets_dir(given.secrets_dir, sources, names, warnings);
  if (!secrets)
    return fail(secrets.error());
  sources.push_back({source_kind::secrets, std::move(*secrets)});
  return sources;
}

} // namespace weir::detail::loading
