// SPDX-License-Identifier: Apache-2.0
// The help, the man page and the completion, in the real formatter and shells. It needs no Kafka.
#include "support/admin_fixture.hpp"
#include "support/terminal.hpp"

#include <set>

using namespace weir::test;

namespace {

/// What one command's `--help` says.
struct help_page {
  words commands;
  std::set<std::string> flags;
  std::vector<words> examples;
};

help_page read_help(const std::string& path) {
  const auto result = run(concat(words_of(path), {"--help"}));
  BOOST_REQUIRE(ends_with(result, 0));
  help_page page;
  for (std::string section; const auto& line : lines_of(result.output)) {
    BOOST_TEST(line.size() <= 80U, path << ": " << line);
    const auto all = words_of(line);
    const bool is_entry = line.find_first_not_of(' ') == 2;
    if (!line.starts_with(' '))
      section = line;
    else if (section == "Commands:" && is_entry)
      page.commands.push_back(path + ' ' + all.front());
    else if (section == "Examples:" && all.front() != "#")
      std::ranges::copy(all, std::back_inserter(is_entry ? page.examples.emplace_back() : page.examples.back()));
    for (bool is_name = section == "Options:" && is_entry; const auto& word : all) {
      if (is_name && word.starts_with('-'))
        page.flags.insert(word.substr(0, word.find(',')));
      is_name = is_name && word.ends_with(',');
    }
  }
  return page;
}

/// The help of every command, by its path.
const std::map<std::string, help_page>& help_pages() {
  static const auto pages = [] {
    std::map<std::string, help_page> found;
    for (words waiting{"weir"}; !waiting.empty();) {
      const auto path = waiting.back();
      waiting.pop_back();
      waiting = concat(waiting, (found[path] = read_help(path)).commands);
    }
    return found;
  }();
  return pages;
}

/// Checks what a shell offers for lines. `complete` gives one line of words for each.
void check_completion(const std::function<words(const words&)>& complete) {
  std::map<std::string, std::set<std::string>> wanted{{"weir gro", {"groups"}},
                                                      {"weir groups ", {"list", "describe", "reset", "delete"}},
                                                      {"weir groups reset list --to-e", {"--to-end"}},
                                                      {"weir topics list --format ", {"table", "json"}},
                                                      {"weir consume --group-protocol co", {"cooperative", "consumer"}},
                                                      {"weir completion ", {"bash", "zsh", "fish"}},
                                                      {"weir topics list -F CHANGELOG.m", {"CHANGELOG.md"}}};
  for (const auto& [path, page] : help_pages())
    for (const auto& flag : page.flags)
      if (flag.starts_with("--"))
        wanted[path + " --"].insert(flag);
  words lines;
  for (const auto& entry : wanted)
    lines.push_back(entry.first);
  const auto offers = complete(lines);
  BOOST_REQUIRE(offers.size() == lines.size());
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const auto offered = words_of(offers[index]);
    BOOST_TEST((std::set(offered.begin(), offered.end()) == wanted.at(lines[index])),
               lines[index] << ": " << offers[index]);
  }
}

words run_shell(const words& line) {
  const auto result = run(line);
  BOOST_REQUIRE_MESSAGE(result.status == 0 && result.errors.empty(), result.errors);
  return lines_of(result.output);
}

} // namespace

BOOST_AUTO_TEST_SUITE(command_manual)

