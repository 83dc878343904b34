// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/worker_node.hpp>

#include <weir/actors/nodes/node_link.hpp>
#include <weir/config/detail/codec_setup.hpp>
#include <weir/config/detail/settings.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/kafka/library.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir {

using namespace detail;

namespace {

expected<void> check_join_options(const join_options& options) {
  if (options.workers < 1 || std::cmp_greater(options.workers, max_workers))
    return fail(errc::invalid_option,
                fmt::format("workers: {} is out of range; it takes 1 to {}", options.workers, max_workers));
  if (options.backoff < milliseconds{1} || options.backoff > std::chrono::hours{1})
    return fail(errc::invalid_option, "backoff: it takes 1ms to 1h");
  return require_types();
}

} // namespace

worker_node::worker_node(caf::actor_system& system, const join_options& options, std::string signature,
                         const codec_hooks& hooks, shared_guard guard, service_factory make)
    : guard_{std::move(guard)} {
  const auto ending = std::make_shared<std::promise<expected<void>>>();
  ending_ = ending->get_future();
  const auto started =
      check_join_options(options)
          .and_then([&] {
            return make_decoding({.properties = options.properties,
                                  .properties_file = options.properties_file,
                                  .interceptors = options.interceptors,
                                  .user_libs = options.user_libs,
                                  .plugins = options.plugins},
                                 kafka::loaded_library());
          })
          .and_then([&](const settings& decoding) {
            return check_codecs(hooks, codec_use::reads, decoding.codecs.get())
                .and_then([&] { return check_codecs(hooks, codec_use::derives); })
                .map([&] { return decoding; });
          })
          .map([&](const settings& decoding) {
            for (const auto& warning : decoding.warnings)
              logger{options.logger}.warn(warning);
            const node_decoding own{share_interceptors(decoding.interceptors), decoding.codecs};
            link_ = spawn_node_link(system, options, own, std::move(signature), std::move(make), ending).actor();
          });
  if (!started)
    ending->set_value(started);
}

worker_node::~worker_node() {
  request_stop();
  if (guard_)
    guard_->close();
}

void worker_node::request_stop() const {
  if (link_)
    node_link_ref{link_}.send(stop_request{});
}

} // namespace weir
