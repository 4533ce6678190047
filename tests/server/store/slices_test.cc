// In SQLite all sessions share one writer. A large write must let the others in, and still be
// whole.
#include <sys/wait.h>

#include <csignal>
#include <future>
#include <set>

#include "proto/codec/checksum.h"
#include "server/store/session_rows.h"
#include "tests/server/store/backing.h"

namespace trackd {
namespace {

constexpr size_t kLargeMegabytes = 24;

Parts LargeRecord(char filling) { return Parts(kLargeMegabytes, std::string(1 << 20, filling)); }

std::string LargeMesh() { return std::string(kLargeMegabytes << 20, 'm'); }

absl::Status CommitLarge(Store& store) { return store.Append(Head(2), CommitOf(LargeRecord('c'))); }

absl::Status AddLargeMesh(Store& store) {
  const std::string bytes = LargeMesh();
  return store.Append(Head(2), CommitOf({"c2"}, {{Sha256::Of(bytes), bytes}}));
}

absl::Status CheckpointLarge(Store& store) {
  return store.PutCheckpoint(Head(1), {"large", 1}, {LargeRecord('k')});
}

absl::Status PrepareNothing(Store& /*store*/) { return absl::OkStatus(); }

// Each begins with session "a" at revision 1.
struct LargeWrite {
  const char* name;
  absl::Status (*prepare)(Store&);
  absl::Status (*write)(Store&);
};

void PrintTo(const LargeWrite& write, std::ostream* out) { *out << write.name; }

constexpr std::array<LargeWrite, 9> kLargeWrites = {{
    {"Commit", PrepareNothing, CommitLarge},
    {"Mesh", PrepareNothing, AddLargeMesh},
    {"Checkpoint", PrepareNothing, CheckpointLarge},
    {"Snapshot", PrepareNothing,
     [](Store& store) { return store.Compact(Head(1), {LargeRecord('s')}, {.commits = 0}, {}); }},
    {"Copy", PrepareNothing,
     [](Store& store) { return store.Create(Head(1, "copy"), {LargeRecord('s')}); }},
    {"Trim", CommitLarge,
     [](Store& store) { return store.Compact(Head(2), {{"s2"}}, {.commits = 0}, {}); }},
    {"Delete", CommitLarge, [](Store& store) { return store.Delete("a"); }},
    {"DeleteMesh", AddLargeMesh, [](Store& store) { return store.Delete("a"); }},
    {"DeleteCheckpoint", CheckpointLarge,
     [](Store& store) { return store.DeleteCheckpoint(Head(1), "large"); }},
}};

// All that a reader can learn of the store, by the sums of its parts.
std::string Visible(Store& store) {
  std::string text;
  const auto add = [&](const Parts& parts) {
    for (const std::string& part : parts) text += fmt::format(" {}", Crc(part));
    return absl::OkStatus();
  };
  for (const SessionHead& head : Must(store.List("", 10))) {
    text += fmt::format("\n{} at {}:", head.name, head.revision);
    Must(store.Load(head.name, add));
    for (std::uint64_t revision = 1; revision <= head.revision + 1; ++revision) {
      const absl::StatusOr<LoggedCommit> commit = store.ReadCommit(head, revision);
      if (!absl::IsOutOfRange(commit.status())) Must(add(Must(commit).change));
    }
    for (const Checkpoint& checkpoint : Must(store.ListCheckpoints(head)))
      Must(add(Must(store.ReadCheckpoint(head, checkpoint.revision))));
  }
  return text;
}

// How many large rows have been committed, visible or not.
std::int64_t LargeRows(Sqlite& file) {
  return Must(
      file.Integer("SELECT (SELECT count(*) FROM records WHERE length(data) > 1000) + (SELECT "
                   "count(*) FROM mesh_parts)"));
}

class Slices : public testing::TestWithParam<LargeWrite> {
 protected:
  static std::unique_ptr<Store> Prepare(const ScratchFolder& folder) {
    std::unique_ptr<Store> store = Must(OpenSqliteStore(folder.path()));
    for (const char* name : {"a", "other"}) Must(store->Create(Head(0, name), {{"s0"}}));
    Must(store->Append(Head(1), CommitOf({"c1"})));
    Must(GetParam().prepare(*store));
    return store;
  }

