// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/directory_feed.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/kafka/transaction.hpp>
#include <weir/runtime/producer/drop_folder.hpp>

#include <latch>
#include <thread>

namespace weir {

using namespace detail;

namespace {

constexpr std::chrono::milliseconds feed_pause{200};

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

/// Clears away the files that Kafka has confirmed. Fails with the first that stays.
expected<void> clear_confirmed(drop_folder& folder, const std::vector<dropped_file>& files,
                               const std::vector<expected<void>>& outcomes, const logger& log) {
  std::vector<dropped_file> confirmed;
  for (std::size_t i = 0; i < files.size(); ++i)
    if (outcomes[i])
      confirmed.push_back(files[i]);
  const auto failures = folder.clear_away(confirmed);
  for (std::size_t i = 1; i < failures.size(); ++i)
    log.warn(failures[i].message);
  return failures.empty() ? expected<void>{} : fail(failures.front());
}

/// Fails if later files would fare no better. `result` takes the failures of single files.
expected<void> deliver_files(const producer& target, drop_folder& folder, const std::vector<dropped_file>& files,
                             const directory_options& options, expected<void>& result) {
  const logger log{options.logger};
  const auto outcomes = send_files(target, folder, files);
  if (auto cleared = clear_confirmed(folder, files, outcomes, log); !cleared)
    return cleared;
  bool tries_again = false;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (outcomes[i])
      continue;
    const error reason{outcomes[i].error().code,
                       (options.directory / files[i].name).string() + " is not sent: " + outcomes[i].error().message};
    if (reason.code == errc::stopped || reason.code == errc::denied || reason.code == errc::unknown_topic)
      return fail(reason);
    log.warn(reason.message);
    if (folder.has_changed(files[i]) || (is_passing(reason.code) && !options.until_end)) {
      folder.offer_again(files[i]);
      tries_again = true;
    } else if (result) {
      result = fail(reason);
    }
  }
  if (tries_again)
    std::this_thread::sleep_for(feed_pause);
  return {};
}

} // namespace

expected<void> send_directory(const producer& target, const directory_options& options,
                              const std::stop_token& stop) try {
  drop_folder folder{{options.directory, options.move_to, options.assume_whole, options.quiet_time},
                     logger{options.logger}};
  expected<void> result;
  while (!stop.stop_requested()) {
    const auto files = folder.complete_files();
    if (files.empty() && options.until_end && folder.is_exhausted())
      break;
    if (files.empty())
      folder.wait(feed_pause);
    else if (auto goes_on = deliver_files(target, folder, files, options, result); !goes_on)
      return goes_on;
  }
  const auto doubts = folder.doubtful_files();
  return result && doubts ? fail(*doubts) : result;
} catch (const std::filesystem::filesystem_error& problem) {
  return fail(errc::client_failed, problem.what());
} catch (const std::invalid_argument& problem) {
  return fail(errc::invalid_option, problem.what());
}

} // namespace weir
