#include "server/store/sqlite_store.h"

#include "proto/checksum.h"
#include "server/store/sqlite.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

namespace trackd {
namespace {

class SqliteStoreTest : public testing::Test {
 protected:
  static SessionHead Head(std::uint64_t revision, const char* name = "a", const char* epoch = "e") {
    return {name, epoch, revision, absl::FromUnixSeconds(1), absl::FromUnixSeconds(2)};
  }

  static NewCommit CommitOf(Parts change, std::vector<MeshBlob> meshes = {}) {
    return {"me", {"info", std::move(change), {"inverse"}}, std::move(meshes)};
  }

  absl::StatusOr<std::vector<Parts>> Records(const char* name = "a") {
    std::vector<Parts> records;
    RETURN_IF_ERROR(store
                        ->Load(name,
                               [&](const Parts& parts) {
                                 records.push_back(parts);
                                 return absl::OkStatus();
                               })
                        .status());
    return records;
  }

  // Changes the closed database behind the store's back.
  void Tamper(const std::string& sql) {
    store.reset();
    const std::unique_ptr<Sqlite> database = Must(Sqlite::Open(folder / "trackd.db"));
    database->TidyOnClose();
    Must(database->Script(sql));
  }

  void ExpectRefusedUntouched(const Reason& reason, std::string_view words) {
    const std::string before = ReadFile(folder / "trackd.db");
    EXPECT_TRUE(FailsWith(OpenSqliteStore(folder.path()), reason, words));
    EXPECT_TRUE(ReadFile(folder / "trackd.db") == before);
  }

  ScratchFolder folder;
  std::unique_ptr<Store> store = Must(OpenSqliteStore(folder.path()));
};

TEST_F(SqliteStoreTest, LoadsTheLatestSnapshotAndTheCommitsAfterIt) {
  Must(store->Create(Head(0), {{"s0"}}));
  Must(store->Append(Head(1), CommitOf({"c1", "c1b"})));
  Must(store->Append(Head(2), CommitOf({""})));
  EXPECT_EQ(Must(Records()), (std::vector<Parts>{{"s0"}, {"c1", "c1b"}, {""}}));
  Must(store->Compact(Head(2), {{"s2", "s2b"}}, {}, {}));
  Must(store->Append(Head(3), CommitOf({"c3"})));
  store.reset();
  store = Must(OpenSqliteStore(folder.path()));
  EXPECT_EQ(Must(Records()), (std::vector<Parts>{{"s2", "s2b"}, {"c3"}}));
}

TEST_F(SqliteStoreTest, AppendsOnlyTheNextRevisionOfTheSameEpochAndAtomically) {
  Must(store->Create(Head(0), {{"s0"}}));
  EXPECT_TRUE(FailsWith(store->Create(Head(0), {{"x"}}), reason::kSessionExists));
  EXPECT_TRUE(FailsWith(store->Append(Head(2), CommitOf({"x"})), reason::kSessionMoved));
  EXPECT_TRUE(
      FailsWith(store->Append(Head(1, "a", "other"), CommitOf({"x"})), reason::kSessionMoved));
  EXPECT_TRUE(
      FailsWith(store->Append(Head(1), CommitOf({"x"}, {{"no such mesh"}})), reason::kConflict));
  Must(store->Append(Head(1), CommitOf({"c1"})));
  EXPECT_EQ(Must(Records()), (std::vector<Parts>{{"s0"}, {"c1"}}));
  EXPECT_TRUE(FailsWith(Records("b"), reason::kUnknownSession));
}

TEST_F(SqliteStoreTest, AMeshLastsAsLongAsAnySessionRefersToIt) {
  const std::string bytes = std::string(9 << 20, 'm') + "end";
  const std::string hash = Sha256::Of(bytes);
  Must(store->Create(Head(0), {{""}, {{hash, bytes}}}));
  Must(store->Create(Head(0, "b"), {{""}, {{hash}}}));
  Must(store->Delete("a"));
  EXPECT_TRUE(Must(store->GetMesh(hash)) == bytes);
  Must(store->Delete("b"));
  EXPECT_TRUE(FailsWith(store->GetMesh(hash), reason::kStoreDamaged, "missing"));
  EXPECT_TRUE(FailsWith(store->Delete("b"), reason::kUnknownSession));
}

TEST_F(SqliteStoreTest, HistoryIsBoundedByBytesTooAndTakesItsMeshesWithIt) {
  const std::string bytes(5000, 'm');
  const std::string hash = Sha256::Of(bytes);
  Must(store->Create(Head(0), {{""}}));
  Must(store->Append(Head(1), CommitOf({""}, {{hash, bytes}})));
  Must(store->PutCheckpoint(Head(1), {"kept", 1}, {{""}, {{hash}}}));
  for (int revision = 2; revision <= 4; ++revision)
    Must(store->Append(Head(revision), CommitOf({std::string(400, 'c')})));
  Must(store->Compact(Head(4), {{""}}, {.bytes = 1000}, {}));
  EXPECT_TRUE(FailsWith(store->ReadCommit(Head(4), 2), reason::kRevisionNotKept));
  EXPECT_EQ(Must(store->ReadCommit(Head(4), 3)).inverse, Parts{"inverse"});
  Must(store->GetMesh(hash));
  Must(store->DeleteCheckpoint(Head(4), "kept"));
  EXPECT_FALSE(store->GetMesh(hash).ok());
}

TEST_F(SqliteStoreTest, ADamagedOrMissingRecordIsNeverPassedOver) {
  for (const char* name : {"a", "b", "c", "d"}) {
    Must(store->Create(Head(0, name), {{"s0"}}));
    Must(store->Append(Head(1, name), CommitOf({"c1"})));
    Must(store->Append(Head(2, name), CommitOf({"c2", "c2b"})));
  }
  Tamper(
      "UPDATE records SET data = x'6339' WHERE session = 1 AND revision = 1;"
      "DELETE FROM records WHERE session = 2 AND revision = 1; DELETE FROM records WHERE session = "
      "3 AND part = 1");
  store = Must(OpenSqliteStore(folder.path()));
  EXPECT_TRUE(FailsWith(Records("a"), reason::kStoreDamaged, "revision 1"));
  EXPECT_TRUE(FailsWith(Records("b"), reason::kStoreDamaged, "revision 1"));
  EXPECT_TRUE(FailsWith(Records("c"), reason::kStoreDamaged, "revision 2"));
  EXPECT_EQ(Must(Records("d")).size(), 3U);
}

TEST_F(SqliteStoreTest, RefusesAFolderInUseANewerFormatAndWhatIsNotAStore) {
  ExpectRefusedUntouched(reason::kStoreRefused, "another trackd");
  store.reset();
  const std::string whole = ReadFile(folder / "trackd.db");
  folder.Put("trackd.db", std::string(whole).replace(8192, 64, 64, 'x'));
  ExpectRefusedUntouched(reason::kStoreDamaged, "damaged");
  folder.Put("trackd.db", whole);
  Tamper("PRAGMA user_version = 2");
  ExpectRefusedUntouched(reason::kStoreRefused, "format version 2");
  Tamper("PRAGMA application_id = 0");
  ExpectRefusedUntouched(reason::kStoreRefused, "not a trackd store");
  folder.Put("trackd.db", std::string(8192, 'x'));
  ExpectRefusedUntouched(reason::kStoreDamaged, "not a database");
}

}  // namespace
}  // namespace trackd