BOOST_AUTO_TEST_CASE(each_command_has_examples_with_only_its_own_flags_and_refuses_a_flag_that_it_lacks) {
  BOOST_TEST(help_pages().contains("weir checkpoints rewind"));
  for (const auto& [path, page] : help_pages()) {
    BOOST_TEST_INFO_SCOPE(path);
    BOOST_TEST(!page.examples.empty());
    BOOST_TEST(ends_with(run(concat(words_of(path), {"--no-such-flag"})), 2));
    for (const auto& example : page.examples) {
      auto word = std::ranges::find_if(example, [](const std::string& next) { return next.ends_with("weir"); });
      BOOST_REQUIRE(word != example.end());
      std::string used = "weir";
      for (++word; word != example.end() && help_pages().contains(used + ' ' + *word); ++word)
        used += ' ' + *word;
      BOOST_TEST(used.starts_with(path));
      for (; word != example.end() && *word != "|"; ++word)
        BOOST_TEST((!word->starts_with('-') || help_pages().at(used).flags.contains(*word)),
                   used << " has no " << *word);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_man_page_has_each_command_with_each_flag_and_groff_finds_no_fault) {
  const scratch_dir files;
  const auto page = as_lines(run_shell(
      {"/usr/bin/groff", "-man", "-ww", "-Tutf8", "-P-cbou", files.write("weir.1", run({"weir", "man"}).output)}));
  for (const auto& [path, help] : help_pages()) {
    if (!help.commands.empty())
      continue;
    const auto start = page.find("\n   " + path + '\n');
    BOOST_REQUIRE_MESSAGE(start != std::string::npos, path);
    const auto section = page.substr(start, page.find("\n   weir ", start + 1) - start);
    for (const auto& flag : help.flags)
      BOOST_TEST((flag == "-h" || flag == "--help" || contains(section, ' ' + flag)), path << " lacks " << flag);
  }
  BOOST_TEST(contains(page, "--partition 'orders[0]'"));
}

BOOST_AUTO_TEST_CASE(bash_completes_commands_flags_choices_and_paths) {
  // compopt works only under a real Tab, so the function of that name does what it would make readline do.
  static constexpr auto program = R"(source <("$0" completion bash)
compopt() { paths=yes; }
for line; do
  read -ra COMP_WORDS <<<"$line"
  [[ $line != *' ' ]] || COMP_WORDS+=('')
  COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) paths=
  _weir
  echo "${COMPREPLY[*]}${paths:+$(compgen -f "${COMP_WORDS[-1]}")}"
done)";
  check_completion(
      [](const words& lines) { return run_shell(concat({"/bin/bash", "-c", program, beside_tests("weir")}, lines)); });
}

BOOST_AUTO_TEST_CASE(fish_completes_commands_flags_choices_and_paths) {
  static constexpr auto program = R"($argv[1] completion fish | source
for line in $argv[2..]
  echo (complete -C "$line" | string replace -r '\t.*' '')
end)";
  const scratch_dir home;
  check_completion([&home](const words& lines) {
    return run_shell(concat(
        {"/usr/bin/env", "HOME=" + home.path(), "fish", "--no-config", "-c", program, beside_tests("weir")}, lines));
  });
}

BOOST_AUTO_TEST_CASE(zsh_completes_commands_flags_choices_and_paths_at_a_terminal) {
  const scratch_dir home;
  std::ignore = home.write("_weir", run({"weir", "completion", "zsh"}).output);
  std::ignore = home.write(".zshrc", "fpath+=($ZDOTDIR); autoload compinit; compinit -u -D; PROMPT='ready> '\n");
  const terminal window{"cd '" + std::filesystem::current_path().string() + "'; ZDOTDIR='" + home.path() + "' zsh -d"};
  AWAIT(contains(window.screen(), "ready>"));
  for (const auto& [typed, completed] :
       {std::pair{"weir gro\tres\tbilling --to-b\t--format j\t",
                  "weir groups reset billing --to-beginning --format json"},
        {"weir checkpoints rew\t--off\t", "weir checkpoints rewind --offset="},
        {"weir consume --group-protocol ea\t-F CHANGELOG.m\t", "weir consume --group-protocol eager -F CHANGELOG.md"},
        {"weir completion f\t", "weir completion fish"}}) {
    window.tmux({"send-keys", "C-u", typed});
    AWAIT(contains(window.screen(), completed));
  }
}

BOOST_AUTO_TEST_SUITE_END()
