// SPDX-License-Identifier: Apache-2.0
// The manual agrees with examples/, and its links lead somewhere.
#include "support/checks.hpp"
#include "support/process.hpp"

#include <boost/algorithm/string.hpp>

#include <filesystem>
#include <regex>
#include <set>

using namespace weir::test;

namespace {

using path = std::filesystem::path;

std::vector<path> manual_pages() {
  std::vector<path> pages{"README.md", "CHANGELOG.md", "CONTRIBUTING.md"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator{"docs"})
    if (entry.path().extension() == ".md")
      pages.push_back(entry.path());
  return pages;
}

bool is_same_line(const std::string& left, const std::string& right) {
  return boost::trim_left_copy(left) == boost::trim_left_copy(right);
}

/// The anchors that GitHub makes of a page's headings.
std::set<std::string> anchors_of(const path& page) {
  static const std::regex dropped{"^#+ |[^a-z0-9_ -]"};
  std::set<std::string> anchors;
  for (const auto& line : lines_of(read_file(page)))
    if (line.starts_with('#'))
      anchors.insert(boost::replace_all_copy(std::regex_replace(boost::to_lower_copy(line), dropped, ""), " ", "-"));
  return anchors;
}

} // namespace

BOOST_AUTO_TEST_SUITE(manual)

BOOST_AUTO_TEST_CASE(all_code_is_cut_from_the_example_that_the_line_above_it_names) {
  const std::regex naming{"<!-- (examples/.+) -->"};
  int blocks = 0;
  for (const auto& page : manual_pages()) {
    const auto lines = lines_of(read_file(page));
    for (auto line = lines.begin() + 1; line != lines.end(); ++line) {
      if (!is_same_line(*line, "```cpp") && !is_same_line(*line, "```cmake"))
        continue;
      const auto place = page.string() + ':' + std::to_string(line - lines.begin() + 1);
      std::smatch named;
      BOOST_REQUIRE_MESSAGE(std::regex_search(*(line - 1), named, naming), place + " names no example");
      const auto end = std::find_if(line + 1, lines.end(), std::bind_front(is_same_line, "```"));
      const auto example = lines_of(read_file(named.str(1)));
      BOOST_CHECK_MESSAGE(std::search(example.begin(), example.end(), line + 1, end, is_same_line) != example.end(),
                          place + " differs from " + named.str(1));
      ++blocks;
    }
  }
  BOOST_TEST(blocks > 0);
}

BOOST_AUTO_TEST_CASE(the_readme_shows_the_whole_first_example_which_has_at_most_15_lines) {
  const auto example = read_file("examples/first.cpp");
  BOOST_TEST(contains(read_file("README.md"), example.substr(example.find("#include"))));
  BOOST_TEST(std::ranges::count(example, '\n') <= 15);
}

BOOST_AUTO_TEST_CASE(each_link_leads_to_a_file_and_a_heading) {
  const std::regex link{R"(\]\(([^):# ]*)(#([^) ]+))?\))"};
  int links = 0;
  for (const auto& page : manual_pages()) {
    const auto text = read_file(page);
    for (std::sregex_iterator next{text.begin(), text.end(), link}; next != std::sregex_iterator{}; ++next, ++links) {
      const auto target = next->str(1).empty() ? page : page.parent_path() / next->str(1);
      BOOST_CHECK_MESSAGE(exists(target) && (next->str(3).empty() || anchors_of(target).contains(next->str(3))),
                          page.string() + " has the dead link " + next->str());
    }
  }
  BOOST_TEST(links > 0);
}

BOOST_AUTO_TEST_SUITE_END()
