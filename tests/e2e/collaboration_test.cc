#include <csignal>
#include <future>
#include <set>

#include "client/cpp/replica.h"
#include "client/cpp/retry.h"
#include "core/formats/track_file.h"
#include "proto/codec/reasons.h"
#include "server/session/journal.h"
#include "server/store/sqlite_store.h"
#include "tests/e2e/support/flaky_proxy.h"
#include "tests/e2e/support/served.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

using Collaboration = Served;

constexpr absl::Duration kPatience = absl::Seconds(120);

// An editor that works from its own replica, which may be out of date.
class RandomEditor {
 public:
  RandomEditor(const std::string& address, int number)
      : random_(number),
        client_({.address = address, .author = fmt::format("editor {}", number)}) {}

  const Replica& replica() const { return replica_; }
  const std::vector<std::uint64_t>& revisions() const { return revisions_; }
  const std::map<std::string, absl::Status>& refused() const { return refused_; }

  void Work(int steps) {
    Must(replica_.Await(1, kPatience));
    for (int step = 0; step < steps; ++step) {
      if (random_.Chance(0.2)) {
        Send(v1::UndoRequest());
      } else if (random_.Chance(0.12)) {
        Send(v1::RedoRequest());
      } else {
        Send(Parse<v1::EditTrackRequest>(SomeEdit() + SomeEdit() +
                                         fmt::format("write {{ gesture: '{}' }}", step / 3)));
      }
    }
  }

 private:
  template <typename Request>
  void Send(Request request) {
    request.set_session("s");
    MakeRepeatable(request);
    const auto response = CallPatiently(client_, request, kPatience);
    // Losing a race is the only way to fail.
    const std::set<std::string> lost = {"UNKNOWN_INTERFACE", "UNKNOWN_NODE",    "NODES_FULL",
                                        "CONFLICT",          "NOTHING_TO_UNDO", "NOTHING_TO_REDO",
                                        "INVALID_VALUE"};
    ASSERT_TRUE(response.ok() || lost.contains(ReasonOf(response.status()))) << response.status();
    if (!response.ok()) {
      refused_[request.write().request_id()] = response.status();
      return;
    }
    revisions_.push_back(response->revision());
    if (random_.Chance(0.7)) return;
    EXPECT_EQ(Must(CallPatiently(client_, request, kPatience)).SerializeAsString(),
              response->SerializeAsString());
  }

  std::string SomeEdit() {
    const std::shared_ptr<const Replica::State> state = replica_.Current();
    std::vector<std::uint64_t> ids;
    for (const auto& [path, chain] : state->workspace.track.paths()) {
      state->workspace.track.ForEachIn(
          chain, [&](const Link& link) { ids.push_back(Number(link.iface.id)); });
    }
    const std::vector<std::string> kinds = {
        "create_interface {{ after_interface {{ id: {0} }} }}",
        "create_interface {{ before_interface {{ id: {0} }} }}",
        "delete_interface {{ interface {{ id: {0} }} }}",
        "update_interface {{ interface {{ id: {0} }} fields {{ position {{ x: {2} z: {1} }} }} }}",
        "update_interface {{ interface {{ id: {0} }} fields {{ width_m: {2} attributes {{ key: "
        "'{1}' value: '{2}' }} }} }} expected_revision: {3}",
        "add_node {{ interface {{ id: {0} }} }}",
        "update_node {{ interface {{ id: {0} }} fields {{ max_speed_mps: {2} }} }}",
        "delete_node {{ interface {{ id: {0} }} line: 1 }}",
        "create_path {{ temp_id: 'p' fields {{ from_interface {{ id: {0} }} rejoin_interface {{ "
        "id: {1} }} }} }} }} edits {{ create_interface {{ at_end_of_path {{ temp_id: 'p' }} }}",
        "update_settings {{ spacing_m: {2} }}"};
    const std::string& kind = kinds[random_.Below(kinds.size())];
    return "edits { " +
           fmt::format(fmt::runtime(kind), ids[random_.Below(ids.size())],
                       ids[random_.Below(ids.size())], random_.Between(1, 20), state->revision) +
           " } ";
  }

