// SPDX-License-Identifier: Apache-2.0
#include "invariant.hpp"

#include <weir/runtime/control/command_decoder.hpp>
#include <weir/runtime/control/reply.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>

using namespace weir;
using namespace weir::detail;
using weir::fuzz::require;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto text = fuzz::text_of(data, size);
  const auto request = decode_request(text);
  if (!request) {
    const auto answer = to_json_reply(fail(request.error())).text;
    require(request.error().code == errc::invalid_command && answer.size() < 10'000, "a refusal is short", answer);
    require(nlohmann::json::accept(answer) && std::ranges::all_of(answer, [](char c) { return c >= ' ' && c <= '~'; }),
            "a reply is JSON in printable ASCII", answer);
    return 0;
  }
  const auto plain = nlohmann::json::parse(text).dump();
  const auto again = decode_request(plain);
  require(again && again->index() == request->index(), "the layout of a document does not matter", plain);
  const auto* wanted = std::get_if<command>(&*request);
  if (const auto* seek = wanted ? std::get_if<seek_request>(wanted) : nullptr)
    for (const auto& [target, at] : seek->targets)
      require(target.partition >= all_partitions && at != place{} && at.value >= 0,
              "a seek has real targets and places", plain);
  return 0;
}
