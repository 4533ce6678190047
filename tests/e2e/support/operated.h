// The fixture of tests in which an operator looks after servers, with trackctl and trackd alone.
#pragma once

#include "tests/e2e/support/command_line.h"

namespace trackd {

class Operated : public CommandLine {
 protected:
  static constexpr const char* kAdminSecret = "0123456789abcdef0123456789abcdef";

  struct Minted {
    std::string id;
    std::string secret;
  };

  // Kills the server as `kill -9` does, and starts another on this folder.
  void Serve(const std::string& data, const Words& flags = {}) {
    server.reset();
    server = std::make_unique<ServerProcess>(folder / data, flags);
    client = std::make_unique<Client>(ClientOptions{server->grpc()});
  }

  Words WithAdminFile(Words flags = {}) const {
    flags.insert(flags.end(), {"--admin-token-file", folder.Put("admin.token", kAdminSecret)});
    return flags;
  }

  Json As(const std::string& secret, const std::string& line) {
    return Ctl(line, {"--token", secret});
  }

  Minted Mint(const std::string& secret, const std::string& name_and_role) {
    const Json made = As(secret, "token create " + name_and_role);
    return {made.at("token").at("id"), made.at("secret")};
  }

  absl::StatusOr<v1::GetSessionResponse> GetAs(const std::string& secret,
                                               const ServerProcess* at = nullptr) const {
    return Client({(at != nullptr ? at : server.get())->grpc(), secret})
        .Call(Make<v1::GetSessionRequest>(""));
  }
};

}  // namespace trackd
