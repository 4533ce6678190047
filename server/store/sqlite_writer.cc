#include "server/store/sqlite_writer.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "server/store/fullness.h"
#include "server/store/sqlite_folder.h"
#include "server/store/sqlite_schema.h"

namespace trackd {
namespace {

// SQLite's own default. A small disk has less, so that its reserve can take the whole log.
constexpr std::int64_t kCheckpointBytes = 4 << 20;
// A log grows longer than this only behind a long read, and would hold up the writers for too long.
constexpr std::int64_t kLongLogBytes = 16 << 20;
// With this much spare, the disk is measured only at checkpoints and not at each commit.
constexpr std::int64_t kAmpleBytes = 1 << 30;

}  // namespace

// One write. It has the connection except while it lets others go first, in CallPace().
class SqliteWriter::Turn final : public Sql {
 public:
  Turn(SqliteWriter& writer, Space space) : writer_(writer), lock_(writer.Lock()), space_(space) {
    if (space_ == Space::kFrees) ++writer_.reserve_users_;
  }

  ~Turn() override {
    writer_.db_->RollBack();
    for (const std::string& name : shared_)
      writer_.shared_locks_.erase(writer_.shared_locks_.find(name));
    if (space_ == Space::kFrees) --writer_.reserve_users_;
    if (!released_reserve_ || writer_.reserve_users_ > 0) return;
    writer_.EmptyLog();
    writer_.reserve_.Take();
  }

  absl::Status Begin() {
    if (space_ == Space::kFrees) {
      ASSIGN_OR_RETURN(const Usage usage, writer_.Measure());
      pages_bytes_ = usage.pages_bytes;
      if (writer_.DiskIsTight()) {
        writer_.reserve_.Release();
        released_reserve_ = true;
        writer_.EmptyLog();
      }
    }
    work_bytes_ = 0;
    return writer_.db_->Run("BEGIN IMMEDIATE");
  }

  absl::Status Commit() {
    RETURN_IF_ERROR(writer_.Admit(space_, pages_bytes_));
    RETURN_IF_ERROR(writer_.db_->Run("COMMIT"));
    writer_.CheckpointLog();
    return absl::OkStatus();
  }

  bool sliced() const { return sliced_; }

  absl::Status Script(const std::string& sql) override { return writer_.db_->Script(sql); }
  absl::Status Query(const char* sql, Values values, Visitor visit) override {
    return writer_.db_->Query(sql, values, visit);
  }

  absl::Status ShareLock(std::string_view name) override {
    if (shared_.emplace(name).second) writer_.shared_locks_.emplace(name);
    return absl::OkStatus();
  }
  absl::StatusOr<bool> TryLock(std::string_view name) override {
    return writer_.shared_locks_.count(name) == shared_.count(name);
  }

  bool WritesInSlices() const override { return true; }

  absl::Status CallPace(std::int64_t bytes) override {
    work_bytes_ += bytes;
    if (work_bytes_ < std::min(kSliceBytes, writer_.reserve_.size() / 4)) return absl::OkStatus();
    sliced_ = true;
    RETURN_IF_ERROR(Commit());
    lock_.unlock();
    writer_.CheckpointLongLog();
    // A mutex alone would mostly go back to the thread that has just had it.
    const std::uint64_t ahead = writer_.arrived_++;
    lock_.lock();
    writer_.served_more_.wait(lock_, [&] { return writer_.served_ >= ahead; });
    ++writer_.served_;
    writer_.served_more_.notify_all();
    return Begin();
  }

