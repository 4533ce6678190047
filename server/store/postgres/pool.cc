#include "server/store/postgres/pool.h"

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "proto/codec/reasons.h"

namespace trackd {
namespace {

struct Loan {
  const Pool* pool = nullptr;
  Postgres* db = nullptr;
};

thread_local Loan current_loan;

constexpr absl::Duration kLoanPatience = absl::Seconds(10);

}  // namespace

absl::StatusOr<std::unique_ptr<Postgres>> Pool::Take() {
  const absl::MutexLock lock(&mutex_);
  const auto any = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return !free_.empty(); };
  if (!mutex_.AwaitWithTimeout(absl::Condition(&any), kLoanPatience)) {
    return Error(reason::kStoreUnavailable,
                 "all {} connections to the database are busy; try again", kMaxConnections);
  }
  std::unique_ptr<Postgres> db = std::move(free_.back());
  free_.pop_back();
  if (db != nullptr) ++in_use_;
  return db;
}

absl::StatusOr<std::unique_ptr<Postgres>> Pool::Connect() const {
  const std::uint64_t outages = monitor_.outages();
  RETURN_IF_ERROR(monitor_.Check());
  ASSIGN_OR_RETURN(std::unique_ptr<Postgres> db, Postgres::Connect(url_, [this, outages] {
                     return monitor_.outages() != outages;
                   }));
  // After a failover, this may get to the new primary before the monitor has missed the old one.
  ASSIGN_OR_RETURN(const Origin origin, Origin::Of(*db));
  RETURN_IF_ERROR(origin.Check().status());
  return db;
}

std::unique_ptr<Postgres> Pool::AwaitOpen() {
  const absl::MutexLock lock(&mutex_);
  const auto any = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return !free_.empty() && free_.back() != nullptr;
  };
  const auto settled = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return any() || in_use_ == 0; };
  mutex_.AwaitWithTimeout(absl::Condition(&settled), kLoanPatience);
  if (!any()) return nullptr;
  std::unique_ptr<Postgres> db = std::move(free_.back());
  free_.pop_back();
  free_.insert(free_.begin(), nullptr);
  ++in_use_;
  return db;
}

absl::Status Pool::With(absl::FunctionRef<absl::Status(Postgres&)> body) {
  if (current_loan.pool == this) return body(*current_loan.db);
  RETURN_IF_ERROR(monitor_.Check());
  ASSIGN_OR_RETURN(std::unique_ptr<Postgres> db, Take());
  const absl::Cleanup give_back = [&, outer = current_loan] {
    current_loan = outer;
    const bool was_open = db != nullptr;
    // An exception may have left a transaction open.
    if (was_open && !db->Reusable()) db.reset();
    const absl::MutexLock lock(&mutex_);
    if (was_open) --in_use_;
    free_.insert(db != nullptr ? free_.end() : free_.begin(), std::move(db));
  };
  if (db != nullptr && !db->Reusable()) {
    db.reset();
    const absl::MutexLock lock(&mutex_);
    --in_use_;
  }
  if (db == nullptr) {
    absl::StatusOr<std::unique_ptr<Postgres>> made = Connect();
    absl::Status failure = made.status();
    if (made.ok()) {
      db = *std::move(made);
      const absl::MutexLock lock(&mutex_);
      ++in_use_;
    } else if (monitor_.Check().ok()) {
      db = AwaitOpen();  // The database is there, so it may only be out of connection slots.
    }
    if (db == nullptr) return failure;
  }
  current_loan = {this, db.get()};
  return body(*db);
}

}  // namespace trackd