  Random random_;
  Client client_;
  Replica replica_{client_, "s"};
  std::vector<std::uint64_t> revisions_;
  std::map<std::string, absl::Status> refused_;  // By request id.
};

TEST_F(Collaboration, SixteenEditorsOnAFlakyNetworkEndIdenticalToTheServerAndItsLog) {
  Random random(1);
  Import(ClosedTrack(WindingLoop(random, 24, 600)));
  FlakyProxy proxy(server->grpc(), 0.01, 1);
  std::vector<std::unique_ptr<RandomEditor>> editors;
  std::vector<std::future<void>> work;
  for (int i = 0; i < 16; ++i) {
    editors.push_back(std::make_unique<RandomEditor>(proxy.address(), i));
    work.push_back(std::async(std::launch::async, &RandomEditor::Work, editors.back().get(), 60));
  }
  for (std::future<void>& one : work) one.get();
  EXPECT_GT(proxy.cuts(), 10);

  // Every revision but the import was acknowledged to exactly one editor, exactly once.
  const v1::Session head = Must(Call<v1::GetSessionRequest>()).session();
  std::multiset<std::uint64_t> acknowledged;
  for (const auto& editor : editors)
    acknowledged.insert(editor->revisions().begin(), editor->revisions().end());
  EXPECT_GT(head.revision(), 400U);
  EXPECT_EQ(acknowledged.size(), head.revision() - 1);
  EXPECT_EQ(std::adjacent_find(acknowledged.begin(), acknowledged.end()), acknowledged.end());
  const auto log = Must(Call<v1::ListCommitsRequest>("page_size: 1000"));
  for (const v1::Commit& commit : log.commits()) {
    for (const auto& editor : editors) {
      EXPECT_FALSE(editor->refused().contains(commit.request_id()))
          << commit.ShortDebugString() << " was made, and its author was told "
          << editor->refused().at(commit.request_id());
    }
  }

  std::vector<Workspace> replicas;
  replicas.reserve(editors.size());
  for (const auto& editor : editors)
    replicas.push_back(Must(editor->replica().Await(head.revision(), kPatience))->workspace);
  editors.clear();
  const std::string exported = Export();
  server.reset();
  const std::unique_ptr<Store> store = Must(OpenSqliteStore(folder / "data"));
  Workspace replayed;
  for (std::uint64_t revision = 1; revision <= head.revision(); ++revision) {
    Must(ApplyRecord(Must(store->ReadCommit({"s", head.epoch()}, revision)).change, replayed));
  }
  EXPECT_TRUE(exported.ends_with(Must(ExportTrack(replayed, {})).bytes));
  for (const Workspace& replica : replicas) EXPECT_TRUE(replica.Snapshot() == replayed.Snapshot());
}

TEST_F(Collaboration, ATryThatIsOvertakenByItsRefusedRetryIsNeverMade) {
  Import(SquareTrack());
  FlakyProxy slow(server->grpc(), 0, 0);
  const Client cut({slow.address()});
  Must(cut.Call(Make<v1::GetSessionRequest>("")));
  slow.Stall(true);
  const auto request = Make<v1::EditTrackRequest>(
      "edits { delete_node { interface { id: 1 } line: 1 } } write { request_id: 'r' }");
  auto first_try = std::async(std::launch::async, [&] { return cut.Call(request); });
  EXPECT_TRUE(FailsWith(client->Call(request), reason::kUnknownNode));
  EXPECT_TRUE(Edit("edits { add_node { interface { id: 1 } } }").ok());
  slow.Stall(false);
  EXPECT_TRUE(FailsWith(first_try.get(), reason::kUnknownNode));
  EXPECT_EQ(Must(Call<v1::GetSessionRequest>()).session().revision(), 2U);
  // The id is still good for other content.
  Must(Edit("edits { delete_node { interface { id: 1 } line: 0 } } write { request_id: 'r' }"));
}

