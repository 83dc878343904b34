// SPDX-License-Identifier: Apache-2.0
#include "fake_registry.hpp"

#include <weir/protocol/codec.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::test {

namespace {

http_reply not_found(int code) {
  return {404,
          nlohmann::json{{"error_code", code}, {"message", code == 40403 ? "Schema not found" : "Subject not found"}}
              .dump()};
}

/// The parts of a target's path, without their percent-encoding.
std::vector<std::string> path_parts(const std::string& target) {
  std::vector<std::string> parts;
  const auto path = target.substr(1, target.find('?') - 1);
  for (std::size_t start = 0; start <= path.size();) {
    const auto part = path.substr(start, path.find('/', start) - start);
    parts.push_back(http_call{{}, {}, {}, "part=" + part}.field("part"));
    start += part.size() + 1;
  }
  return parts;
}

} // namespace

fake_registry::fake_registry(const server_identity& tls)
    : server_{[this](const http_call& call) { return answer(call); }, tls} {}

std::string fake_registry::frame(int id) {
  std::string bytes(1, '\0');
  std::ignore = codec<std::int32_t>::encode(id, bytes);
  return bytes;
}

int fake_registry::add(const std::string& subject, const std::string& text, const nlohmann::json& more) {
  const std::scoped_lock lock{mutex_};
  auto entry = more;
  entry["schema"] = text;
  return add_locked(subject, std::move(entry)).at("id");
}

nlohmann::json& fake_registry::add_locked(const std::string& subject, nlohmann::json entry) {
  entry["id"] = schemas_.size() + 1;
  entry["guid"] = fmt::format("abababab-abab-abab-abab-ababababab{:02x}", (schemas_.size() + 1) % 256);
  entry["version"] =
      1 + std::ranges::count_if(schemas_, [&](const auto& next) { return next.at("subject") == subject; });
  entry["subject"] = subject;
  return schemas_.emplace_back(std::move(entry));
}

void fake_registry::fail_with(fault answer) {
  const std::scoped_lock lock{mutex_};
  fault_ = std::move(answer);
}

void fake_registry::fail_with(const http_reply& answer) {
  fail_with([answer](const http_call&) { return std::optional{answer}; });
}

std::vector<std::string> fake_registry::targets() const {
  std::vector<std::string> all;
  std::ranges::transform(calls(), std::back_inserter(all), &http_call::target);
  return all;
}

http_reply fake_registry::post(const std::string& subject, bool registers, const nlohmann::json& body) {
  for (const auto& next : schemas_)
    if (next.at("subject") == subject && next.at("schema") == body.at("schema"))
      return {200, next.dump()};
  if (!registers)
    return not_found(40403);
  const auto& added = add_locked(subject, body);
  return {200, nlohmann::json{{"id", added.at("id")}, {"guid", added.at("guid")}}.dump()};
}

http_reply fake_registry::answer(const http_call& call) {
  const std::scoped_lock lock{mutex_};
  if (auto planted = fault_ ? fault_(call) : std::nullopt)
    return *planted;
  const auto parts = path_parts(call.target);
  const auto find = [this](const auto& matches, int code) {
    const auto found = std::find_if(schemas_.rbegin(), schemas_.rend(), matches);
    return found == schemas_.rend() ? not_found(code) : http_reply{200, found->dump()};
  };
  if (parts.size() == 3 && parts[0] == "schemas")
    return find([&](const auto& next) { return next.at("id").dump() == parts[2] || next.at("guid") == parts[2]; },
                40403);
  if (parts[0] != "subjects" || parts.size() > 4)
    return {404, R"({"error_code":404,"message":"HTTP 404 Not Found"})"};
  if (parts.size() == 1)
    return {200, "[]"};
  if (call.method == "POST")
    return post(parts[1], parts.size() == 3, nlohmann::json::parse(call.body));
  return find(
      [&](const auto& next) {
        return next.at("subject") == parts[1] &&
               (parts.back() == "latest" || next.at("version").dump() == parts.back());
      },
      40401);
}

} // namespace weir::test
