// What every engine must do alike.
#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"
#include "server/store/sqlite_folder.h"
#include "tests/server/store/backing.h"

namespace trackd {
namespace {

class StoreTest : public testing::TestWithParam<Engine> {
 protected:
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

  Backing backing{GetParam()};
  std::unique_ptr<Store> store = Must(backing.Open());
};

TEST_ON_BOTH_ENGINES(StoreTest);

TEST_P(StoreTest, LoadsTheLatestSnapshotAndTheCommitsAfterIt) {
  Must(store->Create(Head(0), {{"s0"}}));
  Must(store->Append(Head(1), CommitOf({"c1", "c1b"})));
  Must(store->Append(Head(2), CommitOf({""})));
  EXPECT_EQ(Must(Records()), (std::vector<Parts>{{"s0"}, {"c1", "c1b"}, {""}}));
  Must(store->Compact(Head(2), {{"s2", "s2b"}}, {}, {}));
  Must(store->Append(Head(3), CommitOf({"c3"})));
  store.reset();
  store = Must(backing.Open());
  EXPECT_EQ(Must(Records()), (std::vector<Parts>{{"s2", "s2b"}, {"c3"}}));
}

TEST_P(StoreTest, AppendsOnlyTheNextRevisionOfTheSameEpochAndAtomically) {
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

TEST_P(StoreTest, AMeshLastsAsLongAsAnySessionRefersToIt) {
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

TEST_P(StoreTest, HistoryIsBoundedByBytesTooAndTakesItsMeshesWithIt) {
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

TEST_P(StoreTest, ADamagedOrMissingRecordIsNeverPassedOver) {
  for (const char* name : {"a", "b", "c", "d"}) {
    Must(store->Create(Head(0, name), {{"s0"}}));
    Must(store->Append(Head(1, name), CommitOf({"c1"})));
    Must(store->Append(Head(2, name), CommitOf({"c2", "c2b"})));
  }
  store.reset();
  backing.Tamper(
      "UPDATE records SET crc = crc + 1 WHERE session = 1 AND revision = 1;"
      "DELETE FROM records WHERE session = 2 AND revision = 1; DELETE FROM records WHERE session = "
      "3 AND part = 1");
  store = Must(backing.Open());
  EXPECT_TRUE(FailsWith(Records("a"), reason::kStoreDamaged, "revision 1"));
  EXPECT_TRUE(FailsWith(Records("b"), reason::kStoreDamaged, "revision 1"));
  EXPECT_TRUE(FailsWith(Records("c"), reason::kStoreDamaged, "revision 2"));
  EXPECT_EQ(Must(Records("d")).size(), 3U);
}

TEST_P(StoreTest, NamesAreOrderedByTheirBytesAndIdsMayHoldAnyByte) {
  for (const char* name : {"b", "B", "a-1", "a_1", "a1"})
    Must(store->Create(Head(0, name), {{""}}));
  std::string names;
  for (const SessionHead& head : Must(store->List("B", 4))) names += head.name + " ";
  EXPECT_EQ(names, "a-1 a1 a_1 b ");
  EXPECT_EQ(Must(store->CountSessions()), 5U);

  NewCommit commit = CommitOf({"c1"});
  commit.request_id = std::string("r\0'\\\xff?", 6);
  commit.receipt = {"digest", std::string("\0\1", 2)};
  Must(store->Append(Head(1, "b"), commit));
  EXPECT_EQ(Must(store->FindReceipt(Head(1, "b"), "me", commit.request_id)).value().response,
            commit.receipt.response);
  EXPECT_FALSE(Must(store->FindReceipt(Head(1, "b"), "me", "r")).has_value());
  EXPECT_FALSE(Must(store->FindReceipt(Head(1, "b"), "you", commit.request_id)).has_value());
}

TEST_P(StoreTest, ScansAnAuthorsCommitsNewestFirstAndStopsWhenAsked) {
  Must(store->Create(Head(0), {{""}}));
  for (int revision = 1; revision <= 300; ++revision) {
    Must(store->Append(Head(revision), {revision % 2 == 0 ? "ann" : "bob",
                                        {std::to_string(revision), {""}, {""}}}));
  }
  int next = 299;
  Must(store->ScanCommits(Head(300), "bob", [&](std::string_view info) {
    EXPECT_EQ(info, std::to_string(next));
    next -= 2;
    return next > 10;
  }));
  EXPECT_EQ(next, 9);
}

TEST_P(StoreTest, AFullStoreOrSessionTakesNothingMoreUntilRoomIsMade) {
  store.reset();
  store = Must(backing.Open("", {.total_bytes = 3 << 20, .session_bytes = 2 << 20}));
  const NewCommit large = CommitOf({std::string(1'800'000, 'c')});
  for (const char* name : {"a", "b"}) Must(store->Create(Head(0, name), {{""}}));
  Must(store->Append(Head(1), large));
  EXPECT_TRUE(FailsWith(store->Append(Head(2), large), reason::kLimitExceeded, "--max-session-mb"));
  EXPECT_TRUE(FailsWith(store->Append(Head(1, "b"), large), reason::kStoreFull, "--max-store-mb"));
  Must(store->Delete("a"));
  Must(store->Append(Head(1, "b"), large));
}

TEST_P(StoreTest, ABackupIsASqliteStoreWithEverythingUnderNewEpochs) {
  const std::string hash = Sha256::Of("mesh");
  Must(store->Create(Head(0), {{"s0"}}));
  Must(store->Append(Head(1), CommitOf({"c1"}, {{hash, "mesh"}})));
  for (const char* id : {"kept", "revoked"}) Must(store->PutToken({id, "hash", "info"}));
  Must(store->DeleteToken("revoked"));
  std::string bytes;
  Must(store->Backup([&](std::string_view piece) {
    bytes += piece;
    return absl::OkStatus();
  }));
  const ScratchFolder other;
  const std::string backup = other.Put("backup.db", bytes);
  Must(
      AdoptCopy(other / "data", [&](const std::string& path) { return CopyBackup(backup, path); }));
  store = Must(OpenSqliteStore(other / "data"));
  EXPECT_EQ(Must(Records()), (std::vector<Parts>{{"s0"}, {"c1"}}));
  EXPECT_EQ(Must(store->GetMesh(hash)), "mesh");
  ASSERT_EQ(Must(store->ListTokens()).size(), 1U);
  EXPECT_EQ(Must(store->ListTokens())[0].id, "kept");
  EXPECT_NE(Must(store->List("", 1)).at(0).epoch, "e");
}

}  // namespace
}  // namespace trackd
