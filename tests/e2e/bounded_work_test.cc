// Small requests that ask for much, and callers who leave.
#include <thread>

#include "proto/codec/reasons.h"
#include "tests/e2e/support/capped_server.h"
#include "tests/support/eventually.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

using BoundedWork = CappedServer;

// Each is about as far from every step of the ring as from any other, and no two are at one point.
std::string CarsAtTheCentre() {
  return "cars {" + Repeat(16'384, "positions: [0, 0.00#1, 0]") + "}";
}

TEST_F(BoundedWork, EnvelopesOverTheBudgetAreRefusedBeforeAnyIsBuilt) {
  MakeRing(100'000, 519'000);
  Must(Edit("edits {put_vehicle {name: 'tiny' length_m: 0.05 width_m: 0.02}}"));
  const double before_mb = server->process().PeakResidentBytes() / kMegabyte;
  const auto skills_of = [](const std::string& vehicle, int count) {
    return "cars {" +
           Repeat(count, "drivers {vehicle: '" + vehicle +
                             "' skill: 0.#1} driver_indexes: # positions: [82600, 0, 0]") +
           "}";
  };
  const std::vector<std::pair<std::string, std::string>> calls = {
      {"QueryCars", skills_of("tiny", 64)},
      {"QueryCars", skills_of("kart", 64)},
      {"Drive", skills_of("tiny", 64)},
      {"GetSpeed", "vehicle: 'tiny' position {}"},
      {"GetLaps", "vehicle: 'tiny'"},
      {"RunTrains", "options {vehicle: 'tiny'}"},
      {"ExportTrack", "vehicle: 'tiny' format: 'svg'"}};
  for (const auto& [rpc, request] : calls)
    EXPECT_TRUE(FailsWith(Send(rpc, request), reason::kLimitExceeded, "256 MB")) << rpc;
  ExpectPeakUnder(before_mb + 150);
  EXPECT_EQ(Must(Call<v1::QueryCarsRequest>(skills_of("gt", 64))).cars().errors_size(), 0);
}

TEST_F(BoundedWork, AnEditIsRefusedByItsComputedSize) {
  MakeRing(100'000, 519'000);
  const double before_mb = server->process().PeakResidentBytes() / kMegabyte;
  for (const std::string kind : {"update_interfaces", "update_nodes"}) {
    EXPECT_TRUE(FailsWith(Edit("edits {" + kind + " {" + LargestAttributes() + "}}"),
                          reason::kLimitExceeded, "--max-attributes-mb"));
  }
  EXPECT_TRUE(FailsWith(Edit("edits {simplify_interfaces {tolerance_m: 1000}}"
                             "edits {update_interfaces {" +
                             LargestAttributes() +
                             "}}"
                             "edits {resample_interfaces {spacing_m: 3}}"),
                        reason::kLimitExceeded, "--max-attributes-mb"));
  ExpectPeakUnder(before_mb + 100);
}

TEST_F(BoundedWork, AHeapOfVehiclesThatWouldHoldUpTheSessionsTrafficIsRefused) {
  MakeRing(1000, 100'000);
  // At this speed a ghost has hundreds of pieces, and each car has the most neighbours, 512.
  const std::string cars = Repeat(2000, "positions: [15915, 0, 0.#] ids: 1# forwards: [0, 0, 1]");
  EXPECT_TRUE(FailsWith(
      Send("Drive", "cars {" + cars + "bodies {" + Repeat(2000, "speeds_mps: 1e4") + "}}"),
      reason::kLimitExceeded, "each other's way"));
  EXPECT_EQ(Must(Call<v1::ListBodiesRequest>()).entries_size(), 0);
}

// Left to run, each of these calls would take many seconds, and the server would count it as OK.
TEST_F(BoundedWork, WorkStopsWithItsCaller) {
  MakeRing(20'000, 100'000);
  // Each cast passes through the box round every one of these spheres, and hits none.
  Must(Send(
      "UpdateBodies",
      "lifetime_s: 3600 " +
          Repeat(500, "bodies {id: 1# " + Repeat(128, "colliders {sphere_radius_m: 1}") + "}")));
  const std::vector<std::pair<std::string, std::string>> calls = {
      {"QueryCars", CarsAtTheCentre()},
      {"Drive", CarsAtTheCentre()},
      {"FollowWaypoints", "arrival_radius_m: 1 turn_rate_rad_per_s: 1 " +
                              Repeat(16'384, "followers {position {y: 0.00#1}}")},
      {"Scan", "beams: 65536 arc_rad: 6 range_m: 100 filter {skip_walls: true}" +
                   Repeat(7, "scanners {pose {}}")},
      {"Cast", Repeat(16'384,
                      "casts {origin {x: 0.9 y: 50 z: 0.9} range_m: 100 direction {y: -1} "
                      "filter {skip_walls: true}}")},
      {"EditTrack", Repeat(50, "edits {smooth_interfaces {length_m: 100}}")}};
  for (const auto& [rpc, request] : calls) {
    EXPECT_TRUE(absl::IsDeadlineExceeded(Send(rpc, request, absl::Milliseconds(250)))) << rpc;
    EXPECT_EQ(Ended(rpc, "CANCELLED"), 1) << rpc;
  }
  EXPECT_EQ(Must(Call<v1::GetSessionRequest>()).session().revision(), 2U);
}

TEST_F(BoundedWork, WorkStopsWithABrowserThatRunsOutOfTimeOrHangsUp) {
  MakeRing(20'000, 100'000);
  const std::string path = "/trackd.v1.DriveService/QueryCars";
  const std::string body = Frame(Make<v1::QueryCarsRequest>(CarsAtTheCentre()).SerializeAsString());
  EXPECT_TRUE(absl::IsDeadlineExceeded(Post(path, body, {{"grpc-timeout", "200m"}}).status));
  {
    RawConnection browser = Connect();
    const double before_s = server->process().ProcessorSeconds();
    browser.Send(RawHead(path, body.size()) + body);
    ASSERT_TRUE(Eventually([&] { return server->process().ProcessorSeconds() > before_s + 0.1; }));
  }
  EXPECT_TRUE(Eventually([&] { return Ended("QueryCars", "CANCELLED") == 2; }));
}

TEST_F(BoundedWork, ARaceLineAndItsUndoLoseNoEditThatIsMadeBesideThem) {
  MakeRing(5000, 25'000);
  const auto set_line = [&](double t) {
    Must(Edit(fmt::format("edits {{update_nodes {{fields {{t: {}}}}}}}", t)));
  };
  set_line(0.25);
  auto import = Make<v1::ImportTrackRequest>("files {name: 'line.csv'}");
  Must(client->Call(Make<v1::ExportTrackRequest>("format: 'raceline-csv'"),
                    [&](const v1::ExportTrackResponse& part) {
                      import.mutable_files(0)->mutable_content()->append(part.data());
                    }));
  set_line(0.5);
  const auto t_of_last = [&] {
    return Must(Call<v1::GetNodeRequest>("interface_id: 5000")).node().t();
  };

  // Resampling gave the interfaces ids from 501 on.
  std::atomic<int> marked = 0;
  std::jthread editor([&](const std::stop_token& stop) {
    const Client bob({server->grpc(), "", "bob"});
    for (; !stop.stop_requested() && marked < 4000; ++marked) {
      Must(bob.Call(Make<v1::EditTrackRequest>(
          fmt::format("edits {{update_interface {{interface {{id: {}}} fields {{hidden: true}}}}}}",
                      marked + 501))));
    }
  });
  ASSERT_TRUE(Eventually([&] { return marked > 0; }));
  for (int round = 0; round < 3; ++round) {
    Must(client->Call(import));
    EXPECT_NEAR(t_of_last(), 0.25, 1e-3);
    Must(Call<v1::UndoRequest>());
    EXPECT_EQ(t_of_last(), 0.5);
  }
  editor = {};
  const v1::GetTrackResponse track = Must(FetchTrack(*client, "s"));
  EXPECT_EQ(std::ranges::count_if(track.paths(0).interfaces(), &v1::Interface::hidden), marked);
}

TEST_F(BoundedWork, AClientAtItsStreamLimitCanStillReadAndExport) {
  Import(SquareTrack());
  RestartCapped({"--max-client-streams", "2", "--max-streams", "2"});
  const std::array watches = {Watch(), Watch()};
  EXPECT_TRUE(FailsWith(Send("Watch", ""), reason::kRateLimited));
  EXPECT_TRUE(FailsWith(Send("Drive", ""), reason::kRateLimited));
  for (const char* rpc : {"GetTrack", "ExportTrack", "ValidateTrack", "GetLaps", "OptimizeLine"})
    EXPECT_EQ(Send(rpc, ""), absl::OkStatus()) << rpc;
  Must(Send("Diff", "from {revision: 1}"));
  Must(Send("Watch", "once: true"));
  Must(Post("/trackd.v1.TrackService/GetTrack").status);
}

}  // namespace
}  // namespace trackd
