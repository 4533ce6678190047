// The store's tables, in the SQL that SQLite and PostgreSQL have in common.
#pragma once

#include "server/store/session_rows.h"

namespace trackd {

// What a connection is wanted for.
enum class Access : std::uint8_t {
  kLookUp,  // One quick statement that reads. It never waits for a long read.
  kRead,    // Any number, which see the store at one moment.
  kCommit,  // A transaction of quick statements.
  kWrite,   // A transaction whose statements may be slow.
};

// What a write is for. One that frees room, or is tiny, may use what the store keeps in reserve.
enum class Space : std::uint8_t { kGrows, kFrees };

// Writers may run side by side. So each begins by writing its session's row, which locks that. Or
// they take turns, so each writes what is large before it makes that visible: see leftovers.h.
class SqlStore : public Store {
 public:
  absl::Status Create(const SessionHead& head, const Snapshot& snapshot) override;
  absl::Status Append(const SessionHead& head, const NewCommit& commit) override;
  absl::Status Compact(const SessionHead& head, const Snapshot& snapshot, const Retention& keep,
                       std::optional<absl::Time> receipts_since) override;
  absl::Status Delete(const std::string& name) override;
  absl::StatusOr<SessionHead> Load(const std::string& name,
                                   absl::FunctionRef<absl::Status(const Parts&)> replay) override;
  absl::StatusOr<std::vector<SessionHead>> List(const std::string& after, size_t limit) override;
  absl::StatusOr<std::uint64_t> CountSessions() override;
  absl::StatusOr<std::string> GetMesh(const std::string& hash) override;
  absl::StatusOr<std::optional<Receipt>> FindReceipt(const SessionHead& head,
                                                     const std::string& author,
                                                     const std::string& request_id) override;
  absl::StatusOr<std::optional<std::string>> Cancel(const RequestKey& request,
                                                    absl::Time now) override;
  absl::Status CheckNotCancelled(const RequestKey& request) override;
  absl::StatusOr<LoggedCommit> ReadCommit(const SessionHead& head, std::uint64_t revision) override;
  absl::Status ScanCommits(const SessionHead& head, const std::string& author,
                           absl::FunctionRef<bool(std::string_view)> visit) override;
  absl::Status PutCheckpoint(const SessionHead& head, const Checkpoint& checkpoint,
                             const Snapshot& snapshot) override;
  absl::StatusOr<std::vector<Checkpoint>> ListCheckpoints(const SessionHead& head) override;
  absl::StatusOr<Parts> ReadCheckpoint(const SessionHead& head, std::uint64_t revision) override;
  absl::Status DeleteCheckpoint(const SessionHead& head, const std::string& name) override;
  absl::Status PutToken(const StoredToken& token) override;
  absl::StatusOr<std::vector<StoredToken>> ListTokens() override;
  absl::Status ConfirmToken(const std::string& id) override;
  absl::Status DeleteToken(const std::string& id) override;
  absl::StatusOr<bool> WasRestored() override;
  absl::Status AllowNoTokens() override;

 protected:
  using Body = absl::FunctionRef<absl::Status(Sql&)>;
  using SessionBody = absl::FunctionRef<absl::Status(const SessionRows&)>;

  // It sets `id` to its session's before it writes any other row.
  using WriteBody = absl::FunctionRef<absl::Status(Sql&, std::int64_t& id)>;

  struct SessionWrite {
    const std::string& name;
    Space space = Space::kGrows;
    bool obsoletes_rows = false;
    Access access = Access::kWrite;
  };

  explicit SqlStore(const StoreLimits& limits) : limits_(limits) {}

  // Commits what `body` does if it returns OK, and else rolls it back.
  virtual absl::Status Transact(Access access, Body body) = 0;

  // The same for a write to a session, which may be long. It also deletes the write's leftovers.
  virtual absl::Status Write(const SessionWrite& write, WriteBody body) = 0;

  // An engine's own reasons to turn down a commit whose session is locked, or any write that grows.
  virtual absl::Status Admit(const SessionRows& /*rows*/, const SessionHead& /*head*/,
                             const NewCommit& /*commit*/) {
    return absl::OkStatus();
  }
  virtual absl::Status CheckRoom(Sql& /*db*/) { return absl::OkStatus(); }

  // Tells other servers of a change to a session, or to Sharing::kTokens, once it is committed.
  virtual absl::Status Announce(Sql& /*db*/, std::string_view /*name*/) { return absl::OkStatus(); }

  // Transact() for a body that has a result.
  template <typename Reader, typename Result = std::invoke_result_t<Reader, Sql&>>
  Result Get(Access access, const Reader& read) {
    Result result;
    absl::Status status = Transact(access, [&](Sql& db) { return (result = read(db)).status(); });
    if (!status.ok()) return status;
    return result;
  }

  // From the columns name, epoch, revision, created_us and updated_us.
  static SessionHead HeadOf(const Sql::Row& row);

  const StoreLimits& limits() const { return limits_; }

 private:
  static absl::Status CheckNotCancelledIn(Sql& db, const RequestKey& request);

  absl::Status ReadSession(const SessionHead& head, SessionBody body);
  absl::Status WriteSession(const SessionWrite& write, const SessionHead& head, SessionBody body);
  absl::Status CheckSize(const SessionHead& head, std::int64_t bytes) const;
  // Writes a large commit's records, which are invisible until its session's revision moves.
  absl::Status PutAhead(Sql& db, const SessionHead& head, const NewCommit& commit,
                        std::int64_t& id);
  absl::Status ChangeTokens(const char* sql, Sql::Values values);

  const StoreLimits limits_;
};

}  // namespace trackd
