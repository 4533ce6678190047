// Real servers on one real PostgreSQL, each addressed directly.
#include <httplib.h>

#include <csignal>
#include <future>
#include <list>
#include <set>

#include "absl/time/clock.h"
#include "client/cpp/replica.h"
#include "client/cpp/retry.h"
#include "proto/codec/reasons.h"
#include "tests/e2e/support/command_line.h"
#include "tests/e2e/support/flaky_proxy.h"
#include "tests/support/database/postgres_server.h"
#include "tests/support/eventually.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr absl::Duration kClusterPatience = absl::Seconds(60);
constexpr const char* kCreate = "edits { create_interface { spacing_m: 1 snap { skip: true } } } ";

struct ReplicaNode {
  explicit ReplicaNode(const std::string& url)
      : server(folder / "data", {}, {"TRACKD_STORE=" + url}) {}

  bool Reports(const std::string& line) const {
    const httplib::Result page = httplib::Client("http://" + server.http()).Get("/metrics");
    return page && page->body.find('\n' + line + '\n') != std::string::npos;
  }

  ScratchFolder folder;
  ServerProcess server;
  Client client{{server.grpc()}};
};

// The fixture's own server is on the database too, and session "s" is at revision 1.
class Cluster : public CommandLine {
 protected:
  Cluster() {
    Restart({"--store", database.Url()});
    Import(SquareTrack());
  }

  static v1::EditTrackRequest Creation(const std::string& request_id) {
    return Make<v1::EditTrackRequest>(kCreate + ("write { request_id: '" + request_id + "' }"));
  }
  static absl::StatusOr<v1::GetSpeedResponse> Speed(const Client& at) {
    return at.Call(Make<v1::GetSpeedRequest>("position { }"));
  }
  static bool Reaches(const Client& at, std::uint64_t revision) {
    return Eventually([&] { return Must(Speed(at)).revision() == revision; });
  }

  // Each client makes `count` edits, with retries. Every one must take a revision of its own.
  void ExpectEachEditOnce(const std::vector<const Client*>& clients, int count) {
    std::vector<std::future<std::vector<std::uint64_t>>> editors;
    editors.reserve(clients.size());
    for (const Client* at : clients) {
      editors.push_back(std::async(std::launch::async, [=] {
        std::vector<std::uint64_t> made(count);
        for (std::uint64_t& revision : made)
          revision = Must(CallPatiently(*at, Creation(""), kClusterPatience)).revision();
        return made;
      }));
    }
    std::set<std::uint64_t> revisions;
    for (auto& editor : editors) {
      for (const std::uint64_t revision : editor.get()) revisions.insert(revision);
    }
    const size_t total = count * clients.size();
    EXPECT_EQ(revisions.size(), total);
    EXPECT_EQ(database.Ask("SELECT revision FROM sessions"), std::to_string(1 + total));
  }

  // Prepared statements keep the built-in function until a new schema has them all parsed again.
  void LoseNotices() const {
    database.Ask(
        "ALTER FUNCTION pg_catalog.pg_notify RENAME TO unused; "
        "CREATE FUNCTION pg_catalog.pg_notify(text, text) RETURNS void LANGUAGE sql AS ''; "
        "CREATE SCHEMA unused");
  }

  PostgresServer database;
};

// Counts what breaks a watch's promise: each revision once, in order, after one snapshot.
struct Watcher {
  explicit Watcher(const Client& client)
      : replica(client, "s", {[this](const Replica::State& state, const v1::Commit* commit) {
                  if (last != 0 && (commit == nullptr || state.revision != last + 1)) ++faults;
                  last = state.revision;
                }}) {
    Must(replica.Await(1, kClusterPatience));
  }

  std::uint64_t last = 0;
  std::atomic<int> faults = 0;
  Replica replica;
};

TEST_F(Cluster, EveryReplicaTakesEditsAndEveryWatcherSeesThemAllInOrder) {
  const ReplicaNode second(database.Url());
  const ReplicaNode third(database.Url());
  const std::vector<const Client*> clients = {client.get(), &second.client, &third.client};
  std::list<Watcher> watchers;
  for (const Client* at : clients) watchers.emplace_back(*at);
  ExpectEachEditOnce(clients, 60);
  const auto first = Must(watchers.front().replica.Await(181, kClusterPatience));
  EXPECT_EQ(first->workspace.track.interfaces().size(), 184U);
  for (const Watcher& watcher : watchers) {
    EXPECT_TRUE(Must(watcher.replica.Await(181, kClusterPatience))->workspace == first->workspace);
    EXPECT_EQ(watcher.faults, 0);
  }
  EXPECT_EQ(server->process().Errors().find("\"error\""), std::string::npos);
}

