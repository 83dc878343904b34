// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/codec_setup.hpp>

namespace weir::detail {

std::shared_ptr<codec_setup> make_codec_setup(const client_properties& loaded, token_provider tokens) {
  auto setup = std::make_shared<codec_setup>();
  setup->properties = loaded.codecs;
  setup->token_provider = std::move(tokens);
  for (const auto& entry : loaded.kafka)
    if (entry.first.starts_with("sasl."))
      setup->properties.insert(entry);
  return setup;
}

expected<void> check_codecs(const codec_hooks& hooks, codec_use use, codec_setup* setup) {
  for (const auto& next : hooks) {
    if (next.use != use)
      continue;
    if (const auto checked = next.check_setup({.topic = {}, .headers = {}, .is_key = next.is_key, .setup = setup});
        !checked)
      return fail(checked.error().code,
                  std::string{next.is_key ? "the key's" : "the value's"} + " codec: " + checked.error().message);
  }
  return {};
}

} // namespace weir::detail
