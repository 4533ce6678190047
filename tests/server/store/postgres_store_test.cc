// What only a store in a database server has to face.
#include <future>

#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"
#include "server/store/postgres/connection.h"
#include "server/store/session_rows.h"
#include "server/store/sharing.h"
#include "tests/server/store/backing.h"
#include "tests/support/eventually.h"

namespace trackd {
namespace {

class PostgresStoreTest : public testing::Test {
 protected:
  Backing backing{Engine::kPostgres};
  PostgresServer& database = *backing.database;
};

TEST(PostgresUrl, NeitherAnErrorNorItsShownFormHasThePassword) {
  for (const char* text :
       {"mysql://u:hunter@h/d", "host=h password=hunter", "postgresql://u:x@hunter@h/d",
        "postgresql://u:1/hunter@h/d", "postgresql://u:hunter%zz@h/d", "postgresql://u:hunter/d",
        "postgresql://u:hunter@[h/d", "postgresql://h/d?password=x&hunter",
        "postgresql://u:hunter@h/d\n"}) {
    const absl::Status status = PostgresUrl::Parse(text).status();
    EXPECT_TRUE(FailsWith(status, reason::kInvalidValue, "--store")) << text;
    EXPECT_FALSE(Has(MessageOf(status), "hunter")) << text;
  }
  EXPECT_EQ(Must(PostgresUrl::Parse("postgres://u:hun%40ter@h:1/d?sslmode=require")).shown(),
            "postgresql://u@h:1/d");
  EXPECT_EQ(Must(PostgresUrl::Parse("postgresql://h/d?password=hunter")).shown(),
            "postgresql://h/d");
}

TEST_F(PostgresStoreTest, ServersThatStartTogetherMakeOneSchema) {
  std::vector<std::future<absl::Status>> starts;
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) {
    starts.push_back(std::async(std::launch::async, [&, name]() -> absl::Status {
      ASSIGN_OR_RETURN(const std::unique_ptr<Store> store, backing.Open(name));
      return store->Create(Head(0, name), {{""}});
    }));
  }
  for (auto& start : starts) Must(start.get());
  EXPECT_EQ(database.Ask("SELECT count(*) FROM sessions, store_format"), "6");
}

TEST_F(PostgresStoreTest, RefusesWhatWaitingWouldNotMend) {
  const auto open = [&](const std::string& url) {
    return OpenPostgresStore(Must(PostgresUrl::Parse(url)), backing.folder.path());
  };
  EXPECT_TRUE(FailsWith(open(database.Url("nowhere")), reason::kStoreRefused, "does not exist"));
  const std::string guest = "postgresql://guest:pass@" + database.address() + "/postgres";
  EXPECT_TRUE(FailsWith(open(guest), reason::kStoreRefused, "password authentication failed"));
  database.Ask("CREATE USER guest PASSWORD 'pass'");
  EXPECT_TRUE(FailsWith(open(guest), reason::kStoreRefused, "permission denied"));
  database.Ask("CREATE SCHEMA trackd AUTHORIZATION guest");
  Must(open(guest));
  database.Ask("UPDATE store_format SET version = 3");
  EXPECT_TRUE(FailsWith(backing.Open(), reason::kStoreRefused, "format version 3"));
  database.Ask("DROP TABLE store_format");
  EXPECT_TRUE(FailsWith(backing.Open(), reason::kStoreRefused, "not a trackd store"));
  database.Crash();
  EXPECT_TRUE(FailsWith(backing.Open(), reason::kStoreUnavailable, "cannot be reached"));
}

TEST_F(PostgresStoreTest, ASweepSparesAMeshThatAnUnfinishedCommitRefersTo) {
  const std::unique_ptr<Store> store = Must(backing.Open());
  const std::string hash = Sha256::Of("mesh");
  Must(store->Create(Head(0, "a"), {{""}, {{hash, "mesh"}}}));
  Must(store->Create(Head(0, "b"), {{""}}));
  const auto other = Must(Postgres::Connect(Must(PostgresUrl::Parse(database.Url()))));
  Must(other->Transact("BEGIN", [&] {
    const SessionRows rows = Must(SessionRows::Lock(*other, Head(0, "b")));
    Must(rows.Put(RecordKind::kCheckpoint, 0, {""}, {{hash}}));
    return store->Delete("a");
  }));
  EXPECT_EQ(Must(store->GetMesh(hash)), "mesh");
  Must(store->Delete("b"));
  EXPECT_EQ(database.Ask("SELECT count(*) FROM mesh_parts"), "0");
}

TEST_F(PostgresStoreTest, AnOlderSnapshotNeverReplacesALaterOne) {
  const std::unique_ptr<Store> store = Must(backing.Open());
  Must(store->Create(Head(0), {{"s0"}}));
  for (int revision = 1; revision <= 3; ++revision)
    Must(store->Append(Head(revision), CommitOf({"c"})));
  Must(store->Compact(Head(3), {{"s3"}}, {.commits = 0}, {}));
  Must(store->Compact(Head(1), {{"s1"}}, {}, {}));
  std::vector<Parts> records;
  Must(store->Load("a", [&](const Parts& parts) {
    records.push_back(parts);
    return absl::OkStatus();
  }));
  EXPECT_EQ(records, std::vector<Parts>{{"s3"}});
}

TEST_F(PostgresStoreTest, ATurnKeepsOtherServersOutUntilItsHolderFreezes) {
  const std::unique_ptr<Store> one = Must(backing.Open("one"));
  const std::unique_ptr<Store> two = Must(backing.Open("two"));
  Must(one->Create(Head(0), {{""}}));
  Must(one->sharing()->TakeTurn("a", [&] {
    EXPECT_TRUE(FailsWith(two->Append(Head(1), CommitOf({""})), reason::kSessionMoved));
    Must(one->Append(Head(1), CommitOf({""})));
    Must(two->sharing()->TakeTurn("a", absl::OkStatus));  // It waits until this one is lost.
    EXPECT_TRUE(FailsWith(one->Append(Head(2), CommitOf({""})), reason::kStoreUnavailable));
    return absl::OkStatus();
  }));
  Must(two->Append(Head(2), CommitOf({""})));
}

TEST_F(PostgresStoreTest, ATurnIsAlsoLostIfItsHolderFreezesWhileReading) {
  const std::unique_ptr<Store> one = Must(backing.Open("one"));
  const std::unique_ptr<Store> two = Must(backing.Open("two"));
  Must(one->Create(Head(0), {{""}}));
  const auto freeze = [&](const Parts& /*record*/) {
    EXPECT_TRUE(two->sharing()->TakeTurn("a", absl::OkStatus).ok());
    return absl::OkStatus();
  };
  EXPECT_TRUE(
      FailsWith(one->sharing()->TakeTurn("a", [&] { return one->Load("a", freeze).status(); }),
                reason::kStoreUnavailable));
  Must(two->Append(Head(1), CommitOf({""})));
}

TEST_F(PostgresStoreTest, ATurnsHolderCommitsWhileAnotherServerWaitsForIt) {
  const std::unique_ptr<Store> one = Must(backing.Open("one"));
  const std::unique_ptr<Store> two = Must(backing.Open("two"));
  Must(one->Create(Head(0), {{""}}));
  std::future<absl::Status> next;
  Must(one->sharing()->TakeTurn("a", [&] {
    next = std::async(std::launch::async, [&] {
      return two->sharing()->TakeTurn("a", [&] { return two->Append(Head(2), CommitOf({""})); });
    });
    EXPECT_TRUE(Eventually([&] {
      return Has(database.Ask("SELECT 'waits' FROM pg_locks WHERE NOT granted"), "waits");
    }));
    return one->Append(Head(1), CommitOf({""}));
  }));
  Must(next.get());
}

TEST_F(PostgresStoreTest, NoticesNameWhatAnotherServerHasChanged) {
  absl::Mutex mutex;
  std::string heard;
  const std::unique_ptr<Store> one = Must(backing.Open("one"));
  const std::unique_ptr<Store> two = Must(backing.Open("two"));
  two->sharing()->Listen([&](const std::string& name) {
    const absl::MutexLock lock(&mutex);
    heard += name;
  });
  for (const char* name : {"a", "b", "own"}) Must(one->Create(Head(0, name), {{""}}));
  Must(two->Append(Head(1, "own"), CommitOf({""})));
  Must(one->Append(Head(1), CommitOf({""})));
  EXPECT_FALSE(one->Append(Head(1), CommitOf({""})).ok());
  Must(one->Delete("b"));
  Must(one->PutToken({"id"}));
  EXPECT_TRUE(Eventually([&] {
    const absl::MutexLock lock(&mutex);
    return heard == "ab*tokens";
  }));
}

TEST_F(PostgresStoreTest, ARevisionThatHasGoneIsProofOfARestore) {
  const std::unique_ptr<Store> store = Must(backing.Open());
  Must(store->Create(Head(0), {{""}}));
  Must(store->Append(Head(1), CommitOf({""})));
  database.Ask("UPDATE sessions SET revision = 0");
  EXPECT_TRUE(FailsWith(store->sharing()->ReadSince(Head(1)), reason::kSessionMoved));
  ASSERT_TRUE(Eventually([&] { return store->WasRestored().value_or(false); }));
  EXPECT_NE(Must(store->List("", 1)).at(0).epoch, "e");
}

TEST_F(PostgresStoreTest, StaysDownIfTheDatabaseComesBackInANewerFormat) {
  const std::unique_ptr<Store> store = Must(backing.Open());
  database.Ask("UPDATE store_format SET version = 3");
  database.Crash();
  database.Start();
  EXPECT_TRUE(Eventually([&] {
    return FailsWith(store->CountSessions(), reason::kStoreUnavailable, "format version 3");
  }));
}

}  // namespace
}  // namespace trackd