TEST_F(Cluster, NoEditIsLostOrDoubledWhileConnectionsToTheDatabaseAreCut) {
  const FlakyProxy proxy(database.address(), 0.004, 1);
  const ReplicaNode second(database.Url("postgres", proxy.address()));
  const ReplicaNode third(database.Url("postgres", proxy.address()));
  const Watcher watcher(second.client);
  ExpectEachEditOnce({&second.client, &third.client}, 100);
  EXPECT_GT(proxy.cuts(), 0);
  Must(watcher.replica.Await(201, kClusterPatience));
  EXPECT_EQ(watcher.faults, 0);
}

TEST_F(Cluster, AWatchResumesOnAReplicaThatHasNotHeardOfItsRevision) {
  const ReplicaNode other(database.Url());
  LoseNotices();
  size_t sent = 0;
  for (int round = 0; round < 5; ++round) {
    Must(Speed(other.client));
    const v1::EditTrackResponse cursor = Must(Edit(kCreate));
    Must(Edit(kCreate));
    std::vector<std::uint64_t> changes;
    Must(other.client.Call(
        Make<v1::WatchRequest>(fmt::format("once: true epoch: '{}' after_revision: {}",
                                           cursor.epoch(), cursor.revision())),
        [&](const v1::WatchResponse& message) {
          EXPECT_FALSE(message.has_snapshot());
          if (message.has_change()) changes.push_back(message.revision());
        }));
    // It stops short only if the replica's own comparison came between the two edits.
    EXPECT_TRUE(changes.empty() || changes == std::vector{cursor.revision() + 1});
    ASSERT_TRUE(Reaches(other.client, cursor.revision() + 1));
    sent += changes.size();
  }
  EXPECT_GT(sent, 0U);
}

TEST_F(Cluster, ARoutedWatchEndsWhenItsSessionIsRoutedToAnotherReplica) {
  const ReplicaNode first(database.Url());
  // As a proxy would pass on a call for session "s".
  const auto routed = [](const std::string& address, const std::string& rpc) {
    httplib::Client proxy("http://" + address);
    proxy.set_read_timeout(30);
    const httplib::Result result =
        proxy.Post("/trackd.v1.WatchService/" + rpc, {{"trackd-routed", "s"}},
                   std::string("\0\0\0\0\3\n\1s", 8), "application/grpc-web");
    return result ? result->body : "no answer";
  };
  auto watched = std::async(std::launch::async, routed, first.server.http(), "Watch");
  EXPECT_TRUE(Eventually([&] { return first.Reports("trackd_streams 1"); }));
  EXPECT_TRUE(Eventually([&] {
    routed(server->http(), "ListPresence");
    return first.Reports("trackd_streams 0");
  }));
  EXPECT_TRUE(Has(watched.get(), "another replica"));
}

TEST_F(Cluster, WithoutNoticesEditsMeshesAndReplacedSessionsStillArrive) {
  const ReplicaNode other(database.Url());
  Must(Speed(other.client));
  LoseNotices();
  Must(AddMesh({{"ground.obj", PlaneObj(2)}}));
  EXPECT_TRUE(Reaches(other.client, 2));
  EXPECT_EQ(Must(other.client.Call(Make<v1::SnapRequest>("points { }"))).results(0).mesh(),
            "ground.obj");
  Must(Call<v1::DeleteSessionRequest>());
  const std::string epoch = Must(Call<v1::CreateSessionRequest>()).session().epoch();
  const auto get = [&] { return other.client.Call(Make<v1::GetSessionRequest>("")); };
  EXPECT_TRUE(Eventually([&] { return Must(get()).session().epoch() == epoch; }));
  Must(Call<v1::DeleteSessionRequest>());
  EXPECT_TRUE(Eventually([&] { return FailsWith(get(), reason::kUnknownSession); }));
}

