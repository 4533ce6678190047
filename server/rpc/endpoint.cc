#include "server/rpc/endpoint.h"

#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "core/base/interruption.h"
#include "core/base/text.h"
#include "server/observability/log.h"

namespace trackd {
namespace {

// A client's own mistakes are its to report, and must not let it flood the log.
LogLevel LevelOf(const absl::Status& status) {
  const bool servers_fault =
      absl::IsInternal(status) || (!status.ok() && ReasonOf(status).starts_with("STORE_"));
  return servers_fault ? LogLevel::kError : LogLevel::kDebug;
}

}  // namespace

std::string_view BearerOf(std::string_view authorization) {
  constexpr std::string_view kScheme = "bearer ";
  if (LowerCase(authorization.substr(0, kScheme.size())) != kScheme) return "";
  authorization.remove_prefix(kScheme.size());
  const auto token = absl::StripAsciiWhitespace({authorization.data(), authorization.size()});
  return {token.data(), token.size()};
}

absl::StatusOr<Caller> Endpoint::Identify(const Peer& peer) const {
  const auto identify = [&] {
    return backend_.tokens.Identify(BearerOf(peer.Header("authorization")),
                                    peer.Header("trackd-author"));
  };
  absl::StatusOr<Caller> caller = identify();
  if (caller.ok() || peer.Header("authorization").empty()) return caller;
  // Another server may have made the token only just now.
  return backend_.tokens.Refresh().ok() ? identify() : caller;
}

absl::Status Endpoint::Refuse(const absl::Status& why) const {
  return Run([&] { return why; });
}

std::string Endpoint::ClientOf(const Peer& peer, const Caller& caller) {
  return caller.token_id.empty() ? peer.Address() : caller.token_id;
}

absl::Status Endpoint::StopWithCaller(const Call& call, absl::FunctionRef<absl::Status()> handler) {
  // Asking the port takes a lock or a system call, which a quick call is spared.
  constexpr absl::Duration kAskEvery = absl::Milliseconds(5);
  absl::Time asked = absl::Now();
  const auto go_on = [&] {
    const absl::Time now = absl::Now();
    if (absl::AbsDuration(now - asked) < kAskEvery) return absl::OkStatus();
    asked = now;
    return call.GoOn();
  };
  return RunInterruptibly(go_on, handler);
}

absl::StatusOr<Call> Endpoint::Admit(const Peer& peer) const {
  ASSIGN_OR_RETURN(Caller caller, Identify(peer));
  RETURN_IF_ERROR(backend_.quotas.AdmitRequest(ClientOf(peer, caller)));
  RETURN_IF_ERROR(caller.CheckRole(role_));
  return Call{backend_, std::move(caller), [&peer] { return peer.Gone(); }};
}

absl::Status Endpoint::CheckScope(const Caller& caller, const std::string* session) const {
  if (session != nullptr) return caller.CheckScope(*session);
  // What names no session concerns the whole server. Only a viewer's list is filtered instead.
  return role_ != Role::kViewer ? caller.CheckUnscoped() : absl::OkStatus();
}

SessionAffinity::Left Endpoint::Arrive(const Peer& peer, const std::string* session) const {
  const bool routed = backend_.affinity != nullptr && session != nullptr &&
                      peer.Header("trackd-routed") == *session && IsPlainName(*session);
  return routed ? backend_.affinity->Arrive(*session, absl::Now()) : nullptr;
}

absl::StatusOr<Call> Endpoint::Admit(const Peer& peer, const std::string* session) const {
  ASSIGN_OR_RETURN(Call call, Admit(peer));
  RETURN_IF_ERROR(CheckScope(call.caller, session));
  call.left = Arrive(peer, session);
  return call;
}

absl::StatusOr<Endpoint::OpenStream> Endpoint::Open(const Peer& peer, const std::string& session,
                                                    bool endless) const {
  ASSIGN_OR_RETURN(Call call, Admit(peer, &session));
  const std::string client = ClientOf(peer, call.caller);
  ASSIGN_OR_RETURN(Quotas::Place place, endless ? backend_.quotas.OpenStream(client)
                                                : backend_.quotas.OpenFiniteStream(client));
  return OpenStream{std::move(call), std::move(place)};
}

absl::Status Endpoint::Run(const Peer& peer, const std::string* session,
                           absl::FunctionRef<absl::Status(const Call&)> handler) const {
  return Run([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const Call call, Admit(peer, session));
    return StopWithCaller(call, [&] { return handler(call); });
  });
}

absl::Status Endpoint::Run(absl::FunctionRef<absl::Status()> body) const {
  const absl::Time started = absl::Now();
  absl::Status status = CatchExceptions(body);
  Record(status, started);
  return status;
}

absl::Status Endpoint::CatchExceptions(absl::FunctionRef<absl::Status()> body) {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return Error(reason::kLimitExceeded, "the server ran out of memory; try again later");
  } catch (const std::exception& error) {
    return Error(reason::kInternal, "the server failed: {}", error.what());
  }
}

void Endpoint::Record(const absl::Status& status, absl::Time started) const {
  const absl::Duration took = absl::Now() - started;
  metrics_.RecordCall(series_, status.code(), took);
  if (const LogLevel level = LevelOf(status); Logs(level)) {
    Log(level, "rpc",
        {{"method", name_},
         {"code", absl::StatusCodeToString(status.code())},
         {"message", MessageOf(status)},
         {"seconds", absl::ToDoubleSeconds(took)}});
  }
}

}  // namespace trackd
