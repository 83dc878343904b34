// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/admission.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/network/peer_user.hpp>

#include <poll.h>
#include <spdlog/fmt/fmt.h>
#include <sys/socket.h>

#include <sstream>

namespace weir::detail {

namespace {

constexpr std::string_view greeting_version = "weir1";

/// How long a TLS listener waits for the first byte. A TLS client sends it at once, so a silent peer has no TLS.
constexpr std::chrono::seconds client_hello_limit{3};

constexpr std::string_view tls_advice =
    "both sides need TLS, and a certificate from the other's CA; the listener's must allow serverAuth";

std::string_view name_of(port_kind kind) {
  return kind == port_kind::commands ? "commands" : "nodes";
}

void greet(connection& peer, port_kind kind, std::string_view verdict, std::string_view reason) {
  peer.write(fmt::format("{} {} {} {}\n", greeting_version, name_of(kind), verdict, printable(reason)), opening_limit);
}

expected<void> check_local_user(const connection& peer, uid_t owner) {
  const auto user = peer_user(peer.socket());
  if (user == owner || user == uid_t{0})
    return {};
  return fail(errc::denied,
              fmt::format("without TLS, only the user {} and root may connect, and {}; run as one of them on the "
                          "listener's machine, or use mutual TLS",
                          owner, user ? fmt::format("this is the user {}", *user) : "this is no local user"));
}

expected<void> check_peer(const connection& peer, const port_rules& rules) {
  if (!rules.tls)
    return check_local_user(peer, rules.owner);
  if (rules.kind == port_kind::nodes)
    return {};
  const auto name = peer.peer_name();
  // The listener's certificate alone is not enough, because its workers may share it.
  if (std::ranges::find(rules.controllers, name) != rules.controllers.end() ||
      (peer.peer_has_own_certificate() && check_local_user(peer, rules.owner)))
    return {};
  return fail(errc::denied, fmt::format("the certificate '{}' may not send commands; give the listener that name, with "
                                        "--control-allow or in weir::publish",
                                        printable(name.substr(0, 200))));
}

expected<void> accept_tls(connection& peer, const port_rules& rules) {
  const auto now = std::chrono::steady_clock::now();
  if (!wait_for_socket(peer.socket(), POLLIN, now + client_hello_limit)) {
    greet(peer, rules.kind, "denied", "it needs mutual TLS; give a certificate, its key and a CA");
    return fail(errc::stopped, "the peer has said nothing");
  }
  if (char first = 0; recv(peer.socket().get(), &first, 1, MSG_PEEK) <= 0)
    return fail(errc::stopped, "the peer has said nothing");
  return peer.start_tls(rules.tls, tls_role::server, now + opening_limit).map_error([](const error& problem) {
    return error{problem.code, "TLS failed: " + problem.message};
  });
}

std::string read_line(connection& listener, instant deadline) {
  std::string line;
  for (char next = 0; line.size() < 2000 && listener.read({&next, 1}, deadline) == 1;) {
    if (next == '\n')
      return line;
    line += next;
  }
  return {};
}

tl::unexpected<error> wrong_port(port_kind wanted) {
  return fail(errc::unsupported, wanted == port_kind::nodes
                                     ? "that is a control port, or a source of an earlier release; give the port on "
                                       "which a source of this release listens for nodes"
                                     : "that port is for worker nodes, and takes no commands; give the control port");
}

expected<void> read_greeting(connection& listener, port_kind wanted, instant deadline) {
  std::istringstream line{read_line(listener, deadline)};
  std::string version;
  std::string kind;
  std::string verdict;
  std::string reason;
  line >> version >> kind >> verdict;
  std::getline(line >> std::ws, reason);
  if (!version.starts_with("weir"))
    return fail(errc::unreachable, "what listens there is no Weir process");
  if (version != greeting_version)
    return fail(errc::unsupported, fmt::format("it speaks {}, and this process {}; run the same release on both",
                                               printable(version), greeting_version));
  if (kind != name_of(wanted))
    return wrong_port(wanted);
  if (verdict == "ok")
    return {};
  return fail(verdict == "denied" ? errc::denied : errc::unreachable, printable(reason));
}

/// Refuses a listener of another user, who may have taken the port to get passwords out of commands or to feed a
/// worker. Root may connect to any user's process.
expected<void> check_listener_user(const connection& listener) {
  if (geteuid() == 0)
    return {};
  const auto user = peer_user(listener.socket());
  if (user == geteuid() || user == uid_t{0})
    return {};
  if (!user)
    return fail(errc::unreachable, "no local user is seen to hold the other end; use mutual TLS");
  return fail(errc::denied, fmt::format("the user {} listens there; run as that user, or use mutual TLS", *user));
}

expected<void> await_admission(connection& listener, bool has_tls, port_kind wanted, instant deadline) {
  const auto first = listener.peek(deadline);
  if (!first)
    return fail(errc::unreachable,
                fmt::format("it ended the connection; {}", has_tls ? tls_advice : "it may need TLS"));
  expected<void> admitted;
  if (*first != '\0') // CAF's handshake begins with a zero.
    admitted = read_greeting(listener, wanted, deadline);
  else if (wanted != port_kind::commands)
    admitted = wrong_port(wanted);
  return admitted && !has_tls ? check_listener_user(listener) : admitted;
}

} // namespace

expected<void> admit(connection& peer, const port_rules& rules, std::optional<std::size_t> limit_reached) {
  if (auto secured = rules.tls ? accept_tls(peer, rules) : expected<void>{}; !secured)
    return secured;
  auto outcome = check_peer(peer, rules);
  if (outcome && limit_reached)
    outcome = fail(errc::try_later,
                   fmt::format("the port has {} connections, which is its limit; close one", *limit_reached));
  if (!outcome)
    greet(peer, rules.kind, outcome.error().code == errc::denied ? "denied" : "busy", outcome.error().message);
  else if (rules.kind == port_kind::nodes)
    greet(peer, rules.kind, "ok", "");
  return outcome;
}

expected<std::shared_ptr<connection>> connect_to_port(const port_address& port, port_kind wanted,
                                                      milliseconds timeout) {
  const auto deadline = deadline_after(std::chrono::steady_clock::now(), timeout);
  auto socket = connect_tcp(port.at, deadline);
  if (!socket)
    return fail(socket.error());
  auto listener = std::make_shared<connection>(std::move(*socket));
  expected<void> outcome;
  if (const auto secured = port.tls ? listener->start_tls(port.tls, tls_role::client, deadline) : outcome; secured)
    outcome = await_admission(*listener, port.tls != nullptr, wanted, deadline);
  else
    outcome = fail(errc::unreachable, fmt::format("TLS failed: {}; {}", secured.error().message, tls_advice));
  if (outcome)
    return listener;
  if (outcome.error().code == errc::unreachable && std::chrono::steady_clock::now() >= deadline)
    return fail(errc::unreachable, fmt::format("it did not answer within {}{}", format_duration(timeout),
                                               port.tls ? "" : "; it may need TLS, or be no Weir process"));
  return fail(outcome.error());
}

} // namespace weir::detail
