// SPDX-License-Identifier: Apache-2.0
#include "help.hpp"

#include <weir/config/values.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::cli {

namespace {

/// A table of options lists a choice as `<eager, cooperative>`, and CLI11 as `TEXT:{json,value}`.
std::vector<std::string> choices_in(const std::string& type) {
  const auto open = type.find_first_of("{<");
  if (open == std::string::npos)
    return {};
  const auto inner = type.substr(open + 1, type.find_first_of("}>", open) - open - 1);
  auto words = split_list(inner);
  const bool is_list = type[open] == '{' || (words.size() > 1 && fmt::format("{}", fmt::join(words, ", ")) == inner);
  return is_list ? words : std::vector<std::string>{};
}

flag_help declared_flag(const CLI::Option& option) {
  flag_help flag{.help = option.get_description(),
                 .default_text = option.get_default_str(),
                 .is_required = option.get_required(),
                 .is_repeatable = option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll};
  for (const auto& name : option.get_snames())
    flag.names.push_back('-' + name);
  for (const auto& name : option.get_lnames())
    flag.names.push_back("--" + name);
  if (option.get_positional())
    flag.positional = option.get_name(true);
  if (option.get_items_expected_max() == 0)
    return flag;
  const auto type = option.get_type_name();
  flag.choices = choices_in(type);
  if (!flag.choices.empty())
    flag.value = fmt::format("{}", fmt::join(flag.choices, "|"));
  else if (type.starts_with('<') && type.find('>') != std::string::npos)
    flag.value = type.substr(1, type.rfind('>') - 1);
  else
    flag.value = type.ends_with(":DIR") || type.ends_with(":FILE") ? "a path" : "text";
  return flag;
}

} // namespace

// NOLINTNEXTLINE(misc-no-recursion): commands have subcommands.
command_help declared_help(const CLI::App& app, const std::string& path) {
  command_help command{path, app.get_description(), app.get_footer(), examples_of(path)};
  for (const auto* option : app.get_options())
    if (!option->get_group().empty()) // CLI11 hides an option that way.
      command.flags.push_back(declared_flag(*option));
  for (const auto* sub : app.get_subcommands({})) {
    auto declared = declared_help(*sub, path + ' ' + sub->get_name());
    if (sub->get_name().empty()) // It is a group of options, with a --help of its own.
      std::ranges::copy_if(declared.flags, std::back_inserter(command.flags),
                           [](const flag_help& flag) { return std::ranges::count(flag.names, "--help") == 0; });
    else
      command.commands.push_back(std::move(declared));
  }
  return command;
}

std::string chosen_command(const CLI::App& app) {
  std::string path = "weir";
  for (auto chosen = app.get_subcommands(); !chosen.empty(); chosen = chosen.front()->get_subcommands())
    path += ' ' + chosen.front()->get_name();
  return path;
}

} // namespace weir::cli
