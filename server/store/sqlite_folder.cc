#include "server/store/sqlite_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"
#include "server/store/session_rows.h"
#include "server/store/sqlite_schema.h"
#include "server/store/tables.h"

namespace trackd {
namespace {

namespace fs = std::filesystem;

// Files of this name are copies in the making. A server that was killed may have left some.
constexpr std::string_view kScratchPrefix = "trackd-scratch-";

fs::path ScratchFile(const fs::path& folder) {
  return folder / (std::string(kScratchPrefix) + RandomToken());
}

void RemoveScratchFiles(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with(kScratchPrefix))
      fs::remove(entry.path(), ignored);
  }
}

void RemoveDatabase(const std::string& path) {
  for (const char* suffix : {"", "-wal", "-shm", "-journal"}) unlink((path + suffix).c_str());
}

// Leaving WAL mode folds the log in, so that the one file is the whole store.
absl::Status MakeOneFile(Sqlite& db) { return db.Script("PRAGMA journal_mode = DELETE"); }

absl::Status PutInPlace(const std::string& copy, const fs::path& folder) {
  const Descriptor file(open(copy.c_str(), O_RDONLY | O_CLOEXEC));
  const Descriptor parent(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (fchmod(file.get(), S_IRUSR | S_IWUSR) != 0 || fsync(file.get()) != 0 ||
      rename(copy.c_str(), (folder / kDatabaseName).c_str()) != 0 || fsync(parent.get()) != 0) {
    return Error(reason::kStoreUnavailable, "cannot put it in place: {}", LastError());
  }
  return absl::OkStatus();
}

absl::Status CopyPrivately(const std::string& from, const std::string& to) {
  std::error_code error;
  if (fs::copy_file(from, to, error))
    fs::permissions(to, fs::perms::owner_read | fs::perms::owner_write, error);
  if (!error) return absl::OkStatus();
  return Error(reason::kStoreRefused, "cannot copy {}: {}", from, error.message());
}

// By the file's header, in which SQLite's format has a 2 at this offset.
bool HasHadLog(const std::string& path) {
  constexpr int kWriteVersionOffset = 18;
  return std::ifstream(path, std::ios::binary).seekg(kWriteVersionOffset).get() == 2;
}

// Opening a database where it lies would write beside it, so its files are copied as they are.
// Returns whether there was a log.
absl::StatusOr<bool> CopyDatabaseFiles(const fs::path& backup, const std::string& path) {
  std::error_code error;
  // The log is beside the file itself, and not beside a link to it.
  const fs::path source =
      fs::canonical(fs::is_directory(backup, error) ? backup / kDatabaseName : backup, error);
  if (error) return Error(reason::kStoreRefused, "cannot copy it: {}", error.message());
  const fs::path folder = source.parent_path();
  const bool has_log = fs::exists(source.string() + "-wal", error);
  // The files of a running server would be copied at different moments.
  const Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (has_log && source.filename() == kDatabaseName &&
      !fs::equivalent(folder, fs::path(path).parent_path(), error) &&
      flock(lock.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return Error(reason::kStoreRefused,
                 "a running trackd is using it; stop that one, or take a `trackctl backup` of it");
  }
  RETURN_IF_ERROR(CopyPrivately(source, path));
  for (const char* suffix : {"-wal", "-journal"}) {
    if (fs::exists(source.string() + suffix, error))
      RETURN_IF_ERROR(CopyPrivately(source.string() + suffix, path + suffix));
  }
  return has_log;
}

}  // namespace

absl::StatusOr<Descriptor> LockFolder(const fs::path& folder) {
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) return Error(reason::kStoreRefused, "cannot create the folder: {}", error.message());
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock.valid()) return Error(reason::kStoreRefused, "cannot open the folder: {}", LastError());
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    return Error(reason::kStoreRefused, "{}",
                 errno == EWOULDBLOCK
                     ? "another trackd is using it; stop that one, or choose another --data folder"
                     : "cannot lock the folder: " + LastError());
  }
  RemoveScratchFiles(folder);
  return lock;
}

