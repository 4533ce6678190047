// Every RPC, with the largest requests that it takes, on a session of the largest size.
#include "absl/time/clock.h"
#include "tests/e2e/support/any_rpc.h"
#include "tests/e2e/support/capped_server.h"

namespace trackd {
namespace {

constexpr int kFullBatch = 16'384;

struct LargeRequest {
  std::string rpc;
  std::string text;
  // Work that would take long is given a short deadline, and must stop then.
  bool is_long = false;
};

using LargeRequests = std::vector<LargeRequest>;

void Append(LargeRequests& all, const LargeRequests& more) {
  all.insert(all.end(), more.begin(), more.end());
}

// The ring's radius is 159,155 m, so its interfaces are 5 m apart.
LargeRequests LargestQueries() {
  const std::string on_road = "positions: [159150, 0, #]";
  const std::string drivers = Repeat(64, "drivers {skill: 0.5#1}");
  const std::string colliders = Repeat(128, "colliders {sphere_radius_m: 1}");
  const std::string bodies = Repeat(kFullBatch, on_road + " ids: 1# forwards: [0, 0, 1]") +
                             "bodies {" + Repeat(kFullBatch, "speeds_mps: 1e4") +
                             "kinds {passes: true " + colliders + "}}";
  const std::string preview = "preview {length_m: 1e4 count: 1024}";
  return {
      {"GetSpeed", "position {} look_ahead_m: 1e4 vehicle: 'kart' " + preview},
      {"GetSpeed", "position {} vehicle: 'tiny'"},
      {"QueryCars", "cars {" + drivers + Repeat(64, on_road + " driver_indexes: #") + "}"},
      {"QueryCars", "cars {" + Repeat(kFullBatch, "positions: [0, #, 0]") + "}", true},
      {"QueryCars", "cars {outputs: OUTPUT_PREVIEW " + preview + Repeat(40, on_road) + "}"},
      {"Drive", "cars {outputs: OUTPUT_TRAFFIC " + bodies + "}", true},
      {"FollowWaypoints",
       "tick_s: 1 arrival_radius_m: 1e6 turn_rate_rad_per_s: 1 " +
           Repeat(kFullBatch, "followers {position {x: 159150} speed_mps: 1e4}"),
       true},
      {"ChooseRoute", "branch_chance: 1"},
      {"GetGrid", "count: 1024 columns: 16 vehicle: 'tiny'"},
      {"GetRespawn", "position {} run_up_m: 1000 driver {vehicle: 'tiny'}"},
      {"GetPoses", Repeat(kFullBatch, "places {station {station_m: #} lateral_m: 1e6}")},
      {"GetStandings", "page_size: 1000"},
      {"ListVehicles", ""},
      {"RunTrains",
       "options {max_trains: 4096} " + Repeat(4096, "spawns {interface_id: 1 cars: 64}"), true},
      {"UpdateBodies", "lifetime_s: 3600 " + Repeat(2800, "bodies {id: 9000# " + colliders + "}")},
      {"ListBodies", "page_size: 1000"},
      {"HoldVehicles", Repeat(kFullBatch, "ids: 1#")},
      {"Cast",
       Repeat(kFullBatch,
              "casts {origin {} all: true sphere {radius_m: 1e4} direction {x: 1} "
              "range_m: 1e5 filter {skip_walls: true}}"),
       true},
      {"Scan", "beams: 65536 arc_rad: 6.28 range_m: 1e5 " + Repeat(7, "scanners {pose {}}"), true},
      {"Snap", "options {max_distance_m: 1e6} " + Repeat(kFullBatch, "points {x: 0.# y: 5}")}};
}

LargeRequests LargestReads() {
  LargeRequests requests = {{"GetTrack", "", true},
                            {"GetTrack", "at {revision: 1}", true},
                            {"GetInterface", "interface_id: 1"},
                            {"GetNode", "interface_id: 1"},
                            {"ValidateTrack", "vehicle: 'huge'", true},
                            {"GetLaps", "vehicle: 'kart'", true},
                            {"Watch", "once: true", true},
                            {"Diff", "from {revision: 1}", true},
                            {"ListCommits", "page_size: 1000"},
                            {"ListMeshes", "page_size: 1000"},
                            {"ListMeshObjects", "mesh: 'ground.obj' page_size: 1000"},
                            {"GetTriangles", "mesh: 'ground.obj'"},
                            {"UpdatePresence", "presence {id: '" + std::string(64, 'p') + "'}"},
                            {"ListPresence", ""},
                            {"ExportTrack", "format: 'raceline-csv' vehicle: 'tiny'"}};
  for (const std::string format : {"json", "centerline-csv", "raceline-csv", "stk", "assetto-corsa",
                                   "obj", "gltf", "glb", "svg"})
    requests.push_back({"ExportTrack", "format: '" + format + "'", true});
  return requests;
}

LargeRequests LargestWrites() {
  // Just under 4 MB each.
  const std::string ground = Repeat(40'000, "v # 0 0\\nv # 0 9\\nv 1# 0 0\\nf -3 -2 -1\\n");
  const std::string table = "x,y,w_right,w_left\\n" + Repeat(199'000, "#,0,5,5\\n");
  return {{"AddMesh", "files {name: 'more.obj' content: '" + ground + "'}", true},
          {"TraceRoad", "spacing_m: 1e-3 max_gap_m: 1e6", true},
          {"TraceSurfaces",
           "holes: true zones {name: 'default' grip: 0.5} runoff {name: 'default'}", true},
          {"OptimizeLine", "overtaking: true bake_speeds: true", true},
          {"EditTrack", "edits {update_interfaces {" + LargestAttributes() + "}}"},
          {"EditTrack", "edits {resample_interfaces {spacing_m: 1e-3}}"},
          {"EditTrack", Repeat(kFullBatch, "edits {smooth_interfaces {length_m: 1000}}"), true},
          {"EditTrack", "edits {transform_interfaces {scale: 6}}"},
          {"Undo", "", true},
          {"Redo", "", true},
          {"CreateCheckpoint", "name: 'all'"},
          {"ListCheckpoints", "page_size: 1000"},
          {"CopySession", "new_session: 'copy'"},
          {"Restore", "to {revision: 1}", true},
          {"ImportTrack", "files {name: 'line.csv' content: '" + table + "'}", true},
          {"DeleteCheckpoint", "name: 'all'"},
          {"TrimHistory", "keep_commits: 1"},
          {"Backup", "", true}};
}

// What these take does not grow with the session.
LargeRequests LargestOthers(const std::string& upload_id) {
  const std::string upload = "upload_id: '" + upload_id + "' ";
  const std::string longest_name(64, 'n');
  return {{"StartUpload", "size_bytes: 536870912"},
          {"WriteUpload", upload + "data: '" + std::string(4'190'000, 'u') + "'"},
          {"FinishUpload", upload},
          {"DeleteUpload", upload},
          {"CreateSession", "session: '" + longest_name + "'"},
          {"ListSessions", "page_size: 1000"},
          {"GetSession", ""},
          {"GetCaller", ""},
          {"CancelWrite", "request_id: '" + std::string(128, 'r') + "'"},
          {"DeleteSession", "session: 'copy'"},
          {"ListTokens", "page_size: 1000"},
          {"RevokeToken", "id: 'none'"},
          {"ConfirmToken", "id: 'none'"},
          // A first token must be an unscoped admin's, so this one does not lock the server.
          {"CreateToken", "token {name: '" + longest_name + "' role: ROLE_BOT " +
                              Repeat(100, "sessions: 's#'") + "}"}};
}

LargeRequests EveryLargestRequest(const std::string& upload_id) {
  LargeRequests all = LargestQueries();
  Append(all, LargestReads());
  Append(all, LargestWrites());
  Append(all, LargestOthers(upload_id));
  return all;
}

TEST(LargestRequests, LeaveOutNoRpc) {
  const LargeRequests all = EveryLargestRequest("");
  for (const auto* method : EveryRpc()) {
    EXPECT_NE(std::ranges::find(all, std::string(method->name()), &LargeRequest::rpc), all.end())
        << "add the largest request that " << method->name() << " takes";
  }
}

// TRACKD_LONG_CALL_S=600 lets the long calls run to their ends, which takes several minutes.
TEST_F(CappedServer, EveryRpcAnswersRefusesOrStopsWithinTheCap) {
  double long_call_s = 0.3;
  if (const char* given = std::getenv("TRACKD_LONG_CALL_S")) long_call_s = std::stod(given);
  MakeRing(199'990, 1e6);
  Must(AddMesh({{"ground.obj", PlaneObj(0)}}));
  Must(
      Edit("edits {put_vehicle {name: 'tiny' length_m: 0.05 width_m: 0.01}}"
           "edits {put_vehicle {name: 'huge' length_m: 1000 width_m: 1000}}"));
  const std::string upload_id =
      Must(Call<v1::StartUploadRequest>("size_bytes: 4190000")).upload_id();

  for (const auto& [rpc, text, is_long] : EveryLargestRequest(upload_id)) {
    SCOPED_TRACE(rpc + " " + text.substr(0, 80));
    const absl::Time began = absl::Now();
    const absl::Status status = Send(rpc, text, absl::Seconds(is_long ? long_call_s : 120));
    fmt::print("{:<18}{:>7.2f} s, peak {:>5.0f} MB  {}\n", rpc,
               absl::ToDoubleSeconds(absl::Now() - began),
               server->process().PeakResidentBytes() / kMegabyte, MessageOf(status).substr(0, 90));
    if (status.ok() || (is_long && absl::IsDeadlineExceeded(status))) continue;
    // Any other answer must be the server's own verdict on a request that it understood.
    EXPECT_NE(ReasonOf(status), "") << status;
    EXPECT_NE(ReasonOf(status), reason::kInternal.name) << status;
    EXPECT_NE(ReasonOf(status), reason::kInvalidValue.name) << status;
    EXPECT_FALSE(Has(MessageOf(status), "out of memory")) << status;
  }
  Must(client->CheckHealth(absl::Minutes(1)));
  ExpectPeakUnder(2500);
}

}  // namespace
}  // namespace trackd