TEST_F(Cluster, TokensApplyOnEveryReplicaEvenWithoutNotices) {
  const ReplicaNode other(database.Url());
  LoseNotices();
  const auto create = [](const Client& at, const std::string& token) {
    return Must(at.Call(Parse<v1::CreateTokenRequest>("token { " + token + " }")));
  };
  const Client admin({server->grpc(), create(*client, "name: 'root' role: ROLE_ADMIN").secret()});
  EXPECT_TRUE(Eventually([&] { return FailsWith(Speed(other.client), reason::kBadToken); }));
  const v1::CreateTokenResponse made = create(admin, "name: 'bot' role: ROLE_BOT");
  const Client bot({other.server.grpc(), made.secret()});
  Must(Speed(bot));  // At once.
  Must(admin.Call(Parse<v1::RevokeTokenRequest>("id: '" + made.token().id() + "'")));
  EXPECT_TRUE(Eventually([&] { return FailsWith(Speed(bot), reason::kBadToken); }));
}

TEST_F(Cluster, WhileTheDatabaseIsDownQueriesGoOnAndThenAllResumes) {
  const std::string secret = Ctl("token create root --role admin").at("secret");
  Restart({"--store", database.Url(), "--idle-unload-s", "2"});
  const Client editor({server->grpc(), secret});
  const ReplicaNode other(database.Url());
  const Client viewer({other.server.grpc(), secret});
  const Watcher watcher(viewer);
  Must(editor.Call(Creation("before")));

  database.Crash();
  EXPECT_TRUE(FailsWith(editor.Call(Creation("during")), reason::kStoreUnavailable));
  absl::SleepFor(absl::Seconds(3.5));  // Long enough for the session to count as idle.
  EXPECT_EQ(Must(Speed(editor)).revision(), 2U);
  EXPECT_TRUE(FailsWith(Speed(*client), reason::kBadToken));
  EXPECT_EQ(Ctl("health").at("status"), "serving");

  database.Start();
  const absl::Time back = absl::Now();
  EXPECT_TRUE(Eventually([&] { return editor.Call(Creation("during")).ok(); }));
  Must(watcher.replica.Await(3, kClusterPatience));
  EXPECT_LT(absl::Now() - back, absl::Seconds(3));
  EXPECT_EQ(watcher.faults, 0);
  const std::string log = server->process().Errors();
  EXPECT_TRUE(Has(log, "store_down") && Has(log, "store_up"));
  EXPECT_FALSE(Has(log, PostgresServer::kPassword));
}

TEST_F(Cluster, ADatabaseThatHangsIsGivenUpOnInSeconds) {
  FlakyProxy proxy(database.address(), 0, 1);
  ReplicaNode other(database.Url("postgres", proxy.address()));
  Must(other.client.Call(Creation("before")));
  EXPECT_TRUE(other.Reports("trackd_store_up 1"));

  proxy.Stall(true);
  const absl::Time stalled = absl::Now();
  auto edit = std::async(std::launch::async, [&] { return other.client.Call(Creation("hung")); });
  while (edit.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    const absl::Time asked = absl::Now();
    EXPECT_EQ(Must(Speed(other.client)).revision(), 2U);
    EXPECT_LT(absl::Now() - asked, absl::Seconds(2));
  }
  EXPECT_TRUE(FailsWith(edit.get(), reason::kStoreUnavailable));
  EXPECT_LT(absl::Now() - stalled, absl::Seconds(7));
  EXPECT_TRUE(other.Reports("trackd_store_up 0"));
  Must(Edit(kCreate));

  proxy.Stall(false);
  EXPECT_TRUE(Reaches(other.client, 3));
  EXPECT_TRUE(other.Reports("trackd_store_up 1"));
  EXPECT_EQ(Must(other.client.Call(Creation("hung"))).revision(), 4U);

  proxy.Stall(true);
  other.server.process().Signal(SIGTERM);
  EXPECT_EQ(other.server.process().Wait(), 0);
}

