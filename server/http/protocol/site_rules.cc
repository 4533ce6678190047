#include "server/http/protocol/site_rules.h"

#include <arpa/inet.h>

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {
namespace {

struct Authority {
  std::string name;  // In lower case. An IPv6 address is in brackets.
  std::string port;  // May be empty.
};

bool IsAddress(const std::string& name) {
  in6_addr parsed{};
  if (name.find('\0') != std::string::npos) return false;
  if (name.starts_with('[') && name.ends_with(']'))
    return inet_pton(AF_INET6, name.substr(1, name.size() - 2).c_str(), &parsed) == 1;
  return inet_pton(AF_INET, name.c_str(), &parsed) == 1;
}

bool IsName(std::string_view name) {
  return !name.empty() && !name.starts_with('.') &&
         std::all_of(name.begin(), name.end(), [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_';
         });
}

std::optional<Authority> ParseAuthority(std::string_view text) {
  const size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  Authority authority{LowerCase(text.substr(0, colon))};
  if (colon != std::string_view::npos) authority.port = text.substr(colon + 1);
  if ((IsName(authority.name) || IsAddress(authority.name)) &&
      std::all_of(authority.port.begin(), authority.port.end(), absl::ascii_isdigit))
    return authority;
  return std::nullopt;
}

bool IsFrom(std::string_view origin, std::string_view scheme, const std::string& usual_port,
            std::string_view host) {
  if (!origin.starts_with(scheme)) return false;
  const std::optional<Authority> page = ParseAuthority(origin.substr(scheme.size()));
  const std::optional<Authority> server = ParseAuthority(host);
  const auto port = [&](const Authority& of) { return of.port.empty() ? usual_port : of.port; };
  return page && server && page->name == server->name && port(*page) == port(*server);
}

}  // namespace

absl::StatusOr<HostNames> HostNames::Make(std::string_view listening_on,
                                          const std::vector<std::string>& listed, Test certified) {
  HostNames hosts;
  hosts.names_ = {"localhost", LowerCase(listening_on)};
  hosts.certified_ = std::move(certified);
  for (const std::string& entry : listed) {
    std::string name = absl::AsciiStrToLower(absl::StripAsciiWhitespace(entry));
    if (name.empty()) continue;
    if (!IsName(name) && !IsAddress(name)) {
      return Invalid(
          "--http-hosts has {}; each must be a name such as tracks.example.com, with no scheme, "
          "port or wildcard",
          Quote(entry));
    }
    hosts.names_.push_back(std::move(name));
  }
  return hosts;
}

absl::Status HostNames::Check(std::string_view host) const {
  const std::optional<Authority> authority = ParseAuthority(host);
  if (!authority) {
    return absl::PermissionDeniedError(
        fmt::format("the Host header is {}; it must be NAME or NAME:PORT", Quote(host)));
  }
  const std::string& name = authority->name;
  if (IsAddress(name) || name.ends_with(".localhost") ||
      std::count(names_.begin(), names_.end(), name) > 0 || (certified_ && certified_(name)))
    return absl::OkStatus();
  return absl::PermissionDeniedError(fmt::format(
      "this server does not answer to the host {}; if it should, add that to its --http-hosts",
      Quote(name)));
}

absl::Status CheckOrigin(std::string_view origin, std::string_view host, bool encrypted) {
  if (IsFrom(origin, "https://", "443", host) ||
      (!encrypted && IsFrom(origin, "http://", "80", host)))
    return absl::OkStatus();
  return absl::PermissionDeniedError(
      fmt::format("a page from the Origin {} may not use the Host {}; a proxy must pass on the "
                  "browser's Host header, with its port",
                  Quote(origin), Quote(host)));
}

}  // namespace trackd