TEST_F(Collaboration, AJobThatWasRefusedBeforeItsCommitIsNotMadeByALateTry) {
  Import(SquareTrack());
  const auto optimize = [&](const std::string& id) {
    return client->Call(
        Make<v1::OptimizeLineRequest>("vehicle: 'bus' write { request_id: '" + id + "' }"),
        [](const v1::OptimizeLineResponse& /*progress*/) {});
  };
  EXPECT_TRUE(FailsWith(optimize("r"), reason::kUnknownVehicle));
  Must(Edit("edits { put_vehicle { name: 'bus' } }"));
  EXPECT_TRUE(FailsWith(optimize("r"), reason::kUnknownVehicle));
  Must(optimize("new"));
}

TEST_F(Collaboration, AReplicaResumesAfterARestartAndGivesUpOnADeletedSession) {
  Random random(1);
  Import(ClosedTrack(WindingLoop(random, 60'000, 60'000)));  // Its snapshot is over 4 MB.
  const Client own({server->grpc()});
  std::atomic<int> snapshots = 0;
  const Replica replica(own, "s",
                        {.changed = [&](const Replica::State& /*state*/, const v1::Commit* commit) {
                          snapshots += commit == nullptr ? 1 : 0;
                        }});
  EXPECT_EQ(Must(replica.Await(1, kPatience))->workspace.track.interfaces().size(), 60'000U);
  const std::string address = server->grpc();
  server->process().Signal(SIGTERM);
  EXPECT_EQ(server->process().Wait(), 0);
  auto editing = std::async(std::launch::async, [&] {
    return replica.Edit(Parse<v1::EditTrackRequest>("edits { create_interface { } }"), kPatience);
  });
  Restart({"--listen", address});
  EXPECT_EQ(Must(editing.get()).revision(), 2U);
  EXPECT_EQ(replica.Current()->workspace.track.interfaces().size(), 60'001U);
  EXPECT_EQ(snapshots, 1);
  Must(Call<v1::DeleteSessionRequest>());
  EXPECT_TRUE(FailsWith(replica.Await(3, kPatience), reason::kUnknownSession));
}

TEST_F(Collaboration, OthersSeeAnEditorComeMoveAndGo) {
  Import(SquareTrack());
  absl::Mutex mutex;
  std::string seen = "nothing yet";
  const Replica watcher(*client, "s", {.presences = [&](const v1::Presences& presences) {
    const absl::MutexLock lock(&mutex);
    seen.clear();
    for (const v1::Presence& one : presences.present())
      seen += fmt::format("{} at {}", one.name(), one.current_interface_id());
  }});
  const auto comes_to_see = [&](const std::string& wanted) {
    const absl::MutexLock lock(&mutex);
    const auto sees = [&] { return seen == wanted; };
    return mutex.AwaitWithTimeout(absl::Condition(&sees), absl::Seconds(10));
  };
  const Client zoes({.address = server->grpc(), .author = "Zo\xC3\xAB 100%"});
  std::optional<Replica> zoe(std::in_place, zoes, "s");
  for (const int id : {2, 3}) {
    zoe->SetPresence(Parse<v1::Presence>(fmt::format("current_interface_id: {}", id)));
    EXPECT_TRUE(comes_to_see(fmt::format("Zo\xC3\xAB 100% at {}", id)));
  }
  zoe.reset();
  EXPECT_TRUE(comes_to_see(""));
}

TEST_F(Collaboration, AWatchThatIsMadeOnceCatchesUpGivesSelectionsAndEnds) {
  Import(SquareTrack());
  Must(Call<v1::UpdatePresenceRequest>("presence { selection_first_id: 4 selection_last_id: 2 }"));
  auto request = Make<v1::WatchRequest>("once: true");
  const auto poll = [&] {
    std::string heard;
    Must(client->Call(request, [&](const v1::WatchResponse& message) {
      if (message.has_snapshot()) heard += fmt::format("snapshot {}, ", message.revision());
      if (message.has_change()) heard += fmt::format("commit {}, ", message.revision());
      for (const v1::Presence& one : message.presences().present())
        heard += fmt::format("{} to {}", one.selection_first_id(), one.selection_last_id());
      request.set_epoch(message.epoch());
      request.set_after_revision(message.revision());
    }));
    return heard;
  };
  EXPECT_EQ(poll(), "snapshot 1, 4 to 2");
  EXPECT_EQ(poll(), "4 to 2");
  for (int i = 0; i < 2; ++i) Must(Edit("edits { create_interface { } }"));
  EXPECT_EQ(Must(Call<v1::ListPresenceRequest>()).present(0).selection_last_id(), 2U);
  Must(Call<v1::UpdatePresenceRequest>("leave: true"));
  EXPECT_EQ(poll(), "commit 2, commit 3, ");
}

TEST_F(Collaboration, UndoBringsBackAReplacedMeshAndARetriedImportRunsOnce) {
  Must(AddMesh({{"ground.obj", PlaneObj(1)}}));
  auto request =
      Make<v1::AddMeshRequest>("write { request_id: 'once' } files { name: 'ground.obj' }");
  request.mutable_files(0)->set_upload_id(Must(Upload(*client, "s", PlaneObj(2))));
  for (int attempt = 0; attempt < 2; ++attempt) {
    std::uint64_t revision = 0;
    Must(client->Call(
        request, [&](const v1::AddMeshResponse& progress) { revision = progress.revision(); }));
    EXPECT_EQ(revision, 2U);
    Restart();
  }
  Must(Call<v1::UndoRequest>());
  EXPECT_NEAR(Snap({}).position().y(), 1, 1e-5);
  Must(Call<v1::RedoRequest>());
  EXPECT_NEAR(Snap({}).position().y(), 2, 1e-5);
  EXPECT_TRUE(FailsWith(Call<v1::UndoRequest>("write { expected_epoch: 'other' }"),
                        reason::kConflict, "expected_epoch"));
}

TEST_F(Collaboration, AWatcherThatNeverReadsHoldsUpNoEditorAndCostsBoundedMemory) {
  Restart({"--keep-commits", "50"});
  Import(SquareTrack());
  FlakyProxy proxy(server->grpc(), 0, 0);
  std::atomic<int> snapshots = 0;
  const Client own({proxy.address()});
  std::optional<Replica> watcher(
      std::in_place, own, "s",
      Replica::Listeners{.changed = [&](const Replica::State& /*state*/, const v1::Commit* commit) {
        snapshots += commit == nullptr ? 1 : 0;
      }});
  Must(watcher->Await(1, kPatience));
  proxy.Stall(true);

  auto request = Make<v1::EditTrackRequest>("edits { update_interface { interface { id: 1 } } }");
  const auto write_100_kb_each = [&](int edits) {
    for (int i = 0; i < edits; ++i) {
      auto& attributes = *request.mutable_edits(0)
                              ->mutable_update_interface()
                              ->mutable_fields()
                              ->mutable_attributes();
      for (int key = 0; key < 100; ++key)
        attributes[std::to_string(key)] = fmt::format("{:>1000}", i);
      EXPECT_TRUE(client->Call(request).ok());
    }
    return server->process().ResidentBytes() / 1024;
  };
  const long warm_kb = write_100_kb_each(300);
  [[maybe_unused]] const long growth_kb = write_100_kb_each(700) - warm_kb;
#ifndef __SANITIZE_ADDRESS__  // It holds on to freed memory.
  EXPECT_LT(growth_kb, 20'000) << "a queue for the watcher would take 70,000";
#endif
  proxy.Stall(false);
  EXPECT_TRUE(Export().ends_with(
      Must(ExportTrack(Must(watcher->Await(1001, kPatience))->workspace, {})).bytes));
  watcher.reset();  // Its listener may still have been running.
  EXPECT_GT(snapshots, 1);
}

}  // namespace
}  // namespace trackd
