// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/expansion.hpp>

#include <weir/config/detail/properties/files.hpp>
#include <weir/config/detail/properties/grammar.hpp>
#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/strings.hpp>

#include <spdlog/fmt/fmt.h>

#include <cstdlib>
#include <filesystem>

namespace weir::detail::loading {

namespace {

constexpr std::string_view directory_reference = "{applicationDir}";

tl::unexpected<error> bad_reference(std::string why) {
  return fail(errc::invalid_option, std::move(why));
}

expected<expander::replacement> from_environment(const std::string& name) {
  const char* value = std::getenv(name.c_str()); // NOLINT(concurrency-mt-unsafe): Weir never changes the environment.
  if (!value)
    return bad_reference(fmt::format("the environment variable {} is not set", shown_value(name)));
  return expander::replacement{value};
}

expected<expander::replacement> from_whole_file(const std::string& path) {
  auto text = read_regular_file(path, max_text_size);
  if (!text)
    return bad_reference(fmt::format("cannot read {}: {}", shown_value(path), text.error().message));
  return expander::replacement{without_final_line_end(std::move(*text))};
}

expected<expander::replacement> from_directory(const std::string& given) {
  std::error_code problem;
  auto path = given.empty() ? std::filesystem::current_path(problem).string() : given;
  if (problem)
    return bad_reference("there is no working directory; give application_dir");
  return expander::replacement{std::move(path)};
}

} // namespace

std::size_t reference_size(std::string_view text) {
  if (text.starts_with(directory_reference))
    return directory_reference.size();
  if (!text.starts_with("${env:") && !text.starts_with("${file:") && !text.starts_with("${directory:"))
    return 0;
  int open = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    open += static_cast<int>(text[at] == '{');
    if (text[at] == '}' && --open == 0)
      return at + 1;
  }
  return std::string_view::npos;
}

// NOLINTBEGIN(misc-no-recursion): max_nesting bounds it.
expected<std::string> expander::expand(std::string_view text, int depth) {
  std::string out;
  while (!text.empty()) {
    const auto size = reference_size(text);
    if (size == std::string_view::npos)
      return bad_reference("a reference lacks its closing brace");
    if (size == 0) {
      out += text.front();
      text.remove_prefix(1);
      continue;
    }
    const auto found = resolve(text.substr(0, size), depth);
    if (!found)
      return fail(found.error());
    const auto expanded = found->expands ? expand(found->text, depth + 1) : found->text;
    if (!expanded)
      return fail(expanded.error());
    out += *expanded;
    text.remove_prefix(size);
  }
  return out;
}

expected<expander::replacement> expander::resolve(std::string_view reference, int depth) {
  if (depth >= max_nesting)
    return bad_reference(fmt::format("references form a loop, or nest more than {} deep", max_nesting));
  if (++references_ > max_references)
    return bad_reference(fmt::format("there are more than {} references", max_references));
  if (reference == directory_reference)
    return from_directory(application_dir_);
  const auto start = reference.find(':') + 1;
  const auto inner = expand(reference.substr(start, reference.size() - start - 1), depth + 1);
  if (!inner)
    return fail(inner.error());
  auto found = provide(reference.substr(2, start - 3), *inner);
  bytes_ += found ? found->text.size() : 0;
  if (bytes_ > max_expanded_size)
    return bad_reference(fmt::format("references expand to more than {} MiB", max_expanded_size / mebibyte));
  return found;
}
// NOLINTEND(misc-no-recursion)

expected<expander::replacement> expander::provide(std::string_view provider, const std::string& argument) {
  if (provider == "env")
    return from_environment(argument);
  const auto colon = argument.rfind(':');
  if (colon == std::string::npos)
    return bad_reference(provider == "file" ? "a reference to a file has the form ${file:PATH:KEY}"
                                            : "a reference to a directory has the form ${directory:PATH:FILE}");
  const auto path = argument.substr(0, colon);
  const auto key = argument.substr(colon + 1);
  return provider == "file" ? look_up(path, key) : from_whole_file(path + '/' + key);
}

expected<expander::replacement> expander::follow(std::string text) {
  expected<replacement> current = replacement{std::move(text), true};
  const auto is_reference = [](std::string_view whole) {
    return !whole.empty() && reference_size(whole) == whole.size();
  };
  for (int depth = 0; current && current->expands && is_reference(current->text); ++depth)
    current = resolve(current->text, depth);
  return current;
}

expected<expander::replacement> expander::look_up(const std::string& path, const std::string& key) {
  const auto [file, is_new] = files_.try_emplace(path);
  if (is_new) {
    const auto text = read_file(path, max_text_size);
    if (!text)
      return bad_reference(fmt::format("cannot read {}: {}", shown_value(path), text.error().message));
    bytes_ += text->size();
    const auto entries = parse_properties(*text, path);
    if (!entries)
      return fail(entries.error());
    for (const auto& written : *entries)
      file->second[written.name] = trimmed(written.value);
  }
  const auto found = file->second.find(key);
  if (found == file->second.end())
    return bad_reference(fmt::format("{} has no key {}", shown_value(path), shown_value(key)));
  return replacement{found->second, true};
}

} // namespace weir::detail::loading
