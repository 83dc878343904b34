// SPDX-License-Identifier: Apache-2.0

#include <weir/runtime/base/scratch_folder.hpp>

#include <boost/test/unit_test.hpp>

#include <fstream>
#include <optional>
#include <thread>

BOOST_AUTO_TEST_SUITE(scratch_folders)

BOOST_AUTO_TEST_CASE(a_folder_goes_although_another_thread_deletes_files_in_it) {
  constexpr int files = 200;
  for (int round = 0; round < 10; ++round) {
    std::optional<weir::detail::scratch_folder> folder{std::in_place};
    const auto path = folder->file("");
    for (int number = 0; number < files; ++number)
      std::ofstream{path + std::to_string(number)} << "text";
    const std::jthread rival{[&path] {
      std::error_code gone_already;
      for (int number = 0; number < files; ++number)
        std::filesystem::remove(path + std::to_string(number), gone_already);
    }};
    folder.reset();
    BOOST_TEST(!std::filesystem::exists(path));
  }
}

BOOST_AUTO_TEST_SUITE_END()
