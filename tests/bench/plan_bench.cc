// How the cost of tracing and optimising grows with the track, and how it compares with that of the
// last release, whose programs are in the folder that TRACKD_RELEASE_BIN names.
#include <cstdlib>
#include <ctime>

#include "client/cpp/client.h"
#include "client/cpp/messages.h"
#include "core/formats/track_file.h"
#include "core/numerics/median.h"
#include "core/optimize/optimizer.h"
#include "core/trace/tracer.h"
#include "proto/codec/model_codec.h"
#include "tests/bench/bench.h"
#include "tests/e2e/support/programs.h"
#include "tests/support/ribbons.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

constexpr int kRounds = 3;

double ProcessorMs(const std::function<void()>& work) {
  const std::clock_t start = std::clock();
  work();
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void Compare(Report& report, const std::string& name, const std::function<void()>& large,
             const std::function<void()>& small, double most_ratio = 12) {
  std::vector<std::pair<double, double>> rounds(kRounds);
  for (auto& round : rounds) round = {ProcessorMs(large), ProcessorMs(small)};
  std::ranges::sort(rounds, {}, [](const auto& round) { return round.first / round.second; });
  report.Bound(name, rounds[kRounds / 2].first, rounds[kRounds / 2].second, "ms", most_ratio);
}

std::function<void()> Optimising(const Track& track) {
  return [road = std::make_shared<Road>(track)] {
    Must(Optimize(*road, {.vehicle = Must(FindVehicle("gt")), .margin_m = 0.75}));
  };
}

std::vector<Vec3> Loop(size_t count, double length_m) {
  Random random(1);
  return WindingLoop(random, count, length_m);
}

std::function<void()> Tracing(size_t count) {
  Mesh mesh;
  AddRibbon(mesh, Loop(count, 5.0 * static_cast<double>(count)));
  return [world = WorldOf({mesh})] { Must(Trace(world, {})); };
}

// A server that has one track, and the processor time that it spends on each job, with its commit.
class PlanningServer {
 public:
  struct Job {
    double ms = 0;
    double lap_s = 0;
  };

  PlanningServer(const std::string& program, std::string file)
      : file_(std::move(file)),
        server_(folder_ / "data", {}, {}, program),
        client_({server_.grpc()}) {}

  // Into a new session, so that the ids are the file's.
  void Import() {
    session_ += "s";
    v1::ImportTrackRequest request;
    request.set_session(session_);
    request.set_create_session(true);
    request.add_files()->set_content(file_);
    Must(client_.Call(request));
  }

  void Move(const Interface& iface, double right_m) {
    v1::EditTrackRequest request;
    request.set_session(session_);
    v1::UpdateInterface& update = *request.add_edits()->mutable_update_interface();
    update.mutable_interface()->set_id(Number(iface.id));
    Encode(iface.position + iface.right() * right_m, update.mutable_fields()->mutable_position());
    Must(client_.Call(request));
  }

  Job Optimize(InterfaceId around = kNoInterface) {
    v1::OptimizeLineRequest request;
    request.set_session(session_);
    request.set_margin_m(0.75);
    if (around != kNoInterface) request.add_around_interface_ids(Number(around));
    Job job;
    const double start_s = server_.process().ProcessorSeconds();
    Must(client_.Call(request, [&](const v1::OptimizeLineResponse& response) {
      job.lap_s = response.lap_time_s();
    }));
    job.ms = 1000 * (server_.process().ProcessorSeconds() - start_s);
    return job;
  }

 private:
  std::string file_;
  std::string session_;
  ScratchFolder folder_;
  ServerProcess server_;
  Client client_;
};

// Each round moves another interface by 2 m, in turn to the left and to the right.
void CompareOnMonza(Report& report) {
  constexpr size_t kPlaces = 15;
  const std::string file = ReadFile(RealData("tum/tracks/Monza.csv"));
  const Road road(Read(file));
  PlanningServer ours("trackd", file);
  std::optional<PlanningServer> release;
  if (const char* folder = std::getenv("TRACKD_RELEASE_BIN"))
    release.emplace(std::filesystem::absolute(folder) / "trackd", file);
  std::vector<double> release_ms;
  std::vector<double> whole_ms;
  std::vector<double> redo_ms;
  std::pair worst_laps_s(1.0, kInfinity);  // Of the redone line, and of a fresh one.
  for (size_t place = 0; place < kPlaces; ++place) {
    if (release) {
      release->Import();
      release_ms.push_back(release->Optimize().ms);
    }
    const Interface& moved = *road.sections()[place * road.sections().size() / kPlaces].iface;
    const double right_m = place % 2 == 0 ? -2 : 2;
    ours.Import();
    ours.Move(moved, right_m);
    const double fresh_s = ours.Optimize().lap_s;
    ours.Import();
    whole_ms.push_back(ours.Optimize().ms);
    ours.Move(moved, right_m);
    const PlanningServer::Job redone = ours.Optimize(moved.id);
    redo_ms.push_back(redone.ms);
    if (redone.lap_s / fresh_s > worst_laps_s.first / worst_laps_s.second)
      worst_laps_s = {redone.lap_s, fresh_s};
  }
  Report::Heading("Monza, in a server's processor time", "baseline", "ratio");
  report.Bound("optimize, against its budget", Median(whole_ms), 250, "ms", 1);
  report.Bound("the worst redone lap's loss, against 0.05%",
               1000 * (worst_laps_s.first - worst_laps_s.second), 0.5 * worst_laps_s.second, "ms",
               1);
  if (!release) {
    fmt::print("Set TRACKD_RELEASE_BIN to compare with the last release's trackd.\n");
    return;
  }
  report.Bound("optimize, against the release", Median(whole_ms), Median(release_ms), "ms", 0.5);
  report.Bound("redo after a move, against the release's whole", Median(redo_ms),
               Median(release_ms), "ms", 0.1);
}

}  // namespace

void BenchPlan(Report& report) {
  Report::Heading("Planning, in processor time: ten times the size", "the size", "ratio");
  const auto small = Optimising(ClosedTrack(Loop(1000, 5000)));
  const auto longer = Optimising(ClosedTrack(Loop(10'000, 50'000)));
  const auto denser = Optimising(ClosedTrack(Loop(10'000, 5000)));
  Compare(report, "optimize 10000 interfaces, as far apart", longer, small);
  Compare(report, "optimize 10000 interfaces, on as long a lap", denser, small);
  Compare(report, "optimize 100000 interfaces, as far apart",
          Optimising(ClosedTrack(Loop(100'000, 500'000))), longer);
  Compare(report, "optimize 100000 interfaces, on as long a lap",
          Optimising(ClosedTrack(Loop(100'000, 5000))), denser);
  Compare(report, "trace 20 km", Tracing(4000), Tracing(400), 15);
  if (!RealData().empty()) CompareOnMonza(report);
}

}  // namespace trackd
