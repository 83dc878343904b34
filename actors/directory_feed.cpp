// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/directory_feed.hpp>
#include <weir/runtime/logger.hpp>
#include <weir/runtime/producer/drop_folder.hpp>
#include <weir/runtime/producer/transaction.hpp>

#include <latch>
#include <thread>

namespace weir {

using namespace detail;

namespace {

std::vector<expected<void>> send_files(const producer& target, const drop_folder& folder,
                                       const std::vector<dropped_file>& files) {
  std::vector<expected<void>> outcomes(files.size());
  std::latch open{std::ssize(files)};
  for (auto* outcome = outcomes.data(); const auto& file : files) {
    const auto then = [&open, outcome = outcome++](const expected<delivery_report>& result) {
      *outcome = result.map([](const delivery_report&) {});
      open.count_down();
    };
    if (auto bytes = folder.read(file))
      target.submit(std::move(record_set{}.add(outgoing<std::string, std::string>{file.name, std::move(*bytes)})),
                    then);
    else
      then(fail(bytes.error()));
  }
  open.wait();
  return outcomes;
}

} // namespace

expected<void> send_directory(const producer& target, const directory_options& options,
                              const std::stop_token& stop) try {
  drop_folder folder{options.directory, options.move_to};
  const logger log{options.logger};
  expected<void> result;
  while (!stop.stop_requested()) {
    const auto files = folder.complete_files();
    if (files.empty() && options.until_end && !folder.has_unfinished())
      break;
    const auto outcomes = send_files(target, folder, files);
    bool has_sent = false;
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (outcomes[i]) {
        folder.clear_away(files[i]);
        has_sent = true;
        continue;
      }
      const error reason{outcomes[i].error().code,
                         (options.directory / files[i].name).string() + " is not sent: " + outcomes[i].error().message};
      if (reason.code == errc::stopped)
        return fail(reason);
      log.warn(reason.message);
      if (is_passing(reason.code) && !options.until_end)
        continue;
      folder.pass_over(files[i]);
      result = result ? fail(reason) : result;
    }
    if (!has_sent)
      std::this_thread::sleep_for(std::chrono::milliseconds{200});
  }
  return result;
} catch (const std::filesystem::filesystem_error& problem) {
  return fail(errc::client_failed, problem.what());
} catch (const std::invalid_argument& problem) {
  return fail(errc::invalid_option, problem.what());
}

} // namespace weir
