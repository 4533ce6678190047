// The nearest interface, with no hint, against nanoflann's k-d tree on the same points and queries.
#include <fmt/core.h>

#include "tests/bench/bench.h"
#include "tests/bench/kd_tree.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

void CompareOn(Report& report, size_t count, double length_m) {
  Random random(count);
  const Road road(ClosedTrack(WindingLoop(random, count, length_m)));
  const KdTree tree(road);

  // Cars anywhere between the walls, in no order.
  std::vector<Vec3> cars(50'000);
  for (Vec3& car : cars) {
    const auto [left, right, next_right, next_left] = road.Corners(random.Below(count));
    const double t = random.Between(0, 1);
    car = Lerp(Lerp(left, right, t), Lerp(next_left, next_right, t), random.Between(0, 1)) +
          kUp * 0.5;
  }
  const auto ours = [&] {
    double sum = 0;
    for (const Vec3& car : cars) sum += road.NearestInterface(car);
    return sum;
  };
  const auto baseline = [&] {
    double sum = 0;
    for (const Vec3& car : cars) sum += tree.Nearest(std::array{car.x, car.y, car.z}.data());
    return sum;
  };
  report.Compare(fmt::format("{} interfaces, {:.2f} m apart", count,
                             road.paths()[0].length_m / static_cast<double>(count)),
                 cars.size(), 1.5, ours, baseline);
}

}  // namespace

void BenchNearest(Report& report) {
  Report::Heading("Nearest interface", "nanoflann");
  CompareOn(report, 1000, 5000);
  for (const size_t count : {10'000, 100'000}) {
    CompareOn(report, count, 5.0 * static_cast<double>(count));
    CompareOn(report, count, 5000);
  }
}

}  // namespace trackd
