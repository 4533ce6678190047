// How the cost of tracing and optimising grows with the track.
#include <ctime>

#include "core/formats/track_file.h"
#include "core/numerics/median.h"
#include "core/optimize/optimizer.h"
#include "core/trace/tracer.h"
#include "tests/bench/bench.h"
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
             const std::function<void()>& small) {
  std::vector<std::pair<double, double>> rounds(kRounds);
  for (auto& round : rounds) round = {ProcessorMs(large), ProcessorMs(small)};
  std::ranges::sort(rounds, {}, [](const auto& round) { return round.first / round.second; });
  report.Bound(name, rounds[kRounds / 2].first, rounds[kRounds / 2].second, "ms", 15);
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
  Compare(report, "trace 20 km", Tracing(4000), Tracing(400));
  if (RealData().empty()) return;
  const auto monza = Optimising(Read(ReadFile(RealData("tum/tracks/Monza.csv"))));
  std::vector<double> times_ms(kRounds);
  for (double& time_ms : times_ms) time_ms = ProcessorMs(monza);
  report.Bound("optimize Monza, against its budget", Median(times_ms), 500, "ms", 1);
}

}  // namespace trackd