 private:
  SqliteWriter& writer_;
  std::unique_lock<std::mutex> lock_;
  const Space space_;
  std::set<std::string, std::less<>> shared_;
  std::int64_t work_bytes_ = 0;   // In this slice.
  std::int64_t pages_bytes_ = 0;  // The database's size before this slice, if the write frees room.
  bool released_reserve_ = false;
  bool sliced_ = false;
};

SqliteWriter::SqliteWriter(const std::filesystem::path& folder, std::uint64_t max_bytes)
    : path_(folder / kDatabaseName), max_bytes_(Signed(max_bytes)), reserve_(folder) {}

absl::StatusOr<std::unique_ptr<SqliteWriter>> SqliteWriter::Open(
    const std::filesystem::path& folder, std::uint64_t max_bytes) {
  std::unique_ptr<SqliteWriter> writer(new SqliteWriter(folder, max_bytes));
  // Even opening needs room, for the log and its index.
  DiskReserve& reserve = writer->reserve_;
  if (reserve.FreeOnDisk() < reserve.size()) reserve.Release();
  const absl::Status status = writer->Connect();
  if (status.ok() || IsStoreFull(status)) reserve.Take();
  RETURN_IF_ERROR(status);
  return writer;
}

absl::Status SqliteWriter::Connect() {
  ASSIGN_OR_RETURN(db_, Sqlite::Open(path_));
  RETURN_IF_ERROR(PrepareSchema(*db_));
  ASSIGN_OR_RETURN(page_bytes_, db_->Integer("PRAGMA page_size"));
  ASSIGN_OR_RETURN(const Usage usage, Measure());
  ASSIGN_OR_RETURN(const bool can_shrink, db_->Integer("PRAGMA auto_vacuum"));
  if (!can_shrink && usage.spare_bytes > usage.pages_bytes + 2 * reserve_.size()) {
    db_.reset();
    // The store works without this, and the next start tries again.
    RewriteToShrink(path_.parent_path()).IgnoreError();
    ASSIGN_OR_RETURN(db_, Sqlite::Open(path_));
    RETURN_IF_ERROR(UseWriteAheadLog(*db_));
  }
  // Overwriting what is deleted would need as much room in the log as it is to free.
  RETURN_IF_ERROR(db_->Script(fmt::format(
      "PRAGMA max_page_count = {}; PRAGMA secure_delete = FAST; PRAGMA temp_store = MEMORY",
      max_bytes_ / page_bytes_)));
  db_->TidyOnClose();
  db_->LeaveCheckpointsToCaller();
  ASSIGN_OR_RETURN(checkpointer_, Sqlite::Open(path_));
  RETURN_IF_ERROR(UseWriteAheadLog(*checkpointer_));
  EmptyLog();
  return absl::OkStatus();
}

std::unique_lock<std::mutex> SqliteWriter::Lock() {
  ++arrived_;
  std::unique_lock lock(mutex_);
  ++served_;
  served_more_.notify_all();
  return lock;
}

absl::Status SqliteWriter::LookUp(Body body) {
  const std::unique_lock lock = Lock();
  return body(*db_);
}

absl::Status SqliteWriter::Write(Space space, Body body, bool* sliced) {
  Turn turn(*this, space);
  const absl::Cleanup report = [&] {
    if (sliced != nullptr) *sliced = turn.sliced();
  };
  RETURN_IF_ERROR(turn.Begin());
  RETURN_IF_ERROR(body(turn));
  return turn.Commit();
}

absl::StatusOr<SqliteWriter::Usage> SqliteWriter::Measure() {
  ASSIGN_OR_RETURN(const std::int64_t pages, db_->Integer("PRAGMA page_count"));
  ASSIGN_OR_RETURN(const std::int64_t unused, db_->Integer("PRAGMA freelist_count"));
  std::error_code error;
  const std::int64_t file_bytes = Signed(std::filesystem::file_size(path_, error));
  const std::int64_t growth =
      error ? 0 : std::max<std::int64_t>(pages * page_bytes_ - file_bytes, 0);
  spare_bytes_ = reserve_.FreeOnDisk() + reserve_.held() - growth;
  return Usage{pages * page_bytes_, unused * page_bytes_, spare_bytes_};
}

// A commit that fits in the log must also fit in the main file, or the log could never be emptied.
absl::Status SqliteWriter::Admit(Space space, std::int64_t pages_bytes_before) {
  if (spare_bytes_ > kAmpleBytes) return absl::OkStatus();
  if (DiskIsTight()) RETURN_IF_ERROR(db_->Flush());
  ASSIGN_OR_RETURN(const Usage usage, Measure());
  if (space == Space::kGrows)
    return usage.spare_bytes >= reserve_.size() ? absl::OkStatus() : NoRoom();
  const bool grew = usage.pages_bytes > pages_bytes_before;
  return !grew || usage.spare_bytes >= reserve_.size() / 4 ? absl::OkStatus() : NoRoom();
}

// A checkpoint that fails loses nothing, and the next commit brings another.
void SqliteWriter::CheckpointLog() {
  const std::int64_t bytes = db_->log_pages() * page_bytes_;
  if (bytes < log_bytes_.exchange(bytes)) checkpointed_bytes_ = 0;  // The log has begun again.
  if (bytes < std::min(kCheckpointBytes, reserve_.size() / 4)) return;
  if (bytes - checkpointed_bytes_ <= kLongLogBytes)
    checkpointed_bytes_ = db_->Checkpoint() * page_bytes_;
  Measure().IgnoreError();
}

void SqliteWriter::CheckpointLongLog() {
  if (log_bytes_ - checkpointed_bytes_ <= kLongLogBytes) return;
  const std::lock_guard lock(checkpoint_mutex_);
  checkpointed_bytes_ = checkpointer_->Checkpoint() * page_bytes_;
}

void SqliteWriter::EmptyLog() {
  if (log_bytes_ - checkpointed_bytes_ <= kLongLogBytes && db_->EmptyLog())
    log_bytes_ = checkpointed_bytes_ = 0;
}

std::int64_t SqliteWriter::Reclaim(std::int64_t most_bytes) {
  constexpr std::int64_t kStepPages = 32;
  const auto shrink = [&](Sql& db) -> absl::Status {
    const std::string step = fmt::format("PRAGMA incremental_vacuum({})", kStepPages);
    for (; most_bytes > 0; most_bytes -= kStepPages * page_bytes_) {
      RETURN_IF_ERROR(db.Script(step));
      RETURN_IF_ERROR(db.CallPace(kStepPages * page_bytes_));
    }
    return absl::OkStatus();
  };
  std::unique_lock lock = Lock();
  Usage usage = Measure().value_or(Usage());
  // Once begun, it goes on until no page is unused.
  reclaiming_ = usage.unused_bytes >= kStepPages * page_bytes_ &&
                (reclaiming_ || usage.unused_bytes > usage.spare_bytes - reserve_.size()) &&
                db_->Integer("PRAGMA auto_vacuum").value_or(0) != 0;
  if (reclaiming_ && most_bytes > 0) {
    most_bytes = std::min(most_bytes, usage.unused_bytes);
    lock.unlock();
    Write(Space::kFrees, shrink).IgnoreError();
    lock = Lock();
  }
  if (DiskIsTight() || reclaiming_) EmptyLog();
  if (reserve_users_ == 0) reserve_.Take();
  usage = Measure().value_or(usage);
  return usage.unused_bytes +
         std::min(usage.spare_bytes - reserve_.size(), max_bytes_ - usage.pages_bytes);
}

}  // namespace trackd