absl::Status SendCopy(const fs::path& folder,
                      absl::FunctionRef<absl::Status(std::string_view)> sink, CopyMaker make) {
  const std::string copy = ScratchFile(folder);
  Descriptor file;
  {
    const absl::Cleanup tidy = [&] { RemoveDatabase(copy); };
    RETURN_IF_ERROR(make(copy));
    file = Descriptor(open(copy.c_str(), O_RDONLY | O_CLOEXEC));
  }
  std::string block(1 << 20, '\0');
  while (true) {
    const ssize_t got = read(file.get(), block.data(), block.size());
    if (got < 0) return Error(reason::kStoreUnavailable, "cannot read the copy: {}", LastError());
    if (got == 0) return absl::OkStatus();
    RETURN_IF_ERROR(sink(std::string_view(block).substr(0, got)));
  }
}

absl::Status UseCopy(const fs::path& folder, CopyMaker make, CopyMaker use) {
  ASSIGN_OR_RETURN(const Descriptor lock, LockFolder(folder));
  const std::string copy = ScratchFile(folder);
  const absl::Cleanup tidy = [&] { RemoveDatabase(copy); };
  RETURN_IF_ERROR(make(copy));
  return use(copy);
}

absl::Status AdoptCopy(const fs::path& folder, CopyMaker make) {
  const auto make_if_empty = [&](const std::string& copy) {
    for (const char* suffix : {"", "-wal"}) {
      if (fs::exists(folder / (std::string(kDatabaseName) + suffix))) {
        return Error(reason::kStoreRefused, "{} holds a store already; give an empty --data folder",
                     folder.string());
      }
    }
    return make(copy);
  };
  return UseCopy(folder, make_if_empty,
                 [&](const std::string& copy) { return PutInPlace(copy, folder); });
}

absl::Status RewriteToShrink(const fs::path& folder) {
  const std::string copy = ScratchFile(folder);
  const absl::Cleanup tidy = [&] { RemoveDatabase(copy); };
  {
    ASSIGN_OR_RETURN(const std::unique_ptr<Sqlite> db, Sqlite::Open(folder / kDatabaseName));
    // No log may be left that would be taken for the new file's.
    RETURN_IF_ERROR(MakeOneFile(*db));
    RETURN_IF_ERROR(db->Script("PRAGMA auto_vacuum = INCREMENTAL"));
    RETURN_IF_ERROR(db->Run("VACUUM INTO ?", {copy}));
  }
  return PutInPlace(copy, folder);
}

absl::Status CopyBackup(const fs::path& backup, const std::string& path,
                        const RestoreOptions& options, Restored* found) {
  ASSIGN_OR_RETURN(const bool has_log, CopyDatabaseFiles(backup, path));
  if (fs::file_size(path) == 0) return Error(reason::kStoreDamaged, "it is empty");
  Restored restored{.log_missing = !has_log && HasHadLog(path)};
  ASSIGN_OR_RETURN(const std::unique_ptr<Sqlite> db, Sqlite::Open(path));
  ASSIGN_OR_RETURN(const std::int64_t tables, db->Integer("SELECT count(*) FROM sqlite_schema"));
  if (tables == 0) {
    return Error(reason::kStoreDamaged,
                 "it holds no store; if it is a server's own file, put its -wal file beside it");
  }
  RETURN_IF_ERROR(PrepareSchema(*db));
  RETURN_IF_ERROR(CheckContents(*db));
  ASSIGN_OR_RETURN(restored.sessions, db->Integer("SELECT count(*) FROM sessions"));
  ASSIGN_OR_RETURN(restored.tokens, db->Integer("SELECT count(*) FROM tokens"));
  if (options.no_tokens && restored.tokens > 0) {
    return Error(reason::kStoreRefused,
                 "it holds tokens, so its server was not open to all; leave out --no-tokens");
  }
  RETURN_IF_ERROR(db->Write([&] {
    RETURN_IF_ERROR(MarkRestored(*db));
    return options.no_tokens ? db->Run("DELETE FROM restored") : absl::OkStatus();
  }));
  if (found != nullptr) *found = restored;
  return MakeOneFile(*db);
}

absl::Status CopyStore(Sql& from, std::int64_t version, const std::string& path) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file.valid()) return Error(reason::kStoreUnavailable, "cannot make a copy: {}", LastError());
  ASSIGN_OR_RETURN(const std::unique_ptr<Sqlite> db, Sqlite::Open(path));
  RETURN_IF_ERROR(PrepareSchema(*db));
  RETURN_IF_ERROR(MakeOneFile(*db));
  return db->Write([&] { return CopyTables(from, version, *db); });
}

}  // namespace trackd
