#include "server/store/sqlite_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "absl/cleanup/cleanup.h"
#include "core/errors/errors.h"
#include "proto/checksum.h"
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
  return UseCopy(folder, make_if_empty, [&](const std::string& copy) {
    const Descriptor file(open(copy.c_str(), O_RDONLY | O_CLOEXEC));
    const Descriptor parent(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (fchmod(file.get(), S_IRUSR | S_IWUSR) != 0 || fsync(file.get()) != 0 ||
        rename(copy.c_str(), (folder / kDatabaseName).c_str()) != 0 || fsync(parent.get()) != 0) {
      return Error(reason::kStoreUnavailable, "cannot put it in place: {}", LastError());
    }
    return absl::OkStatus();
  });
}

absl::Status CopyBackup(const fs::path& backup, const std::string& path) {
  std::error_code error;
  if (!fs::copy_file(backup, path, error))
    return Error(reason::kStoreRefused, "cannot copy it: {}", error.message());
  if (fs::file_size(path) == 0) return Error(reason::kStoreDamaged, "it is empty");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write, error);
  ASSIGN_OR_RETURN(const std::unique_ptr<Sqlite> db, Sqlite::Open(path));
  RETURN_IF_ERROR(PrepareSchema(*db));
  RETURN_IF_ERROR(CheckContents(*db));
  RETURN_IF_ERROR(db->Write([&] { return RenewEpochs(*db); }));
  return MakeOneFile(*db);
}

absl::Status CopyStore(Sql& from, const std::string& path) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file.valid()) return Error(reason::kStoreUnavailable, "cannot make a copy: {}", LastError());
  ASSIGN_OR_RETURN(const std::unique_ptr<Sqlite> db, Sqlite::Open(path));
  RETURN_IF_ERROR(PrepareSchema(*db));
  RETURN_IF_ERROR(MakeOneFile(*db));
  return db->Write([&] { return CopyTables(from, *db); });
}

}  // namespace trackd
