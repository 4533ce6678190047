// What replicas make of PostgreSQL's own restores and failovers, and of its lack of connections.
#include <future>

#include "proto/codec/reasons.h"
#include "tests/e2e/support/operated.h"
#include "tests/support/database/postgres_server.h"
#include "tests/support/eventually.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class DatabaseRecovery : public Operated {
 protected:
  DatabaseRecovery() {
    database.Ask("ALTER SYSTEM SET fsync = off");  // Or each recovery would flush all its files.
    Serve("data", {"--store", database.Url()});
    Import(SquareTrack());
    epoch = Must(GetAs("")).session().epoch();
  }

  void MintTokens() {
    root = Mint("", "root --role admin");
    leaver = Mint(root.secret, "leaver --role admin");
  }

  // Makes the changes that are to be lost: revision 2, and a revocation.
  void GoOn() {
    As(root.secret, "interface delete s 1");
    As(root.secret, "token revoke " + leaver.id);
  }

  void Tool(const Words& command) const {
    if (!database.Run(command)) throw std::runtime_error(ReadFile(database.folder() / "out"));
  }
  void Dump() const { Tool({"pg_dump", "-d", database.Url(), "-Fc", "-f", "dump"}); }
  void CopyFiles(const char* flag) const {
    Tool({"pg_basebackup", "-d", database.Url(), "-D", "copy", "-c", "fast", "--no-sync", flag});
  }
  void StartOnCopy() {
    database.Crash();
    std::filesystem::rename(database.folder() / "data", database.folder() / "lost");
    std::filesystem::rename(database.folder() / "copy", database.folder() / "data");
    database.Start();
  }

  // The fixture's server has no admin's file, so the operator starts a replica that has one.
  void ExpectRecovered(const std::string& url) {
    ASSERT_TRUE(Eventually([&] {
      // It must not work even for a moment.
      EXPECT_TRUE(FailsWith(GetAs(leaver.secret), reason::kBadToken));
      return FailsWith(GetAs(root.secret), reason::kBadToken, "not confirmed");
    }));
    EXPECT_TRUE(FailsWith(GetAs(""), reason::kBadToken));
    server->process().AwaitError("store_restored");
    ServerProcess other(folder / "other", WithAdminFile({"--store", url}));
    const v1::Session now = Must(GetAs(kAdminSecret, &other)).session();
    EXPECT_NE(now.epoch(), epoch);
    EXPECT_EQ(now.revision(), 1U);
    Must(Client({other.grpc(), kAdminSecret})
             .Call(Parse<v1::ConfirmTokenRequest>("id: '" + root.id + "'")));
    EXPECT_TRUE(
        Eventually([&] { return Must(GetAs(root.secret)).session().epoch() == now.epoch(); }));
    As(root.secret, "interface delete s 2");
    EXPECT_TRUE(FailsWith(GetAs(leaver.secret), reason::kBadToken, "not confirmed"));
    EXPECT_FALSE(Has(other.process().Errors(), "store_restored"));
  }

  PostgresServer database;
  std::string epoch;
  Minted root;
  Minted leaver;
};

TEST_F(DatabaseRecovery, ARunningReplicaOutlivesAFailoverToAStandbyThatWasBehind) {
  MintTokens();
  CopyFiles("--write-recovery-conf");
  GoOn();
  StartOnCopy();
  database.Ask("SELECT pg_promote(wait => false)");
  ExpectRecovered(database.Url());
}

TEST_F(DatabaseRecovery, AFailoverIsAlsoSeenByAReplicaThatStartsAfterIt) {
  MintTokens();
  CopyFiles("--write-recovery-conf");
  GoOn();
  server.reset();
  StartOnCopy();
  database.Ask("SELECT pg_promote(wait => false)");
  Serve("data", {"--store", database.Url()});
  ExpectRecovered(database.Url());
}

