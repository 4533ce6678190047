#include "server/store/postgres/postgres_store.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "proto/codec/reasons.h"
#include "server/store/fullness.h"
#include "server/store/leftovers.h"
#include "server/store/postgres/origin.h"
#include "server/store/postgres/pool.h"
#include "server/store/postgres/refusal_rows.h"
#include "server/store/postgres/reserve_rows.h"
#include "server/store/sql_store.h"
#include "server/store/sqlite_folder.h"
#include "server/store/tables.h"

namespace trackd {
namespace {

// For a connection that is silent although the database answers the monitor.
constexpr absl::Duration kQuickPatience = absl::Seconds(10);
constexpr absl::Duration kSlowPatience = absl::Minutes(5);

constexpr const char* kBeginRead = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
// Each statement sees what was committed while an earlier one waited for a lock. The database takes
// the locks back from a server that freezes or vanishes.
constexpr const char* kBeginWrite =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'";

// Beyond these, loading a session is quicker than catching up.
constexpr std::uint64_t kMaxMissedCommits = 1024;
constexpr std::int64_t kMaxMissedBytes = 64 << 20;

std::int64_t TurnKey(const std::string& name) { return Postgres::LockKey("turn " + name); }

class PostgresStore final : public SqlStore, public Sharing {
 public:
  PostgresStore(const PostgresUrl& url, std::filesystem::path folder, Descriptor lock,
                const StoreLimits& limits, std::unique_ptr<Monitor> monitor)
      : SqlStore(limits),
        folder_(std::move(folder)),
        lock_(std::move(lock)),
        monitor_(std::move(monitor)),
        pool_(url, *monitor_),
        fullness_(std::min<std::int64_t>(1 << 20, Signed(limits.total_bytes / 16))) {}

  absl::Status Backup(absl::FunctionRef<absl::Status(std::string_view)> sink) override {
    return SendCopy(folder_, sink, [&](const std::string& copy) {
      return Transact(Access::kRead,
                      [&](Sql& db) { return CopyStore(db, kStoreFormatVersion, copy); });
    });
  }

  bool Full() const override { return fullness_.full(); }
  void Maintain() override;

  Sharing* sharing() override { return this; }

  void Listen(Listener listener) override { monitor_->Listen(std::move(listener)); }
  bool Reachable() const override { return monitor_->Check().ok(); }
  absl::Status Claim(const std::vector<std::string>& claims) override;
  absl::StatusOr<std::vector<SessionHead>> Heads(const std::vector<std::string>& names) override;
  absl::StatusOr<MissedCommits> ReadSince(const SessionHead& head) override;
  absl::StatusOr<std::string> TokensVersion() override;
  absl::Status TakeTurn(const std::string& name, absl::FunctionRef<absl::Status()> body) override;
  absl::Status Refuse(const SessionHead& head, const RefusedRequest& request,
                      absl::Duration lifetime) override;

 private:
  absl::Status Transact(Access access, Body body) override;
  absl::Status Write(const SessionWrite& write, WriteBody body) override;
  absl::Status Admit(const SessionRows& rows, const SessionHead& head,
                     const NewCommit& commit) override;
  absl::StatusOr<std::int64_t> RoomIn(Sql& db) const;
  void MeasureRoom();
  void Vacuum();
  absl::Status CheckRoom(Sql& db) override;
  absl::Status Announce(Sql& db, std::string_view name) override {
    return monitor_->Announce(db, name);
  }

