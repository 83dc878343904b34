// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/secrets_dir.hpp>

#include <weir/config/detail/properties/files.hpp>
#include <weir/config/detail/properties/limits.hpp>
#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/strings.hpp>

#include <spdlog/fmt/fmt.h>

#include <filesystem>

namespace weir::detail::loading {

namespace {

namespace fs = std::filesystem;

/// Kubernetes keeps the real files under `..data`, and links to them.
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

/// A path ends a value, or stands in a reference or in JAAS quotes.
bool points_to(const std::vector<entry>& entries, const std::string& file) {
  const auto tail = '/' + file;
  return std::ranges::any_of(entries, [&](const entry& written) {
    const auto value = trimmed(written.value);
    return value == file || value.ends_with(tail) || holds(value, tail + ':') || holds(value, tail + '"') ||
           holds(value, tail + '\'');
  });
}

bool has_data_extension(const fs::path& file) {
  return is_among(lower_case(file.extension()),
                  ".cer .cert .conf .crl .crt .der .jks .json .jwt .key .keystore .keytab "
                  ".p12 .password .pem .pfx .properties .truststore .txt");
}

} // namespace

expected<std::vector<entry>> read_secrets_dir(const std::string& directory, const std::vector<source>& others,
                                              const vocabulary& names, std::vector<std::string>& warnings) {
  const auto files = list_visible_files(directory);
  if (!files)
    return fail(files.error());
  std::vector<entry> entries;
  std::vector<fs::path> strangers;
  for (const auto& file : *files) {
    if (names.look_up(file.filename().string()).kind == name_kind::unknown)
      strangers.push_back(file);
    else if (auto secret = read_secret(file))
      entries.push_back(std::move(*secret));
    else
      return fail(secret.error());
  }
  for (const auto& file : strangers) {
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

} // namespace weir::detail::loading
