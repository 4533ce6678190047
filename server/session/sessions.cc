#include "server/session/sessions.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/traffic/avoidance/traffic.h"
#include "core/world/world.h"
#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"
#include "server/observability/log.h"

namespace trackd {

absl::Status CheckSessionName(std::string_view name) {
  if (IsPlainName(name)) return absl::OkStatus();
  return Invalid("session is {}; it must be {}", Quote(name), kPlainNameRule);
}

absl::Status Sessions::WithBerth(const std::string& name,
                                 absl::FunctionRef<absl::Status(std::shared_ptr<Session>&)> body) {
  RETURN_IF_ERROR(CheckSessionName(name));
  std::shared_ptr<Berth> berth;
  {
    const absl::Time now = context_.clock();
    const absl::MutexLock lock(&mutex_);
    Listing& listing = berths_[name];
    listing.used = now;
    berth = listing.berth;
  }
  absl::Status status;
  {
    const absl::MutexLock lock(&berth->mutex);
    const bool was_loaded = berth->session != nullptr;
    status = body(berth->session);
    const bool is_loaded = berth->session != nullptr;
    if (is_loaded != was_loaded) loaded_ += is_loaded ? 1 : -1;
    if (is_loaded) return status;
  }
  // With no other holder, nobody has the berth locked, and nobody can get it while this lock is
  // held.
  const absl::MutexLock lock(&mutex_);
  if (berth.use_count() == 2 && berth->Vacant()) berths_.erase(name);
  berth.reset();
  return status;
}

absl::StatusOr<std::shared_ptr<Session>> Sessions::Open(const std::string& name) {
  std::shared_ptr<Session> opened;
  RETURN_IF_ERROR(WithBerth(name, [&](std::shared_ptr<Session>& session) -> absl::Status {
    if (session == nullptr || session->ended()) {
      session = nullptr;
      ASSIGN_OR_RETURN(session, Session::Load(context_, name));
      Log(LogLevel::kInfo, "session_loaded",
          {{"session", name}, {"revision", session->Current()->head.revision}});
    }
    opened = session;
    return absl::OkStatus();
  }));
  return opened;
}

absl::StatusOr<std::shared_ptr<const View>> Sessions::Read(const std::string& name,
                                                           std::uint64_t min_revision) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, Open(name));
  return session->AtLeast(min_revision);
}

absl::StatusOr<std::shared_ptr<Session>> Sessions::OpenLatest(const std::string& name) {
  ASSIGN_OR_RETURN(std::shared_ptr<Session> session, Open(name));
  absl::Status status = session->CatchUp();
  if (session->ended()) return Open(name);
  if (!status.ok()) return status;
  return session;
}

absl::StatusOr<std::shared_ptr<const View>> Sessions::ReadLatest(const std::string& name) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, OpenLatest(name));
  return session->Current();
}

std::shared_ptr<Session> Sessions::Loaded(const std::string& name) {
  std::shared_ptr<Berth> berth;
  {
    const absl::MutexLock lock(&mutex_);
    const auto found = berths_.find(name);
    if (found == berths_.end()) return nullptr;
    berth = found->second.berth;
  }
  const absl::MutexLock lock(&berth->mutex);
  return berth->session != nullptr && !berth->session->ended() ? berth->session : nullptr;
}

std::vector<std::string> Sessions::LoadedNames() {
  const absl::MutexLock lock(&mutex_);
  std::vector<std::string> names;
  names.reserve(berths_.size());
  for (const auto& [name, listing] : berths_) names.push_back(name);
  return names;
}

absl::StatusOr<std::shared_ptr<Session>> Sessions::OpenToWrite(const std::string& name, bool create,
                                                               const Write& write) {
  absl::StatusOr<std::shared_ptr<Session>> session = Open(name);
  if (create && write.expected_epoch.empty() && absl::IsNotFound(session.status())) {
    RETURN_IF_ERROR(
        TrackManager({}, 0, context_.limits).Apply(write.batch, World(), write.expected).status());
    absl::Status created = Create(name).status();
    if (!created.ok() && !absl::IsAlreadyExists(created)) return created;
    session = Open(name);
  }
  return session;
}

absl::StatusOr<std::string> Sessions::Commit(const std::string& name, bool create,
                                             const Write& write) {
  ASSIGN_OR_RETURN(std::shared_ptr<Session> session, OpenToWrite(name, create, write));
  absl::StatusOr<std::string> response = session->Commit(write);
  if (response.ok() || !session->ended() || context_.store.sharing() == nullptr ||
      ReasonOf(response.status()) != reason::kSessionMoved.name) {
    return response;
  }
  // Another server may have deleted or replaced it well before this request was sent.
  ASSIGN_OR_RETURN(session, OpenToWrite(name, create, write));
  return session->Commit(write);
}

absl::StatusOr<SessionHead> Sessions::Create(const std::string& name, const Workspace& workspace,
                                             std::uint64_t revision) {
  RETURN_IF_ERROR(CheckSessionName(name));
  const absl::Time now = context_.clock();
  SessionHead head{name, RandomToken(), revision, now, now};
  RETURN_IF_ERROR(context_.store.Create(head, EncodeSnapshot(workspace)));
  Log(LogLevel::kInfo, "session_created", {{"session", name}});
  return head;
}

absl::Status Sessions::Delete(const std::string& name) {
  // An edit that is under way is refused by the store, which no longer has its epoch.
  return WithBerth(name, [&](std::shared_ptr<Session>& session) -> absl::Status {
    RETURN_IF_ERROR(context_.store.Delete(name));
    if (session != nullptr) session->End();
    session = nullptr;
    Log(LogLevel::kInfo, "session_deleted", {{"session", name}});
    return absl::OkStatus();
  });
}

void Sessions::UnloadIdle(absl::Duration idle) {
  const absl::Time oldest = context_.clock() - idle;
  std::vector<std::pair<std::string, std::shared_ptr<Session>>>
      unloaded;  // Freed outside the lock.
  {
    const absl::MutexLock lock(&mutex_);
    for (auto at = berths_.begin(); at != berths_.end();) {
      const auto listing = at++;
      if (listing->second.used > oldest || listing->second.berth.use_count() > 1) continue;
      Berth& berth = *listing->second.berth;
      {
        const absl::MutexLock berth_lock(&berth.mutex);
        if (berth.session.use_count() > 1) continue;
        if (berth.session != nullptr && !berth.session->LiveTraffic()->empty()) continue;
        if (berth.session != nullptr)
          unloaded.emplace_back(listing->first, std::move(berth.session));
      }
      berths_.erase(listing);
    }
  }
  loaded_ -= unloaded.size();
  for (const auto& [name, session] : unloaded)
    Log(LogLevel::kInfo, "session_unloaded", {{"session", name}});
}

void Sessions::UpdateGauges() {
  context_.metrics.SetLoadedSessions(loaded_);
  const absl::StatusOr<std::uint64_t> count = context_.store.CountSessions();
  context_.metrics.SetStoreUp(count.ok());
  context_.metrics.SetStoreFull(context_.store.Full());
  if (count.ok()) context_.metrics.SetStoredSessions(*count);
}

}  // namespace trackd
