#include "server/store/postgres/pool.h"

#include "absl/cleanup/cleanup.h"
#include "core/errors/errors.h"

namespace trackd {
namespace {

struct Loan {
  const Pool* pool = nullptr;
  Postgres* db = nullptr;
};

thread_local Loan current_loan;

}  // namespace

absl::StatusOr<std::unique_ptr<Postgres>> Pool::Take() {
  constexpr absl::Duration kPatience = absl::Seconds(10);
  const absl::MutexLock lock(&mutex_);
  const auto any = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return !free_.empty(); };
  if (!mutex_.AwaitWithTimeout(absl::Condition(&any), kPatience)) {
    return Error(reason::kStoreUnavailable,
                 "all {} connections to the database are busy; try again", kMaxConnections);
  }
  std::unique_ptr<Postgres> db = std::move(free_.back());
  free_.pop_back();
  return db;
}

absl::Status Pool::With(absl::FunctionRef<absl::Status(Postgres&)> body) {
  if (current_loan.pool == this) return body(*current_loan.db);
  RETURN_IF_ERROR(monitor_.Check());
  ASSIGN_OR_RETURN(std::unique_ptr<Postgres> db, Take());
  const absl::Cleanup give_back = [&, outer = current_loan] {
    current_loan = outer;
    // An exception may have left a transaction open.
    if (db != nullptr && !db->Reusable()) db.reset();
    const absl::MutexLock lock(&mutex_);
    free_.insert(db != nullptr ? free_.end() : free_.begin(), std::move(db));
  };
  if (db == nullptr || !db->Reusable()) {
    db.reset();
    const std::uint64_t outages = monitor_.outages();
    RETURN_IF_ERROR(monitor_.Check());
    ASSIGN_OR_RETURN(
        db, Postgres::Connect(url_, [this, outages] { return monitor_.outages() != outages; }));
  }
  current_loan = {this, db.get()};
  return body(*db);
}

}  // namespace trackd
