#include "server/store/postgres/monitor.h"

#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"
#include "server/observability/log.h"
#include "server/store/postgres/schema.h"
#include "server/store/tables.h"

namespace trackd {
namespace {

constexpr absl::Duration kAskEvery = absl::Milliseconds(500);
constexpr absl::Duration kPatience = absl::Seconds(3);
constexpr absl::Duration kConnectEvery = absl::Milliseconds(200);
constexpr absl::Duration kCheckStopEvery = absl::Milliseconds(100);

}  // namespace

absl::StatusOr<Monitor::Link> Monitor::Subscribe(std::unique_ptr<Postgres> db, Sighting& sighting) {
  ASSIGN_OR_RETURN(const std::int64_t serving, db->Integer("SELECT pg_try_advisory_lock_shared(?)",
                                                           {Postgres::LockKey(kServingLock)}));
  if (serving == 0) return Error(reason::kStoreUnavailable, "it is being moved or restored");
  ASSIGN_OR_RETURN(const Origin origin, Origin::Of(*db));
  ASSIGN_OR_RETURN(sighting, origin.Recover(sighting));
  db->set_patience(kPatience);
  // The database drops a server that has frozen or vanished, as notices would pile up for it.
  RETURN_IF_ERROR(db->Script("SET idle_session_timeout = '10s'; LISTEN trackd"));
  return Link{std::move(db), origin};
}

absl::StatusOr<Monitor::Link> Monitor::Reconnect() {
  ASSIGN_OR_RETURN(std::unique_ptr<Postgres> db, Postgres::Connect(url_));
  ASSIGN_OR_RETURN(const std::int64_t version, CheckSchema(*db));
  if (version < kStoreFormatVersion) {
    // This server has seen a later format, so the database has gone back.
    RETURN_IF_ERROR(PrepareSchema(*db, /*restored=*/true));
  }
  return Subscribe(std::move(db), sighting_);
}

absl::StatusOr<std::unique_ptr<Monitor>> Monitor::Start(const PostgresUrl& url) {
  ASSIGN_OR_RETURN(std::unique_ptr<Postgres> db, Postgres::ConnectFirst(url));
  RETURN_IF_ERROR(PrepareSchema(*db));
  Sighting sighting;
  ASSIGN_OR_RETURN(Link link, Subscribe(std::move(db), sighting));
  return std::unique_ptr<Monitor>(new Monitor(url, std::move(link), std::move(sighting)));
}

Monitor::Monitor(PostgresUrl url, Link link, Sighting sighting)
    : url_(std::move(url)),
      sender_(RandomToken()),
      sighting_(std::move(sighting)),
      thread_(&Monitor::Run, this, std::move(link)) {}

Monitor::~Monitor() { stop_.Notify(); }

void Monitor::Listen(Sharing::Listener listener) {
  const absl::MutexLock lock(&mutex_);
  listener_ = std::move(listener);
}

absl::Status Monitor::Announce(Sql& db, std::string_view name) const {
  return db.Run("SELECT pg_notify('trackd', encode(? || ?, 'escape'))", {sender_, name});
}

absl::Status Monitor::Check() const {
  const absl::ReaderMutexLock lock(&mutex_);
  return status_;
}

void Monitor::Run(Link first) {
  Report(Relay(first));
  first.db.reset();
  while (!stop_.WaitForNotificationWithTimeout(kConnectEvery)) {
    const absl::StatusOr<Link> link = Reconnect();
    Report(link.status());
    if (link.ok()) Report(Relay(*link));
  }
}

// Returns OK when it is time to stop, and else why the connection failed.
absl::Status Monitor::Relay(const Link& link) {
  Postgres& db = *link.db;
  auto ask_at = std::chrono::steady_clock::now();
  while (!stop_.HasBeenNotified()) {
    if (std::chrono::steady_clock::now() >= ask_at) {
      ASSIGN_OR_RETURN(sighting_, link.origin.Check(sighting_));
      Tell("");
      ask_at = std::chrono::steady_clock::now() + absl::ToChronoNanoseconds(kAskEvery);
    }
    ASSIGN_OR_RETURN(const std::vector<std::string> notices, db.AwaitNotices(kCheckStopEvery));
    for (const std::string& notice : notices) {
      if (notice.size() > sender_.size() && !notice.starts_with(sender_))
        Tell(notice.substr(sender_.size()));
    }
  }
  return absl::OkStatus();
}

void Monitor::Tell(const std::string& name) {
  const absl::ReaderMutexLock lock(&mutex_);
  if (listener_) listener_(name);
}

void Monitor::Report(const absl::Status& status) {
  const absl::Status now =
      status.ok() ? status : Error(reason::kStoreUnavailable, "{}", MessageOf(status));
  absl::Status before;
  {
    const absl::MutexLock lock(&mutex_);
    before = std::exchange(status_, now);
  }
  if (now == before) return;
  if (before.ok()) ++outages_;
  if (now.ok()) {
    Log(LogLevel::kInfo, "store_up");
  } else {
    Log(LogLevel::kError, "store_down", {{"error", MessageOf(now)}});
  }
}

}  // namespace trackd
