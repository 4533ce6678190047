// A whole tick of cars in traffic, from their positions to their answers: against a nearest-point
// query for each car, as the field grows at one density, and on two threads.
#include <fmt/core.h>

#include <chrono>

#include "core/base/thread_pool.h"
#include "core/numerics/median.h"
#include "tests/bench/bench.h"
#include "tests/bench/kd_tree.h"
#include "tests/support/field_rig.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr size_t kCarsOnCircuit = 50;
constexpr double kLapM = 3000;

// Circuits side by side, each of which crosses its neighbours on the level.
Track Circuits(size_t count) {
  Random random(1);
  Track track;
  const auto columns = static_cast<size_t>(std::ceil(std::sqrt(count)));
  for (size_t circuit = 0; circuit < count; ++circuit) {
    const size_t row = circuit / columns;
    const Vec3 middle =
        Vec3{static_cast<double>(circuit % columns) * 0.22, 0, static_cast<double>(row) * 0.5} *
        kLapM;
    std::vector<Vec3> points = WindingLoop(random, 600, kLapM);
    for (Vec3& point : points) point = Horizontal(point) + middle;
    AddPath(track, {.closed = true}, points, 12);
  }
  return track;
}

class TrafficField {
 public:
  // Racers have tyres, and get controls. Careful cars are points, and get their steering.
  TrafficField(size_t cars, bool races, Workers* workers = nullptr)
      : rig_(Circuits(cars / kCarsOnCircuit), {.cars = cars,
                                               .least_skill = 0.85,
                                               .has_tyres = races,
                                               .racer_every = races ? 1U : 0U,
                                               .is_spread = true,
                                               .wants_progress = false}) {
    rig_.workers = workers;
    while (rig_.now_s() < 8) TickNs();
  }

  // Runs a few ticks, and returns their mean time for each car. Some work is done only on every so
  // many ticks, so the median of single ticks would leave it out.
  double RoundNs() {
    positions_.clear();
    double sum_ns = 0;
    for (int tick = 0; tick < kTicksInRound; ++tick) {
      sum_ns += TickNs();
      positions_.insert(positions_.end(), rig_.positions().begin(), rig_.positions().end());
    }
    return sum_ns / kTicksInRound;
  }

  // For each of the positions of the last round.
  double NearestNs() {
    if (!tree_) tree_.emplace(rig_.road());
    const auto start = std::chrono::steady_clock::now();
    for (size_t i = 0; i < positions_.size(); i += 3) found_ = tree_->Nearest(&positions_[i]);
    return NsSince(start) * 3 / static_cast<double>(positions_.size());
  }

  std::string Describe() const {
    double speeds_mps = 0;
    for (const FieldCar& car : rig_.cars()) speeds_mps += car.speed_mps;
    const auto count = static_cast<double>(rig_.cars().size());
    const auto free = static_cast<double>(std::ranges::count(rig_.answers().yields_to_ids, 0));
    return fmt::format("{} cars at {:.0f} m/s on average, {:.0f}% yielding", count,
                       speeds_mps / count, 100 - 100 * free / count);
  }

 private:
  static constexpr int kTicksInRound = 24;

  static double NsSince(std::chrono::steady_clock::time_point start) {
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
        .count();
  }

  double TickNs() {
    rig_.Report();
    const auto start = std::chrono::steady_clock::now();
    rig_.Ask();
    const double took_ns = NsSince(start);
    rig_.Move();
    return took_ns / static_cast<double>(rig_.cars().size());
  }

  FieldRig rig_;
  std::optional<KdTree> tree_;
  std::vector<double> positions_;
  volatile std::uint32_t found_ = 0;
};

// The two take turns.
void BoundInTurns(Report& report, const std::string& name, double most_ratio,
                  const std::function<double()>& ours, const std::function<double()>& baseline) {
  std::vector<double> our_ns(Report::kRounds);
  std::vector<double> baseline_ns(Report::kRounds);
  for (int round = 0; round < Report::kRounds; ++round) {
    our_ns[round] = ours();
    baseline_ns[round] = baseline();
  }
  report.Bound(name, Median(our_ns), Median(baseline_ns), "ns", most_ratio);
}

}  // namespace

void BenchTraffic(Report& report) {
  constexpr size_t kCars = 1000;
  TrafficField careful(kCars, false);
  TrafficField racing(kCars, true);
  Report::Heading("A tick in traffic, for each of 1,000 cars 60 m apart", "nanoflann", "cost");
  BoundInTurns(
      report, "Careful, with place and steering", 15, [&] { return careful.RoundNs(); },
      [&] { return careful.NearestNs(); });
  BoundInTurns(
      report, "Racing, with place and controls", 40, [&] { return racing.RoundNs(); },
      [&] { return racing.NearestNs(); });
  fmt::print("  ({}; {})\n", careful.Describe(), racing.Describe());

  // At least 1.7 times the rate is at most 1 / 1.7 of the time.
  Report::Heading("The same on two threads", "one thread", "cost");
  ThreadPool pool(2);
  for (const bool races : {false, true}) {
    if (ThreadPool::Cores() < 2) break;
    TrafficField one(kCars, races);
    TrafficField two(kCars, races, &pool);
    BoundInTurns(
        report, races ? "Racing" : "Careful", 1 / 1.7, [&] { return two.RoundNs(); },
        [&] { return one.RoundNs(); });
  }

  Report::Heading("Ten times the careful cars, for each", "1,000 cars", "cost");
  TrafficField few(kCars, false);
  TrafficField many(10 * kCars, false);
  BoundInTurns(
      report, "10,000 cars", 1.5, [&] { return many.RoundNs(); }, [&] { return few.RoundNs(); });
}

}  // namespace trackd
