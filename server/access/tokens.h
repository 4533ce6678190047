// Who a caller is, and what it may do.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/store/store.h"

namespace trackd {

namespace v1 {
class Token;
}

// The numbers are trackd.v1.Role's.
enum class Role : std::uint8_t { kViewer = 1, kBot = 2, kEditor = 3, kAdmin = 4 };

struct Caller {
  std::string author;
  std::string token_id;  // Empty on a server that has no tokens.
  Role role = Role::kAdmin;
  std::vector<std::string> sessions;  // In order. Empty means all.

  bool MayUse(const std::string& session) const;

  // Each is PERMISSION_DENIED if it does not hold.
  absl::Status CheckRole(Role least) const;
  absl::Status CheckScope(const std::string& session) const;
  absl::Status CheckUnscoped() const;
};

// The store's tokens, held in memory so that checking one never waits for the disk. Thread-safe.
class Tokens {
 public:
  // `admin_secret`, unless empty, is an admin's token that comes from the configuration.
  static absl::StatusOr<std::unique_ptr<Tokens>> Load(Store& store,
                                                      const std::string& admin_secret);

  // Takes in what other servers have done to a shared store's tokens.
  absl::Status Refresh();

  // Whether there are any, or have been since the start, or may have been before a restore, and so
  // callers need one.
  bool Required() const;

  // Whether a restore has left tokens that are not confirmed, or nobody who can manage tokens.
  bool AwaitAdmin() const;

  // `bearer` is the token that was sent. `own_name` counts only if no token is needed.
  absl::StatusOr<Caller> Identify(std::string_view bearer, std::string_view own_name) const;

  // Whether a caller that was identified earlier would still be let in.
  bool StillHolds(const Caller& caller) const;

  // Gives `token` its id, and returns its secret.
  absl::StatusOr<std::string> Create(v1::Token& token);

  absl::Status Revoke(const std::string& id);

  // Lets a token work again after a restore.
  absl::Status Confirm(const std::string& id);

  // The stored ones, in order of id.
  std::vector<v1::Token> List() const;

 private:
  struct Entry {
    Caller caller;
    std::string hash;
    std::string info;
    bool unconfirmed = false;
  };

  explicit Tokens(Store& store) : store_(store) {}

  static absl::StatusOr<Entry> EntryOf(const StoredToken& token);

  absl::Status Reload() ABSL_EXCLUSIVE_LOCKS_REQUIRED(change_mutex_);

  // Runs `body` with the latest tokens, while no other thread or server can change them.
  absl::Status Change(absl::FunctionRef<absl::Status()> body);

  // NOT_FOUND unless it is a stored token.
  absl::Status CheckStored(const std::string& id) const;

  // Whether a token other than this one can manage tokens.
  bool HasAdminBesides(const std::string& id) const;

  Store& store_;
  absl::Mutex change_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);  // Held while the store is written.
  std::optional<std::string> version_ ABSL_GUARDED_BY(change_mutex_);  // Of a shared store's.
  std::atomic<std::uint64_t> refreshes_ = 0;                           // How many have begun.
  absl::Status refreshed_ ABSL_GUARDED_BY(change_mutex_);              // How the latest ended.
  mutable absl::Mutex mutex_;
  bool required_ ABSL_GUARDED_BY(mutex_) = false;
  bool restored_ ABSL_GUARDED_BY(mutex_) = false;
  std::map<std::string, Entry, std::less<>> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace trackd