TEST_F(DatabaseRecovery, ARunningReplicaSeesFilesPutBackOnTheSameTimeline) {
  MintTokens();
  CopyFiles("--no-manifest");
  database.Ask("CREATE TABLE public.busy AS SELECT 1; SELECT pg_switch_wal()");
  database.Ask("DROP TABLE public.busy");
  GoOn();
  // It has seen that much once it has asked for the log's length again.
  const std::string since = database.Ask("SELECT now()");
  ASSERT_TRUE(Eventually([&] {
    return database.Ask(
               "SELECT count(*) FROM pg_stat_activity WHERE state = 'idle' AND query LIKE "
               "'%flush_lsn%' AND query_start > '" +
               since + "'") != "0";
  }));
  StartOnCopy();
  ExpectRecovered(database.Url());
}

TEST_F(DatabaseRecovery, ARunningReplicaSeesADumpLoadedOverItsDatabase) {
  MintTokens();
  Dump();
  GoOn();
  Tool({"pg_restore", "-d", database.Url(), "--clean", "dump"});
  ExpectRecovered(database.Url());
}

TEST_F(DatabaseRecovery, ADumpLoadedIntoAnotherDatabaseIsARestore) {
  MintTokens();
  Dump();
  database.Ask("CREATE DATABASE second");
  Tool({"pg_restore", "-d", database.Url("second"), "dump"});
  Serve("data", {"--store", database.Url("second")});
  ExpectRecovered(database.Url("second"));
}

TEST_F(DatabaseRecovery, ADumpFromBeforeTheFirstTokenComesUpClosedEvenAfterAMove) {
  Dump();
  MintTokens();
  Serve("unused");
  Tool({"pg_restore", "-d", database.Url(), "--clean", "dump"});
  Run("trackd --data @moved --move-to sqlite --store " + database.Url());
  for (const Words& flags : {Words{}, Words{"--store", database.Url()}}) {
    Serve("moved", flags);
    EXPECT_TRUE(FailsWith(GetAs(""), reason::kBadToken, "restored"));
  }
}

TEST_F(DatabaseRecovery, ACrashAndMaintenanceAreNoRestore) {
  MintTokens();
  database.Ask("VACUUM (FULL, FREEZE) written_in");
  database.Crash();
  database.Start();
  EXPECT_TRUE(Eventually(
      [&] { return Client({server->grpc(), root.secret}).Call(v1::ListSessionsRequest()).ok(); }));
  Serve("data", {"--store", database.Url()});
  EXPECT_EQ(Must(GetAs(root.secret)).session().epoch(), epoch);
}

TEST_F(DatabaseRecovery, AReplicaWaitsForAConnectionSlotAndMakesDoWithTheFewThatItGets) {
  database.Ask("CREATE USER few PASSWORD 'pass' CONNECTION LIMIT 0");
  database.Ask("CREATE DATABASE few OWNER few");
  // Nor may this user ask which server it is on, as with some hosts.
  Tool({"psql", "-d", database.Url("few"), "-c",
        "REVOKE EXECUTE ON FUNCTION pg_control_system, pg_current_wal_flush_lsn FROM PUBLIC"});
  const std::unique_ptr<Process> replica = Start(
      "trackd --listen 127.0.0.1:0 --http 127.0.0.1:0 --data @few --store "
      "postgresql://few:pass@" +
      database.address() + "/few");
  EXPECT_TRUE(Has(replica->AwaitError("waiting_for_store"), "too many connections"));
  database.Ask("ALTER USER few CONNECTION LIMIT 2");
  const Client at({Json::parse(replica->AwaitError("\"listening\"")).at("grpc")});
  std::vector<std::future<absl::Status>> calls(12);
  for (size_t i = 0; i < calls.size(); ++i) {
    calls[i] = std::async(std::launch::async, [&, i] {
      return at.Call(Parse<v1::CreateSessionRequest>(fmt::format("session: 's{}'", i))).status();
    });
  }
  for (std::future<absl::Status>& call : calls) Must(call.get());
}

}  // namespace
}  // namespace trackd
