// One step of traffic, from cars' positions to their advice, as the field grows at one density.
#include <fmt/core.h>

#include <chrono>

#include "core/numerics/median.h"
#include "tests/bench/bench.h"
#include "tests/support/shapes.h"
#include "tests/support/traffic_rig.h"

namespace trackd {
namespace {

constexpr int kCarsOnCircuit = 50;
constexpr double kLapM = 3000;

// Circuits side by side, each of which crosses its neighbours on the level.
Track Circuits(int count) {
  Random random(1);
  Track track;
  const int columns = static_cast<int>(std::ceil(std::sqrt(count)));
  for (int circuit = 0; circuit < count; ++circuit) {
    const int row = circuit / columns;
    const Vec3 middle = Vec3{circuit % columns * 0.22, 0, row * 0.5} * kLapM;
    std::vector<Vec3> points = WindingLoop(random, 600, kLapM);
    for (Vec3& point : points) point = Horizontal(point) + middle;
    AddPath(track, {.closed = true}, points, 12);
  }
  return track;
}

class TrafficField {
 public:
  explicit TrafficField(int cars) : rig_(Circuits(cars / kCarsOnCircuit)) {
    const Road road(Circuits(cars / kCarsOnCircuit));
    for (int i = 0; i < cars; ++i) {
      const Interface& at = *road.sections()[i * road.sections().size() / cars].iface;
      RigCar& car = rig_.Add(at.position, at.look());
      car.profile.vehicle.skill = 1 - 0.05 * (i % 4);
      car.kind.passes = car.kind.waits_for_room = true;
    }
    while (seconds_ < 8) Step();
  }

  // Returns the microseconds that the advice took.
  double Step() {
    const auto start = std::chrono::steady_clock::now();
    rig_.Advise();
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    rig_.Move();
    seconds_ += TrafficRig::kTickS;
    return took.count();
  }

  std::string Describe() const {
    double speeds_mps = 0;
    double yielding = 0;
    for (const RigCar& car : rig_.cars) {
      speeds_mps += car.stance.speed_mps;
      yielding += car.advice.yields_to != kNoBody ? 1 : 0;
    }
    const auto count = static_cast<double>(rig_.cars.size());
    return fmt::format("{} cars at {:.0f} m/s on average, {:.0f}% yielding", count,
                       speeds_mps / count, 100 * yielding / count);
  }

 private:
  TrafficRig rig_;
  double seconds_ = 0;
};

}  // namespace

void BenchTraffic(Report& report) {
  TrafficField small(1000);
  TrafficField large(10'000);
  std::vector<double> small_us;
  std::vector<double> large_us;
  // Each runs a few steps in a row, so that the small one has the caches to itself, as it would.
  for (int round = 0; round < Report::kRounds; ++round) {
    for (int step = 0; step < 4; ++step) small_us.push_back(small.Step());
    for (int step = 0; step < 4; ++step) large_us.push_back(large.Step());
  }
  Report::Heading("A step of traffic, a car every 60 m", "1,000", "cost");
  report.Bound("10,000 vehicles", Median(large_us), Median(small_us), "us", 15);
  fmt::print("  ({}; {})\n", large.Describe(), small.Describe());
}

}  // namespace trackd