TEST_F(Cluster, ACommitWhoseAnswerIsLostIsFoundByItsRetry) {
  // A commit is now made, and then waits for a standby that never comes.
  database.Ask("ALTER SYSTEM SET synchronous_standby_names = 'absent'");
  database.Crash();
  database.Start();
  ASSERT_TRUE(Eventually([&] { return client->Call(v1::ListSessionsRequest()).ok(); }));
  auto edit = std::async(std::launch::async, [&] { return client->Call(Creation("once")); });
  EXPECT_TRUE(Eventually([&] {
    return database.Ask(
               "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = "
               "'SyncRep' AND application_name = 'trackd'") == "t";
  }));
  EXPECT_TRUE(FailsWith(edit.get(), reason::kStoreUnavailable, "may or may not"));
  EXPECT_TRUE(Reaches(*client, 2));
  EXPECT_EQ(Must(client->Call(Creation("once"))).revision(), 2U);
  EXPECT_EQ(database.Ask("SELECT revision FROM sessions"), "2");
}

TEST_F(Cluster, AReplicaWaitsForADatabaseThatIsDownButNotForAWrongPassword) {
  const std::string start = "trackd --listen 127.0.0.1:0 --http 127.0.0.1:0 --store ";
  ExpectFailure(start + "postgresql://trackd:wrong@" + database.address() + "/postgres --data @a",
                "password authentication failed");
  database.Crash();
  const std::unique_ptr<Process> patient = Start(start + database.Url() + " --data @a");
  const std::unique_ptr<Process> stopped = Start(start + database.Url() + " --data @b");
  EXPECT_TRUE(Has(patient->AwaitError("waiting_for_store"), "Connection refused"));
  stopped->AwaitError("waiting_for_store");
  stopped->Signal(SIGTERM);
  EXPECT_EQ(stopped->Wait(), 0);
  database.Start();
  EXPECT_TRUE(Has(patient->AwaitError("\"listening\""), "trackd@" + database.address()));
  EXPECT_FALSE(Has(patient->Errors(), PostgresServer::kPassword));
}

TEST_F(Cluster, AReplicaWaitsForADatabaseThatCannotBeWrittenToYet) {
  database.Ask("CREATE DATABASE standby");
  database.Ask("ALTER DATABASE standby SET default_transaction_read_only = on");
  const std::unique_ptr<Process> patient =
      Start("trackd --listen 127.0.0.1:0 --http 127.0.0.1:0 --data @a --store " +
            database.Url("standby"));
  EXPECT_TRUE(Has(patient->AwaitError("waiting_for_store"), "read-only"));
  database.Ask("ALTER DATABASE standby RESET ALL");
  patient->AwaitError("\"listening\"");
}

TEST_F(Cluster, TheStoreMovesToSqliteAndBackAndIsRestoredFromABackup) {
  Must(AddMesh({{"ground.obj", PlaneObj(2)}}));
  const v1::EditTrackResponse made = Must(client->Call(Creation("once")));
  const std::string before = Export();
  const auto expect_whole = [&](bool same_epoch) {
    EXPECT_TRUE(Export() == before);
    EXPECT_EQ(Snap({}).mesh(), "ground.obj");
    EXPECT_EQ(Must(client->Call(Creation("once"))).revision(), made.revision());
    EXPECT_EQ(Must(Speed(*client)).epoch() == made.epoch(), same_epoch);
  };
  const auto serve = [&](const std::string& data, const Words& flags) {
    server = std::make_unique<ServerProcess>(folder / data, flags);
    client = std::make_unique<Client>(ClientOptions{server->grpc()});
  };
  Ctl("backup @backup.db");
  for (const std::string name : {"moved", "restored"}) database.Ask("CREATE DATABASE " + name);

  ExpectFailure("trackd --data @file --move-to sqlite", "--store");
  const std::string move_out = "trackd --data @file --move-to sqlite --store " + database.Url();
  ExpectFailure(move_out, "stop them all");
  serve("unused", {});
  Run(move_out);
  serve("file", {});
  expect_whole(true);

  serve("unused", {});
  Run("trackd --data @file --move-to postgresql --store " + database.Url("moved"));
  serve("data", {"--store", database.Url("moved")});
  expect_whole(true);

  const std::string restore =
      "trackd --data @file --restore @backup.db --no-tokens --store " + database.Url("restored");
  Run(restore);
  ExpectFailure(restore, "holds a store already");
  serve("file", {"--store", database.Url("restored")});
  expect_whole(false);
  EXPECT_EQ(Must(Call<v1::UndoRequest>()).revision(), made.revision() + 1);
}

}  // namespace
}  // namespace trackd