  // What a store shows and what it holds, once it has been opened.
  static std::string Contents(const ScratchFolder& folder) {
    const std::unique_ptr<Store> store = Must(OpenSqliteStore(folder.path()));
    const std::unique_ptr<Sqlite> file = Must(Sqlite::Open(folder / "trackd.db"));
    Must(CheckContents(*file));
    std::string text = Visible(*store);
    for (const char* table : {"records", "commits", "mesh_parts", "mesh_refs", "checkpoints"}) {
      const std::string count = fmt::format("SELECT count(*) FROM {}", table);
      text += fmt::format("\n{} {}", table, Must(file->Integer(count.c_str())));
    }
    return text + fmt::format("\n{}", Must(file->Integer("SELECT sum(bytes) FROM sessions")));
  }

  // Kills a process once it has committed some of the write's rows. False if it committed them all.
  static bool KillMidway(const ScratchFolder& folder, std::int64_t before, std::int64_t after) {
    const pid_t pid = fork();
    if (pid == 0) {
      const absl::StatusOr<std::unique_ptr<Store>> store = OpenSqliteStore(folder.path());
      _exit(store.ok() && GetParam().write(**store).ok() ? 0 : 1);
    }
    const std::unique_ptr<Sqlite> file = Must(Sqlite::Open(folder / "trackd.db"));
    while (LargeRows(*file) == before) {
      if (waitpid(pid, nullptr, WNOHANG) != 0) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
    return LargeRows(*file) != after;
  }
};

INSTANTIATE_TEST_SUITE_P(, Slices, testing::ValuesIn(kLargeWrites),
                         testing::PrintToStringParamName());

TEST_P(Slices, AnotherSessionCommitsInTheMiddleOfALargeWrite) {
  const ScratchFolder folder;
  const std::unique_ptr<Store> store = Prepare(folder);
  const std::unique_ptr<Sqlite> file = Must(Sqlite::Open(folder / "trackd.db"));
  const std::int64_t before = LargeRows(*file);
  std::future<absl::Status> large =
      std::async(std::launch::async, [&] { return GetParam().write(*store); });
  std::set<std::int64_t> seen;  // After each of the other session's commits.
  for (int revision = 1; large.wait_for(std::chrono::seconds(0)) != std::future_status::ready;) {
    Must(store->Append(Head(revision++, "other"), CommitOf({"c"})));
    seen.insert(LargeRows(*file));
  }
  Must(large.get());
  seen.erase(before);
  seen.erase(LargeRows(*file));
  EXPECT_GE(seen.size(), 2U);
}

TEST_P(Slices, KillNineInTheMiddleLeavesAllOfAWriteOrNoneAndNoRowsBesides) {
  const ScratchFolder start;
  Prepare(start);
  const std::string none = Contents(start);
  const auto rows_in = [](const ScratchFolder& folder) {
    return LargeRows(*Must(Sqlite::Open(folder / "trackd.db")));
  };
  const ScratchFolder finished;
  std::filesystem::copy(start / "trackd.db", finished.path());
  Must(GetParam().write(*Must(OpenSqliteStore(finished.path()))));
  const std::int64_t rows_after = rows_in(finished);
  const std::string all = Contents(finished);
  ASSERT_NE(all, none);

  // On a busy machine, the write can finish before the signal comes.
  for (int tries = 0; tries < 10; ++tries) {
    const ScratchFolder killed;
    std::filesystem::copy(start / "trackd.db", killed.path());
    if (!KillMidway(killed, rows_in(start), rows_after)) continue;
    const std::string left = Contents(killed);
    if (left == all) return;
    EXPECT_EQ(left, none);
    Must(GetParam().write(*Must(OpenSqliteStore(killed.path()))));
    EXPECT_EQ(Contents(killed), all);
    return;
  }
  FAIL() << "the write was never caught midway";
}

TEST(SlicedWrite, OneThatIsRefusedAtItsEndLeavesNothingInTheWayOfTheNext) {
  const ScratchFolder folder;
  const std::unique_ptr<Store> store = Must(OpenSqliteStore(folder.path()));
  Must(store->Create(Head(0), {{"s0"}}));
  Must(store->Cancel({"a", "me", "r"}, absl::UnixEpoch()));
  const std::string mesh = LargeMesh();
  NewCommit commit = CommitOf(LargeRecord('c'), {{Sha256::Of(mesh), mesh}});
  commit.request_id = "r";
  EXPECT_EQ(ReasonOf(store->Append(Head(1), commit)), "WRITE_CANCELLED");
  EXPECT_EQ(LargeRows(*Must(Sqlite::Open(folder / "trackd.db"))), 0);
  Must(store->Append(Head(1), CommitOf({"c1"})));
  EXPECT_EQ(Must(store->ReadCommit(Head(1), 1)).change, Parts{"c1"});
}

TEST(SlicedWrite, AMeshIsWholeThoughOthersWriteAndDeleteItMeanwhile) {
  const ScratchFolder folder;
  const std::unique_ptr<Store> store = Must(OpenSqliteStore(folder.path()));
  const std::string mesh(9 << 20, 'm');
  const std::string hash = Sha256::Of(mesh);
  const auto churn = [&](const char* name) {
    for (int round = 0; round < 4; ++round) {
      Must(store->Create(Head(0, name), {{""}, {{hash, mesh}}}));
      EXPECT_TRUE(Must(store->GetMesh(hash)) == mesh);
      Must(store->Delete(name));
    }
  };
  std::future<void> other = std::async(std::launch::async, churn, "b");
  churn("a");
  other.get();
  EXPECT_EQ(LargeRows(*Must(Sqlite::Open(folder / "trackd.db"))), 0);
}

TEST(SlicedWrite, LoadingOneSessionHoldsUpNoOthersReadsOrCompaction) {
  const ScratchFolder folder;
  const std::unique_ptr<Store> store = Must(OpenSqliteStore(folder.path()));
  for (const char* name : {"a", "b"}) Must(store->Create(Head(0, name), {{"s0"}}));
  Must(store->Load("a", [&](const Parts& /*record*/) {
    Must(store->Append(Head(1, "b"), CommitOf({"c1"})));
    EXPECT_EQ(Must(store->ReadCommit(Head(1, "b"), 1)).change, Parts{"c1"});
    return store->Compact(Head(1, "b"), {{"s1"}}, {}, {});
  }));
}

TEST(SlicedWrite, ManySmallRowsAreTrimmedAndCountedInSteps) {
  const Backing backing(Engine::kSqlite);
  Must(Must(backing.Open())->Create(Head(0), {{""}}));
  // 3,000 commits with receipts, whose changes and inverses have 10 bytes each.
  backing.Tamper(
      "CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < "
      "3000) SELECT i FROM n; UPDATE sessions SET revision = 3000;"
      "INSERT INTO records SELECT 1, i, column1, 0, 1, 0, zeroblob(10) FROM n, (VALUES (0), (2));"
      "INSERT INTO commits SELECT 1, i, 'me', 20, 0, X'' FROM n;"
      "INSERT INTO receipts SELECT 1, 'me', i, i, '', X'' FROM n");
  const std::unique_ptr<Store> store = Must(backing.Open());
  Must(store->Compact(Head(3000), {{"s"}}, {.commits = 1000}, absl::FromUnixMicros(1501)));
  EXPECT_EQ(Must(Must(Sqlite::Open(backing.folder / "trackd.db"))
                     ->Texts("SELECT bytes FROM sessions UNION ALL SELECT count(*) || ' from ' || "
                             "min(revision) FROM commits UNION ALL SELECT count(*) || ' from ' || "
                             "min(time_us) FROM receipts")),
            (std::vector<std::string>{"20001", "1000 from 2001", "1500 from 1501"}));
}

}  // namespace
}  // namespace trackd
