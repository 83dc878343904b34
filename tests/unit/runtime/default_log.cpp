// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/runtime/base/logger.hpp>

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <functional>

using namespace weir;
using namespace weir::test;

namespace {

/// What `action` writes to a descriptor.
std::string written_to(int descriptor, const std::function<void()>& action) {
  std::ignore = std::fflush(nullptr);
  const int file = memfd_create("output", MFD_CLOEXEC);
  const int before = dup(descriptor);
  dup2(file, descriptor);
  action();
  std::ignore = std::fflush(nullptr);
  dup2(before, descriptor);
  std::string text(1000, '\0');
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(file, text.data(), text.size(), 0), 0)));
  close(before);
  close(file);
  return text;
}

/// What a line makes of standard output and standard error, under a default logger that writes to standard output.
std::pair<std::string, std::string> log_under(const std::string& name) {
  const auto before = spdlog::default_logger();
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>(name, std::make_shared<spdlog::sinks::stdout_color_sink_mt>()));
  std::pair<std::string, std::string> both;
  both.first = written_to(STDOUT_FILENO, [&both] {
    both.second = written_to(STDERR_FILENO, [] { detail::logger{nullptr}.info("a line"); });
  });
  spdlog::set_default_logger(before);
  return both;
}

} // namespace

BOOST_AUTO_TEST_SUITE(default_log)

BOOST_AUTO_TEST_CASE(lines_go_to_standard_error_until_the_application_sets_a_logger) {
  const auto [output, errors] = log_under(""); // As spdlog makes it.
  BOOST_TEST(output.empty());
  BOOST_TEST(contains(errors, "a line"));
  BOOST_TEST(contains(log_under("chosen").first, "a line"));
}

BOOST_AUTO_TEST_SUITE_END()
