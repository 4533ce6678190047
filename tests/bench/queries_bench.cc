// What queries, and preparing a revision for them, cost in process.
#include <fmt/core.h>

#include "client/trackbot/load_test_cars.h"
#include "client/trackbot/race.h"
#include "proto/queries/drive_queries.h"
#include "tests/bench/bench.h"
#include "tests/bench/kd_tree.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr size_t kQueriesInRound = 1 << 18;

Workspace LoopOf(size_t interfaces, double length_m) {
  Random random(interfaces);
  return {ClosedTrack(WindingLoop(random, interfaces, length_m))};
}

// Moving cars on one track. Each round returns how many answers it got that make sense.
class Field {
 public:
  Field(size_t interfaces, double length_m, size_t cars)
      : workspace_(LoopOf(interfaces, length_m)), cars_(cars), located_cars_(cars), speeds_(cars) {}

  // Hinted, with station and target speed. `skills` has one for each car, or none.
  double Locate(size_t at_once, std::span<const double> skills = {}) {
    double answered = 0;
    for (size_t done = 0; done < kQueriesInRound; done += cars_) {
      const std::span<const double> xyz = ours_.Next();
      for (size_t first = 0; first < cars_; first += at_once) {
        const std::span<LocateQuery> located_cars =
            std::span(located_cars_).subspan(first, at_once);
        for (size_t i = first; i < first + at_once; ++i)
          located_cars_[i].point = {xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]};
        driver_queries_.Locate(located_cars);
        if (skills.empty()) {
          driver_queries_.TargetSpeeds(located_cars, speeds_);
        } else {
          driver_queries_.TargetSpeeds(located_cars, skills.subspan(first, at_once), speeds_);
        }
        int sound = 0;
        for (size_t i = 0; i < at_once; ++i)
          sound += guide_.road().StationAt(located_cars[i].place) >= 0 && speeds_[i] > 0 ? 1 : 0;
        answered += sound;
      }
    }
    return answered;
  }

  double SearchTree() {
    int answered = 0;
    for (size_t done = 0; done < kQueriesInRound; done += cars_) {
      const std::span<const double> xyz = theirs_.Next();
      for (size_t i = 0; i < cars_; ++i)
        answered += tree_.Nearest(&xyz[3 * i]) < guide_.road().middles().size() ? 1 : 0;
    }
    return answered;
  }

  // From a stream's request to its response.
  double Stream(v1::CarBatch batch, size_t queries) {
    v1::DriveRequest request;
    *request.mutable_cars() = std::move(batch);
    double answered = 0;
    for (size_t done = 0; done < queries; done += cars_) {
      ours_.Next(*request.mutable_cars());
      Must(Answer({workspace_, guide_, cars_}, request, nullptr, memory_, response_));
      answered += response_.cars().station_m_size() - response_.cars().errors_size();
    }
    return answered;
  }

  v1::CarBatch Racing() const {
    v1::CarBatch batch;
    AskForRacing(batch);
    batch.add_look_ahead_m(15);
    batch.mutable_forwards()->Add(ours_.forwards().begin(), ours_.forwards().end());
    return batch;
  }

  double Whole(bool hinted) {
    const std::span<const double> xyz = ours_.Next();
    SpeedQuery query{.profile = {driver_queries_.vehicle()}, .look_ahead_m = 15};
    for (size_t i = 0; i < cars_; ++i) {
      query.position = {xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]};
      query.hint = hinted ? located_cars_[i].hint : 0;
      located_cars_[i].hint = Must(guide_.Answer({}, query)).hint;
    }
    return static_cast<double>(cars_);
  }

  const Track& track() const { return workspace_.track; }

 private:
  Workspace workspace_;
  Guide guide_{workspace_.track};
  DriverQueries driver_queries_ = Must(guide_.QueriesFor({}, {Must(FindVehicle("gt"))}));
  KdTree tree_{guide_.road()};
  size_t cars_;
  LoadTestCars ours_{guide_.road(), {}, cars_, driver_queries_.vehicle().top_speed_mps, 1};
  LoadTestCars theirs_ = ours_;
  std::vector<LocateQuery> located_cars_;
  std::vector<double> speeds_;
  DriveMemory memory_{cars_};
  v1::DriveResponse response_;
};

constexpr size_t kCars = 1024;
constexpr size_t kAtOnce = 64;

void CompareWithTree(Report& report, const std::string& name, Field& field, size_t at_once,
                     double target) {
  report.Compare(
      name, kQueriesInRound, target, [&] { return field.Locate(at_once); },
      [&] { return field.SearchTree(); });
}

void CompareSizes(Report& report, const std::string& name, Field& large, Field& small,
                  double target) {
  report.Compare(
      name, kQueriesInRound, target, [&] { return large.Locate(kAtOnce); },
      [&] { return small.Locate(kAtOnce); });
}

}  // namespace

void BenchQueries(Report& report) {
  Field small(1000, 5000, kCars);
  Field medium(10'000, 50'000, kCars);
  Field large(100'000, 500'000, kCars);
  Field dense(10'000, 5000, kCars);
  Field crowded(10'000, 50'000, 16 * kCars);
  Report::Heading("Hinted locate + target speed, 10000 interfaces", "nanoflann");
  CompareWithTree(report, "1024 cars, interfaces 5 m apart", medium, kAtOnce, 5);
  CompareWithTree(report, "1024 cars, interfaces 0.5 m apart", dense, kAtOnce, 5);
  CompareWithTree(report, "16384 cars, 5 m apart", crowded, kAtOnce, 5);
  CompareWithTree(report, "1024 cars, 5 m apart, one car a call", medium, 1, Report::kNoTarget);

  Report::Heading("The same, 100000 interfaces", "1000");
  Field fine(100'000, 5000, kCars);
  Field large_crowded(100'000, 500'000, 16 * kCars);
  Field small_crowded(1000, 5000, 16 * kCars);
  CompareSizes(report, "1024 cars, both 5 m apart", large, small, 1 / 1.5);
  CompareSizes(report, "1024 cars, both 5 km long", fine, small, Report::kNoTarget);
  CompareSizes(report, "16384 cars, both 5 m apart", large_crowded, small_crowded,
               Report::kNoTarget);

  Report::Heading("The same, 10000 interfaces, 256 skills from 0.7 to 1", "one skill");
  std::vector<double> skills(kCars);
  for (size_t car = 0; car < kCars; ++car)
    skills[car] = 0.7 + 0.3 * static_cast<double>(car * 97 % 256) / 255;
  report.Compare(
      "1024 cars, interfaces 5 m apart", kQueriesInRound, 1 / 1.5,
      [&] { return medium.Locate(kAtOnce, skills); }, [&] { return medium.Locate(kAtOnce); });

  Report::Heading("For each car, 10000 interfaces 5 m apart");
  v1::CarBatch least;
  least.add_outputs(v1::OUTPUT_STATION);
  least.add_outputs(v1::OUTPUT_TARGET_SPEED);
  Report::Time("A stream's batch: station and target speed", kQueriesInRound,
               [&] { return medium.Stream(least, kQueriesInRound); });
  Report::Time("A stream's batch: all that a lone racer asks", 16 * kCars,
               [&] { return medium.Stream(medium.Racing(), 16 * kCars); });
  Report::Time("A whole single answer, hinted", kCars, [&] { return medium.Whole(true); });
  Report::Time("A whole single answer, no hint", kCars, [&] { return medium.Whole(false); });
  Report::Time("Indexes and an envelope, for each interface", 10'000,
               [&] { return Guide(medium.track()).road().paths()[0].length_m; });
}

}  // namespace trackd
