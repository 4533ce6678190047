// Commands on the server as a whole.
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "client/cpp/transfers.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/text.h"
#include "proto/codec/reasons.h"

namespace trackd {
namespace {

constexpr std::string_view kRolePrefix = "ROLE_";

std::string NameOf(v1::Role role) {
  return v1::Role_IsValid(role) ? LowerCase(v1::Role_Name(role)).substr(kRolePrefix.size())
                                : std::to_string(role);
}

absl::Status Health(const Invocation& call) {
  const absl::Duration timeout = call.client.timeout().value_or(absl::Seconds(3));
  RETURN_IF_ERROR(call.client.CheckHealth(timeout));
  absl::Status store = call.client.CheckHealth(timeout, "trackd.store");
  // A server of an earlier release does not know the name.
  if (store.ok() || absl::IsNotFound(store))
    return PrintLine(call.json ? TextsToJson({{"status", "serving"}}) : "serving");
  if (ReasonOf(store) != reason::kStopping.name) return store;
  // A server that has just begun to stop says the same of its store.
  RETURN_IF_ERROR(call.client.CheckHealth(timeout));
  if (call.Has("--writable")) call.exit_status = 1;
  return PrintLine(call.json ? TextsToJson({{"status", "store_full"}})
                             : "store full: queries work, but edits fail until there is room; "
                               "`session delete` and `session trim` make some");
}

absl::Status WhoAmI(const Invocation& call) {
  ASSIGN_OR_RETURN(const auto caller, call.client.Call(v1::GetCallerRequest()));
  return Print(call, caller,
               fmt::format("{}: {} of {}{}", caller.name(), NameOf(caller.role()),
                           caller.sessions().empty() ? "all sessions"
                                                     : absl::StrJoin(caller.sessions(), ", "),
                           caller.has_token() ? "" : ", as the server has no tokens"));
}

absl::Status TokenCreate(const Invocation& call) {
  v1::CreateTokenRequest request;
  v1::Role role = v1::ROLE_UNSPECIFIED;
  if (!v1::Role_Parse(std::string(kRolePrefix) + absl::AsciiStrToUpper(call.Text("--role")),
                      &role)) {
    return Invalid("--role is {}; it must be viewer, bot, editor or admin",
                   Quote(call.Text("--role")));
  }
  request.mutable_token()->set_name(call.Text("NAME"));
  request.mutable_token()->set_role(role);
  for (const std::string& session : call.List("--sessions"))
    request.mutable_token()->add_sessions(session);
  ASSIGN_OR_RETURN(const auto response, call.client.Call(request));
  if (!call.json)
    fmt::print(stderr, "created token {}; its secret is shown only this once\n",
               response.token().id());
  return Print(call, response, response.secret());
}

absl::Status TokenList(const Invocation& call) {
  ASSIGN_OR_RETURN(const auto response, FetchAllPages(call.client, v1::ListTokensRequest()));
  std::vector<std::vector<std::string>> rows = {
      {"ID", "NAME", "ROLE", "SESSIONS", "CREATED", "STATE"}};
  for (const v1::Token& token : response.tokens()) {
    rows.push_back({token.id(), token.name(), NameOf(token.role()),
                    token.sessions().empty() ? "all" : absl::StrJoin(token.sessions(), ","),
                    Describe(token.create_time()), token.unconfirmed() ? "unconfirmed" : "works"});
  }
  return Print(call, response, Table(rows));
}

absl::Status TokenRevoke(const Invocation& call) {
  v1::RevokeTokenRequest request;
  request.set_id(call.Text("ID"));
  ASSIGN_OR_RETURN(const auto response, call.client.Call(request));
  return Print(call, response, "revoked token " + request.id());
}

absl::Status TokenConfirm(const Invocation& call) {
  if (call.Has("ID") == call.Has("--all")) return Invalid("give either tokens' ids or --all");
  std::vector<std::string> ids = call.All("ID");
  if (call.Has("--all")) {
    ASSIGN_OR_RETURN(const auto listed, FetchAllPages(call.client, v1::ListTokensRequest()));
    for (const v1::Token& token : listed.tokens()) {
      if (token.unconfirmed()) ids.push_back(token.id());
    }
  }
  for (const std::string& id : ids) {
    v1::ConfirmTokenRequest request;
    request.set_id(id);
    RETURN_IF_ERROR(call.client.Call(request).status());
  }
  return Print(call, v1::ConfirmTokenResponse(),
               fmt::format("confirmed {} token{}", ids.size(), ids.size() == 1 ? "" : "s"));
}

// The file appears under its name only once it is whole, checked and on the disk.
absl::Status Backup(const Invocation& call) {
  const std::string path = call.Text("FILE");
  const auto cannot_write = [&] {
    return Invalid("cannot write {}: {}", path, std::generic_category().message(errno));
  };
  if (std::error_code ignored; path == "-" || (std::filesystem::exists(path, ignored) &&
                                               !std::filesystem::is_regular_file(path, ignored))) {
    return Invalid("{} is not a regular file, and a backup must go to one", path);
  }
  std::string partial = path + ".XXXXXX";
  std::FILE* file = fdopen(mkstemp(partial.data()), "wb");
  if (file == nullptr) return cannot_write();
  const absl::Cleanup tidy = [&] {
    std::fclose(file);
    unlink(partial.c_str());
  };
  Sha256 sum;
  std::string expected;
  std::uint64_t bytes = 0;
  RETURN_IF_ERROR(call.client.Call(v1::BackupRequest(), [&](const v1::BackupResponse& part) {
    sum.Add(part.data());
    bytes += std::fwrite(part.data().data(), 1, part.data().size(), file);
    expected = part.sha256();
  }));
  if (sum.Finish() != expected)
    return Error(reason::kChecksumMismatch, "the backup was damaged on its way; try again");
  if (std::fflush(file) != 0 || std::ferror(file) != 0 || fsync(fileno(file)) != 0 ||
      std::rename(partial.c_str(), path.c_str()) != 0)
    return cannot_write();
  return PrintLine(
      call.json ? TextsToJson({{"file", path}, {"sha256", expected}})
                : fmt::format("wrote {} KB to {}; `trackd --data DIR --restore FILE` restores it",
                              bytes >> 10, path));
}

}  // namespace

std::vector<Command> AdminCommands() {
  return {
      {"health",
       "Exit with 0 if the server answers, and say if its store is full. It needs no token",
       {{"--writable", Takes::kNothing, "", "Exit with 1 if the store is full"}},
       Health},
      {"whoami", "Show who the server takes you for, and what you may do", {}, WhoAmI},
      {"token create",
       "Create a token and print its secret. From the first on, every call needs one",
       {{"NAME", Takes::kText, "", "The author of its commits"},
        {"--role", Takes::kText, "ROLE", "viewer, bot, editor or admin (required)"},
        {"--sessions", Takes::kText, "A,B", "The only sessions that it may use; all by default",
         true}},
       TokenCreate},
      {"token list", "List the tokens", {}, TokenList},
      {"token revoke",
       "Revoke a token at once",
       {{"ID", Takes::kText, "", "The token's id"}},
       TokenRevoke},
      {"token confirm",
       "Let tokens work again after a restore",
       {{.name = "ID",
         .takes = Takes::kText,
         .help = "The tokens' ids",
         .repeats = true,
         .optional = true},
        {"--all", Takes::kNothing, "", "All of them, even any that were revoked after the backup"}},
       TokenConfirm},
      {"backup",
       "Copy the whole store of a running server to a file",
       {{"FILE", Takes::kText, "FILE", "Where to write"}},
       Backup}};
}

}  // namespace trackd
