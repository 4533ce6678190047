// All of a server's sessions: each is loaded when it is asked for, and leaves memory when idle.
#pragma once

#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "server/session/session.h"

namespace trackd {

absl::Status CheckSessionName(std::string_view name);

// Thread-safe. Loading or writing one session never holds up queries to another.
class Sessions {
 public:
  explicit Sessions(SessionContext context) : context_(std::move(context)) {}

  // NOT_FOUND if it does not exist.
  absl::StatusOr<std::shared_ptr<Session>> Open(const std::string& name);

  // Its current view: see Session::AtLeast().
  absl::StatusOr<std::shared_ptr<const View>> Read(const std::string& name,
                                                   std::uint64_t min_revision = 0);

  // These two first catch up with a shared store, so they fail while that is down.
  absl::StatusOr<std::shared_ptr<Session>> OpenLatest(const std::string& name);
  absl::StatusOr<std::shared_ptr<const View>> ReadLatest(const std::string& name);

  // Null unless it is in memory and has not ended. Asking is no use of it.
  std::shared_ptr<Session> Loaded(const std::string& name);

  // With those that are being loaded.
  std::vector<std::string> LoadedNames();

  // Session::Commit() by name. With `create`, a session that is new is created, but only for a
  // write that it will accept.
  absl::StatusOr<std::string> Commit(const std::string& name, bool create, const Write& write);

  // Creates a session with a new epoch, that holds `workspace` at `revision`. Its meshes must be in
  // the store. ALREADY_EXISTS if the name is taken.
  absl::StatusOr<SessionHead> Create(const std::string& name, const Workspace& workspace = {},
                                     std::uint64_t revision = 0);

  absl::Status Delete(const std::string& name);

  // Drops from memory the sessions that nobody is using, or has used for `idle`, and that have no
  // bodies.
  void UnloadIdle(absl::Duration idle);

  // Brings the metrics of the store and its sessions up to date.
  void UpdateGauges();

  const SessionContext& context() const { return context_; }

 private:
  // Where a name's session lives. Its mutex is held while the session is loaded or deleted.
  struct Berth {
    absl::Mutex mutex;
    std::shared_ptr<Session> session ABSL_GUARDED_BY(mutex);

    bool Vacant() {
      const absl::MutexLock lock(&mutex);
      return session == nullptr;
    }
  };

  struct Listing {
    std::shared_ptr<Berth> berth = std::make_shared<Berth>();
    absl::Time used;
  };

  // Runs `body` with the name's berth locked, and then forgets the berth if it is empty.
  absl::Status WithBerth(const std::string& name,
                         absl::FunctionRef<absl::Status(std::shared_ptr<Session>&)> body);

  absl::StatusOr<std::shared_ptr<Session>> OpenToWrite(const std::string& name, bool create,
                                                       const Write& write);

  const SessionContext context_;
  std::atomic<std::uint64_t> loaded_ = 0;
  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, Listing> berths_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace trackd
