// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/load.hpp>
#include <weir/protocol/codec.hpp>

#include <mutex>

namespace weir::detail {

/// With this as `schema.registry.url`, records keep their local frames. Only a rig's mock of Kafka may get those.
inline constexpr const char* rig_registry_url = "weir-rig://";

/// What the codecs of one consumer, producer or worker node share. `weir::registry` keeps its client here, so the core
/// needs to know nothing of that.
struct codec_setup {
  sourced_map properties; ///< Those for codecs, and the `sasl.*` ones, which a registry's login may inherit.
  weir::token_provider token_provider{};
  std::once_flag has_client{};
  expected<std::shared_ptr<void>> client{};
};

std::shared_ptr<codec_setup> make_codec_setup(const client_properties& loaded, token_provider tokens);

/// Calls `check_setup` of the hooks with one use.
expected<void> check_codecs(const codec_hooks& hooks, codec_use use, codec_setup* setup = nullptr);

} // namespace weir::detail