  const std::filesystem::path folder_;
  const Descriptor lock_;
  const std::unique_ptr<Monitor> monitor_;
  Pool pool_;
  Fullness fullness_;
  absl::Mutex measuring_;  // So that no measurement of the room replaces a later one.
  std::atomic<bool> vacuum_due_ = false;
  std::atomic<std::int64_t> roomy_in_second_ = 0;  // When the store was last found far from full.
};

absl::Status PostgresStore::Transact(Access access, Body body) {
  return pool_.With([&](Postgres& db) {
    const bool quick = access == Access::kLookUp || access == Access::kCommit;
    db.set_patience(quick ? kQuickPatience : kSlowPatience);
    if (access == Access::kLookUp) return body(db);
    return db.Transact(access == Access::kRead ? kBeginRead : kBeginWrite,
                       [&] { return body(db); });
  });
}

absl::Status PostgresStore::Write(const SessionWrite& write, WriteBody body) {
  absl::Status status = Transact(write.access, [&](Sql& db) {
    std::int64_t id = 0;
    RETURN_IF_ERROR(body(db, id));
    if (!write.obsoletes_rows) return absl::OkStatus();
    RETURN_IF_ERROR(DeleteLeftovers(db, id));
    return DeleteUnusedMeshes(db);
  });
  if (IsStoreFull(status)) {
    // Another server, or this one before a restart, may have deleted rows already.
    if (!fullness_.full()) vacuum_due_ = true;
    MeasureRoom();
  } else if (status.ok() && write.obsoletes_rows && fullness_.full()) {
    Vacuum();
    MeasureRoom();
  }
  fullness_.NoteWrite(status);
  return status;
}

void PostgresStore::Vacuum() {
  vacuum_due_ = false;
  const auto vacuum = [](Postgres& db) {
    db.set_patience(kSlowPatience);
    return VacuumWithReserve(db);
  };
  pool_.With(vacuum).IgnoreError();
}

void PostgresStore::MeasureRoom() {
  const absl::MutexLock lock(&measuring_);
  const absl::StatusOr<std::int64_t> room =
      Get(Access::kLookUp, [&](Sql& db) { return RoomIn(db); });
  if (room.ok()) fullness_.NoteRoom(*room);
}

void PostgresStore::Maintain() {
  if (vacuum_due_) Vacuum();
  MeasureRoom();
  if (fullness_.full()) return;
  const auto take = [](Postgres& db) {
    db.set_patience(kQuickPatience);
    return TakeReserve(db);
  };
  pool_.With(take).IgnoreError();
}

absl::Status PostgresStore::Admit(const SessionRows& rows, const SessionHead& head,
                                  const NewCommit& commit) {
  // This fails while another connection has the turn, or is waiting for it.
  ASSIGN_OR_RETURN(
      const std::int64_t free,
      rows.db().Integer("SELECT pg_try_advisory_xact_lock_shared(?)", {TurnKey(head.name)}));
  if (free == 0) return SessionMoved(head.name);
  return CheckNotRefused(rows.db(), head,
                         {commit.author, commit.request_id, commit.receipt.digest});
}

// PostgreSQL's files do not shrink when rows go, so it is the sessions' sizes that count.
absl::StatusOr<std::int64_t> PostgresStore::RoomIn(Sql& db) const {
  ASSIGN_OR_RETURN(const std::int64_t used,
                   db.Integer("SELECT CAST(sum(bytes) AS bigint) FROM sessions"));
  return Signed(limits().total_bytes) - used;
}

absl::Status PostgresStore::CheckRoom(Sql& db) {
  constexpr std::int64_t kFarFromFull = std::int64_t{4} << 30;
  const std::int64_t second = absl::ToUnixSeconds(absl::Now());
  if (roomy_in_second_ == second) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::int64_t room, RoomIn(db));
  if (room > kFarFromFull) roomy_in_second_ = second;
  if (room >= 0) return absl::OkStatus();
  return Error(reason::kStoreFull,
               "the store is at --max-store-mb, and nothing was changed; delete sessions or trim "
               "their history, and try again");
}

absl::Status PostgresStore::Claim(const std::vector<std::string>& claims) {
  return Transact(Access::kCommit, [&](Sql& db) {
    for (const std::string& claim : claims) RETURN_IF_ERROR(Announce(db, kClaim + claim));
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<SessionHead>> PostgresStore::Heads(
    const std::vector<std::string>& names) {
  return Get(Access::kLookUp, [&](Sql& db) {
    return db.Rows(
        "SELECT name, epoch, revision, created_us, updated_us FROM sessions WHERE name = ANY "
        "(CAST(string_to_array(encode(?, 'escape'), ',') AS bytea[]))",
        {absl::StrJoin(names, ",")}, HeadOf);
  });
}

absl::StatusOr<MissedCommits> PostgresStore::ReadSince(const SessionHead& head) {
  bool gone_back = false;
  auto result = Get(Access::kRead, [&](Sql& db) -> absl::StatusOr<MissedCommits> {
    MissedCommits missed;
    std::int64_t id = 0;
    std::int64_t bytes = 0;
    RETURN_IF_ERROR(db.Query(
        "SELECT name, epoch, revision, created_us, updated_us, id, (SELECT CAST(sum(bytes) AS "
        "bigint) FROM commits WHERE session = id AND revision > ?3) FROM sessions "
        "WHERE name = ?1 AND epoch = ?2",
        {head.name, head.epoch, Signed(head.revision)}, [&](const Sql::Row& row) {
          missed.head = HeadOf(row);
          id = row.Integer(5);
          bytes = row.Integer(6);
          return absl::OkStatus();
        }));
    const std::uint64_t last = missed.head.revision;
    gone_back = id != 0 && last < head.revision;
    if (id == 0 || gone_back) return SessionMoved(head.name);
    if (last == head.revision) return missed;
    if (last - head.revision > kMaxMissedCommits || bytes > kMaxMissedBytes)
      return Error(reason::kRevisionNotKept, "revision {} is too far behind", head.revision);
    const SessionRows rows(db, id);
    ASSIGN_OR_RETURN(std::vector<std::string> infos, rows.ReadInfos(head.revision + 1, last));
    RETURN_IF_ERROR(rows.Replay(
        RecordKind::kChange, Signed(head.revision + 1), Signed(last), [&](const Parts& change) {
          missed.commits.push_back({std::move(infos[missed.commits.size()]), change});
          return absl::OkStatus();
        }));
    return missed;
  });
  // Only a restore can take a revision away and leave the epoch.
  if (gone_back) RETURN_IF_ERROR(Transact(Access::kCommit, ForgetOrigin));
  return result;
}

absl::StatusOr<std::string> PostgresStore::TokensVersion() {
  return Get(Access::kLookUp, [](Sql& db) -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(
        const std::vector<std::string> sums,
        db.Texts(
            "SELECT coalesce(sha256(string_agg(id || int8send(unconfirmed), ' ' ORDER BY id)), "
            "'') || int8send((SELECT count(*) FROM restored)) FROM tokens"));
    // The tokens of a dump that has just been loaded are yet to be suspended.
    RETURN_IF_ERROR(CheckNotReloaded(db));
    return sums.at(0);
  });
}

absl::Status PostgresStore::TakeTurn(const std::string& name,
                                     absl::FunctionRef<absl::Status()> body) {
  return pool_.With([&](Postgres& db) {
    db.set_patience(kQuickPatience);
    const absl::Cleanup give_up = [&] {
      constexpr const char* kGiveUp =
          "SELECT pg_advisory_unlock_all(); RESET idle_session_timeout; "
          "RESET idle_in_transaction_session_timeout";
      if (!db.Script(kGiveUp).ok()) db.Close();
    };
    // Before version 17, PostgreSQL refuses Admit's shared lock even to the turn's holder while
    // another waits for the turn, unless the holder has that lock already.
    RETURN_IF_ERROR(db.Script(fmt::format(
        "SET idle_session_timeout = '5s'; SET idle_in_transaction_session_timeout = '5s'; "
        "SELECT pg_advisory_lock({0}); SELECT pg_advisory_lock_shared({0})",
        TurnKey(name))));
    return body();
  });
}

absl::Status PostgresStore::Refuse(const SessionHead& head, const RefusedRequest& request,
                                   absl::Duration lifetime) {
  const bool keep = !request.request_id.empty();
  RETURN_IF_ERROR(Transact(keep ? Access::kCommit : Access::kLookUp, [&](Sql& db) -> absl::Status {
    // The lock waits out a commit that is under way, which may be another try of this request.
    ASSIGN_OR_RETURN(
        const std::int64_t current,
        db.Integer(keep ? "SELECT 1 FROM sessions WHERE name = ? AND epoch = ? AND revision = ? "
                          "FOR UPDATE"
                        : "SELECT 1 FROM sessions WHERE name = ? AND epoch = ? AND revision = ?",
                   {head.name, head.epoch, Signed(head.revision)}));
    if (current == 0) return SessionMoved(head.name);
    if (!keep) return absl::OkStatus();
    RETURN_IF_ERROR(CheckNotRefused(db, head, request));
    return PutRefusal(db, head, request, lifetime);
  }));
  return request.status;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(const PostgresUrl& url,
                                                         const std::filesystem::path& folder,
                                                         const StoreLimits& limits) {
  absl::StatusOr<Descriptor> lock = LockFolder(folder);
  if (!lock.ok()) return Within(fmt::format("--data {}", folder.string()), lock.status());
  absl::StatusOr<std::unique_ptr<Monitor>> monitor = Monitor::Start(url);
  if (!monitor.ok()) return Within("the store at " + url.shown(), monitor.status());
  auto store =
      std::make_unique<PostgresStore>(url, folder, *std::move(lock), limits, *std::move(monitor));
  store->Maintain();
  return store;
}

}  // namespace trackd
