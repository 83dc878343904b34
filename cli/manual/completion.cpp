// SPDX-License-Identifier: Apache-2.0
// No script asks Kafka anything, since a key that is pressed in passing must not log in anywhere.
#include "manual.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <spdlog/fmt/fmt.h>

namespace weir::cli {

namespace {

/// Quotes a word for bash and zsh.
std::string shell_word(const std::string& text) {
  return '\'' + boost::replace_all_copy(text, "'", R"('\'')") + '\'';
}

std::string first_sentence(const std::string& help) {
  const auto sentence = help.substr(0, help.find(". "));
  return sentence.substr(0, sentence.size() - (sentence.ends_with('.') ? 1 : 0));
}

/// The words that may follow a command, apart from its flags.
std::vector<std::string> next_words(const command_help& command) {
  std::vector<std::string> words;
  for (const auto& flag : command.flags)
    if (!flag.positional.empty())
      words.insert(words.end(), flag.choices.begin(), flag.choices.end());
  for (const auto& sub : command.commands)
    words.push_back(sub.name());
  return words;
}

std::string bash_case(const command_help& command) {
  std::vector<std::string> flags;
  std::string values;
  for (const auto& flag : command.flags) {
    flags.insert(flags.end(), flag.names.begin(), flag.names.end());
    if (flag.names.empty() || flag.value.empty())
      continue;
    const auto offer = flag.takes_path() ? "compopt -o default 2>/dev/null; words="
                                         : "words=" + shell_word(fmt::format("{}", fmt::join(flag.choices, " ")));
    values += fmt::format("        {}) {} flags= ;;\n", fmt::join(flag.names, " | "), offer);
  }
  return fmt::format("    '{}')\n      words='{}'\n      flags='{}'\n      case $previous in\n{}      esac\n      ;;\n",
                     command.path, fmt::join(next_words(command), " "), fmt::join(flags, " "), values);
}

std::string bash_completion(const command_help& top) {
  std::vector<std::string> paths;
  std::string cases;
  for (const auto* command : all_commands(top)) {
    paths.push_back(shell_word(command->path));
    cases += bash_case(*command);
  }
  return fmt::format(R"(# Made by: weir completion bash
_weir() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} command=weir word words flags
  # Bash splits --flag=value into three words.
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $current != = ]] || current=
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $word" in
      {}) command+=" $word" ;;
    esac
  done
  case $command in
{}  esac
  [[ $current != -* && -n $words ]] || words+=" $flags"
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -F _weir weir
)",
                     fmt::join(paths, " | "), cases);
}

std::string zsh_escaped(const std::string& text) {
  std::string escaped;
  for (const char next : text)
    escaped.append(std::string_view{"\\[]:"}.find(next) == std::string_view::npos ? "" : "\\").append(1, next);
  return escaped;
}

std::string zsh_function_name(const command_help& command) {
  return '_' + boost::replace_all_copy(command.path, " ", "_");
}

/// Gives what `_arguments` needs to know of a flag.
std::string zsh_specifications(const flag_help& flag) {
  std::string value;
  if (!flag.value.empty())
    value = ':' + zsh_escaped(flag.value) + ':' + (flag.takes_path() ? "_files" : " ");
  if (!flag.choices.empty())
    value = fmt::format(":value:({})", fmt::join(flag.choices, " "));
  const std::string repeats = flag.is_repeatable ? "*" : "";
  std::string text;
  if (!flag.positional.empty())
    text += " \\\n    " + shell_word(repeats + value);
  for (const auto& name : flag.names) {
    const auto* joint = name.starts_with("--") ? "=" : "+";
    text += " \\\n    " + shell_word(fmt::format("{}{}{}[{}]{}", repeats, name, value.empty() ? "" : joint,
                                                 zsh_escaped(first_sentence(flag.help)), value));
  }
  return text;
}

std::string zsh_function(const command_help& command) {
  std::string arguments;
  for (const auto& flag : command.flags)
    arguments += zsh_specifications(flag);
  if (command.commands.empty())
    return fmt::format("{}() {{\n  _arguments{}\n}}\n\n", zsh_function_name(command), arguments);
  std::string commands;
  for (const auto& sub : command.commands)
    commands += "\n    " + shell_word(sub.name() + ':' + first_sentence(sub.summary));
  return fmt::format(R"({0}() {{
  local context state state_descr line
  local -A opt_args
  local -a subcommands=({1}
  )
  _arguments{2} \
    '1:command:->command' '*::argument:->rest' && return
  case $state in
    command) _describe command subcommands ;;
    rest) (($+functions[{0}_$words[1]])) && {0}_$words[1] ;;
  esac
}}

)",
                     zsh_function_name(command), commands, arguments);
}

std::string zsh_completion(const command_help& top) {
  std::string text = "#compdef weir\n# Made by: weir completion zsh\n\n";
  for (const auto* command : all_commands(top))
    text += zsh_function(*command);
  return text + "# The file may be loaded from $fpath, or be sourced.\n"
                "if [[ $funcstack[1] == _weir ]]; then\n  _weir \"$@\"\nelse\n  compdef _weir weir\nfi\n";
}

std::string fish_word(std::string text) {
  boost::replace_all(text, "\\", "\\\\");
  return '\'' + boost::replace_all_copy(text, "'", "\\'") + '\'';
}

std::string fish_flag(const flag_help& flag) {
  std::string text;
  for (const auto& name : flag.names)
    text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
  if (!flag.value.empty() && !flag.names.empty())
    text += flag.takes_path() ? " -r -F" : " -x";
  if (!flag.choices.empty())
    text += fmt::format(" -a '{}'", fmt::join(flag.choices, " "));
  return text + " -d " + fish_word(first_sentence(flag.help));
}

std::string fish_completion(const command_help& top) {
  std::vector<std::string> paths;
  std::string rules;
  for (const auto* command : all_commands(top)) {
    paths.push_back(fish_word(command->path));
    const auto rule = fmt::format("complete -c weir -n '__weir_is {}'", command->path);
    for (const auto& sub : command->commands)
      rules += fmt::format("{} -a {} -d {}\n", rule, sub.name(), fish_word(first_sentence(sub.summary)));
    for (const auto& flag : command->flags)
      if (!flag.names.empty() || !flag.choices.empty())
        rules += rule + fish_flag(flag) + '\n';
  }
  return fmt::format(R"(# Made by: weir completion fish
function __weir_is
    set -l found weir
    for word in (commandline -opc)[2..]
        contains -- "$found $word" {}
        and set found "$found $word"
    end
    test "$found" = "$argv"
end

complete -c weir -f
{})",
                     fmt::join(paths, " "), rules);
}

} // namespace

std::string to_completion(const command_help& top, std::string_view shell) {
  if (shell == "bash")
    return bash_completion(top);
  return shell == "zsh" ? zsh_completion(top) : fish_completion(top);
}

} // namespace weir::cli
