#include "core/race/timing/progress.h"
#include "core/road/locate/hint.h"
#include "core/road/locate/locate.h"
#include "core/road/locate/route_choice.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// The most metres of progress for a metre moved.
struct ProgressRates {
  double followed = 0;  // Of a car that is followed from tick to tick.
  double fresh = 0;     // Of a new car at each point.
  double station = 0;   // Of the nearest point of the centreline.
  double lag_m = 0;     // The most by which the first two differ.
  int cut_laps = 0;
};

// Drives a lap in short moves, at `t_at(distance)` between the walls.
void WeaveRoundLap(const RouteView& route_view, const Vehicle& vehicle, double move_m,
                   const std::function<double(double)>& t_at, ProgressRates& rates) {
  const Road& road = route_view.road();
  const double lap_m = road.paths()[0].length_m;
  const auto wrapped = [&](double distance_m) {
    return std::abs(std::remainder(distance_m, lap_m));
  };
  Place place{0, 0.5};
  LocateQuery located{road.MiddleAt(place), HintFor(road, 0)};
  Progress progress;
  double fresh_m = 0;
  double station_m = 0;
  double time_s = 0;
  for (int tick = 0; tick * move_m < 1.05 * lap_m; ++tick) {
    place = route_view.Advance(place, move_m).place;
    const Vec3 point = road.MiddleAt(place) + road.HalfAt(place) * (2 * t_at(tick * move_m) - 1);
    const double moved_m = Distance(std::exchange(located.point, point), point);
    Locate(route_view, {&located, 1});
    time_s += moved_m / (vehicle.top_speed_mps / 4);
    const Sighting sighting{located.place, point, time_s, vehicle};
    const double before_m = progress.DistanceM();
    progress.Note(route_view, sighting);
    Progress fresh;
    fresh.Note(route_view, sighting);
    const double fresh_step_m =
        wrapped(std::exchange(fresh_m, fresh.DistanceM()) - fresh.DistanceM());
    const double station_step_m = wrapped(road.StationAt(located.place) - station_m);
    station_m = road.StationAt(located.place);
    if (tick == 0) continue;
    const double least_m = std::max(moved_m, move_m);
    rates.followed = std::max(rates.followed, std::abs(progress.DistanceM() - before_m) / least_m);
    rates.fresh = std::max(rates.fresh, fresh_step_m / least_m);
    rates.station = std::max(rates.station, station_step_m / least_m);
    rates.lag_m = std::max(rates.lag_m, wrapped(progress.DistanceM() - fresh_m));
  }
  EXPECT_GE(progress.turns, 1);
  rates.cut_laps += progress.lap_is_cut || progress.last_lap_was_cut ? 1 : 0;
}

ProgressRates RatesRound(const Track& track, const Route& route, const char* vehicle_name) {
  const Road road(track);
  const RouteView route_view = Must(RouteView::Along(road, route));
  const Vehicle vehicle = Must(FindVehicle(vehicle_name));
  const double move_m = vehicle.length_m / 18;
  ProgressRates rates;
  for (const double t : {0.01, 0.99})
    WeaveRoundLap(route_view, vehicle, move_m, [&](double) { return t; }, rates);
  const double wave_m = road.WidthM(0) * 0.7;
  WeaveRoundLap(
      route_view, vehicle, move_m,
      [&](double distance_m) { return 0.5 + 0.49 * std::sin(distance_m / wave_m); }, rates);
  if (std::getenv("TRACKD_TEST_LONG") != nullptr) {
    fmt::print("followed {:.2f}, fresh {:.2f}, station {:.2f}, lag {:.2f} m\n", rates.followed,
               rates.fresh, rates.station, rates.lag_m);
  }
  return rates;
}

// Three times the move, and a little for rounding.
constexpr double kMostRate = 3.02;

TEST(ProgressContinuity, HoldsBetweenTheWallsOfRealCircuits) {
  SKIP_WITHOUT_REAL_DATA();
  double worst_station = 0;
  for (const auto& file : FilesIn(RealData("tum/tracks"), {".csv"})) {
    const ProgressRates rates = RatesRound(Read(ReadFile(file)), {}, "gt");
    EXPECT_LT(rates.followed, kMostRate) << file;
    EXPECT_LT(rates.fresh, 5) << file;
    EXPECT_LT(rates.lag_m, 3) << file;
    EXPECT_EQ(rates.cut_laps, 0) << file;
    worst_station = std::max(worst_station, rates.station);
  }
  EXPECT_GT(worst_station, 15);
  for (const char* name : {"Spa", "YasMarina", "Oschersleben"}) {
    const std::string file = RealData(fmt::format("f1tenth/{}_centerline.csv", name));
    const ProgressRates rates = RatesRound(Read(ReadFile(file)), {}, "f1tenth");
    EXPECT_LT(rates.followed, kMostRate) << name;
    EXPECT_EQ(rates.cut_laps, 0) << name;
  }
}

// A branch may stand for more of the main path than its own length.
double MostBranchScale(const Track& track) {
  const Road road(track);
  double most = 1;
  for (std::uint32_t path = 1; path < road.paths().size(); ++path) {
    most = std::max(most, std::abs(road.station_map().MainStationM(path, 1).value_or(0) -
                                   road.station_map().MainStationM(path, 0).value_or(0)));
  }
  return most;
}

void ExpectContinuousOnRoute(const Track& track, std::uint64_t seed, const char* vehicle) {
  const Route route = Must(ChooseRoute(Road(track), {seed, false, 0.6}));
  const ProgressRates rates = RatesRound(track, route, vehicle);
  EXPECT_LT(rates.followed, kMostRate * MostBranchScale(track)) << seed;
  EXPECT_EQ(rates.cut_laps, 0) << seed;
}

TEST(ProgressContinuity, HoldsOnRealBranchesAndJunctions) {
  SKIP_WITHOUT_REAL_DATA();
  for (const char* name : {"city", "hacienda", "xr591"}) {
    SCOPED_TRACE(name);
    for (std::uint64_t seed = 0; seed < 3; ++seed)
      ExpectContinuousOnRoute(RealStkTrack(name), seed, "kart");
  }
}

TEST(ProgressContinuity, HoldsOnSkewedFoldedAndRaggedRoads) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    ExpectContinuousOnRoute(AwkwardTrack(random, seed), seed, "gt");
  }
}

}  // namespace
}  // namespace trackd
