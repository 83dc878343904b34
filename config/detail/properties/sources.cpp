// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/sources.hpp>

#include <weir/config/detail/properties/files.hpp>
#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/strings.hpp>

#include <spdlog/fmt/fmt.h>

#include <filesystem>

namespace weir::detail::loading {

namespace {

namespace fs = std::filesystem;

/// Lists the files whose names start with no dot. Kubernetes keeps the real files under `..data`, and links to them.
expected<std::set<fs::path>> list_visible_files(const std::string& directory) {
  std::set<fs::path> files;
  std::error_code problem;
  std::size_t count = 0;
  for (fs::directory_iterator at{directory, problem}; !problem && at != fs::directory_iterator{};
       at.increment(problem)) {
    if (++count > max_entries)
      return fail_at(directory, fmt::format("the secrets directory has more than {} entries", max_entries));
    if (std::error_code ignored; !at->path().filename().string().starts_with('.') && !at->is_directory(ignored))
      files.insert(at->path());
  }
  if (problem)
    return fail_at(directory, "cannot read the secrets directory: " + problem.message());
  return files;
}

expected<entry> read_secret(const fs::path& file) {
  auto value = read_regular_file(file, max_text_size);
  if (!value)
    return fail_at(file.string(), "cannot read it: " + value.error().message);
  return entry{file.filename(), without_final_line_end(std::move(*value)), file};
}

/// Whether a value names `file`: at its end, in a reference, or in JAAS quotes.
bool points_to(const std::vector<entry>& entries, const std::string& file) {
  const auto tail = '/' + file;
  return std::ranges::any_of(entries, [&](const entry& written) {
    const auto value = trimmed(written.value);
    return value == file || value.ends_with(tail) || boost::contains(value, tail + ':') ||
           boost::contains(value, tail + '"') || boost::contains(value, tail + '\'');
  });
}

bool has_data_extension(const fs::path& file) {
  return is_among(lower_case(file.extension()),
                  {".cer", ".cert", ".conf", ".crl", ".crt", ".der", ".jks", ".json", ".jwt", ".key", ".keystore",
                   ".keytab", ".p12", ".password", ".pem", ".pfx", ".properties", ".truststore", ".txt"});
}

/// Reads a directory with one file for each property. Leaves out keys, certificates and whatever else a value there or
/// in `others` points to. A file that seems to be a mistyped property becomes an entry, for the check of names to find.
expected<std::vector<entry>> read_secrets_dir(const std::string& directory, const std::vector<source>& others,
                                              const vocabulary& names, std::vector<std::string>& warnings) {
  const auto files = list_visible_files(directory);
  if (!files)
    return fail(files.error());
  std::vector<entry> entries;
  std::vector<fs::path> unknown_files;
  for (const auto& file : *files) {
    if (names.look_up(file.filename().string()).kind == name_kind::unknown)
      unknown_files.push_back(file);
    else if (auto secret = read_secret(file))
      entries.push_back(std::move(*secret));
    else
      return fail(secret.error());
  }
  for (const auto& file : unknown_files) {
    const auto name = file.filename().string();
    if (points_to(entries, name) ||
        std::ranges::any_of(others, [&](const source& other) { return points_to(other.entries, name); }))
      continue;
    if (names.is_typo(names.look_up(name).name) || (file.has_extension() && !has_data_extension(file)))
      entries.push_back({name, "", file});
    else if (!file.has_extension())
      warnings.push_back(located(file.string(), "the file is ignored: it is no property, and none points to it"));
  }
  return entries;
}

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
