// Large batches: on several threads, and with many drivers.
#include <functional>
#include <set>

#include "core/base/thread_pool.h"
#include "tests/proto/local_drive.h"
#include "tests/proto/pit_race.h"
#include "tests/support/messages.h"

namespace trackd {
namespace {

// Runs the tasks backwards, each as another thread, which a real pool would do only by chance.
class BackwardWorkers final : public Workers {
 public:
  size_t count() const override { return 7; }
  void Run(size_t tasks, Task task) override {
    ++runs;
    for (size_t index = tasks; index-- > 0;) task(index, index % count());
  }

  int runs = 0;
};

// Cars all over the road, each with a driver of its own. They have three lines and routes in all.
v1::DriveRequest ScatteredCars(const Road& road, int cars, Random& random) {
  auto request = Parse<v1::DriveRequest>("cars { preview { length_m: 60 count: 3 } }");
  v1::CarBatch& batch = *request.mutable_cars();
  for (int output = 1; output <= v1::Output_MAX; ++output) {
    if (output != v1::OUTPUT_TRAFFIC && output != v1::OUTPUT_TRAILERS)
      batch.add_outputs(static_cast<v1::Output>(output));
  }
  for (int car = 0; car < cars; ++car) {
    const Place place{static_cast<StepIndex>(random.Below(road.steps().size())), 0.5};
    AddTriple(batch.mutable_positions(), SomewhereOn(road, place, random));
    AddTriple(batch.mutable_forwards(), random.Within(1));
    batch.add_driver_indexes(car);
    v1::Driver& driver = *batch.add_drivers();
    driver.set_skill(0.6 + 0.02 * (car % 20));
    if (car % 3 == 1) driver.mutable_route()->set_reversed(true);
    if (car % 3 == 2) driver.set_vehicle("kart");
  }
  return request;
}

TEST(Threads, AnyNumberGivesTheSameBitsInARace) {
  const Track track = PitCircuit();
  ThreadPool pool(3);
  BackwardWorkers backward;
  std::array<LocalDrive, 3> drives{LocalDrive(track), LocalDrive(track), LocalDrive(track)};
  drives[1].workers = &pool;
  drives[2].workers = &backward;
  for (PitRace race(track, 70); race.tick() < 200;) {
    v1::DriveRequest request = race.Report();
    if (race.tick() % 20 == 0) request.mutable_cars()->add_outputs(v1::OUTPUT_STATE);
    const v1::CarAnswers& alone = drives[0].Ask(request);
    ASSERT_TRUE(SameAnswers(drives[1].Ask(request), alone)) << race.tick();
    ASSERT_TRUE(SameAnswers(drives[2].Ask(request), alone)) << race.tick();
    race.Advance(alone);
  }
  EXPECT_GE(backward.runs, 400);
}

TEST(Threads, AnyNumberGivesTheSameBitsForEveryOutputAndFault) {
  Random random(3);
  const Track track = RandomTrack(random);
  ThreadPool pool(4);
  LocalDrive alone(track);
  LocalDrive shared(track);
  shared.workers = &pool;
  for (int tick = 0; tick < 5; ++tick) {
    v1::DriveRequest request = ScatteredCars(alone.guide->road(), 300, random);
    request.mutable_cars()->set_time_s(tick);
    request.mutable_cars()->set_positions(3 * tick, kNoValue);
    request.mutable_cars()->mutable_drivers(9 + tick)->set_vehicle("none");
    ASSERT_TRUE(SameAnswers(shared.Ask(request), alone.Ask(request)));
    EXPECT_EQ(alone.response.cars().errors_size(), 2);
  }
}

TEST(Threads, ASmallBatchIsNotWorthWakingThem) {
  BackwardWorkers workers;
  LocalDrive drive(SquareTrack());
  drive.workers = &workers;
  v1::DriveRequest request;
  request.mutable_cars()->mutable_positions()->Resize(3 * 200, 0);
  drive.Ask(request);
  EXPECT_EQ(workers.runs, 0);
  request.mutable_cars()->mutable_positions()->Resize(3 * 4000, 0);
  drive.Ask(request);
  EXPECT_EQ(workers.runs, 1);
}

TEST(ManyDrivers, EachOf1024CarsIsAnsweredAsItWouldBeAlone) {
  Random random(4);
  LocalDrive drive(RandomTrack(random));
  v1::DriveRequest request = ScatteredCars(drive.guide->road(), 1024, random);
  v1::CarBatch& batch = *request.mutable_cars();
  batch.clear_outputs();
  for (const v1::Output output : {v1::OUTPUT_TARGET_SPEED, v1::OUTPUT_PREVIEW, v1::OUTPUT_SURFACE,
                                  v1::OUTPUT_CONTROLS, v1::OUTPUT_LEARNED})
    batch.add_outputs(output);
  const v1::CarAnswers all = drive.Ask(request);
  for (int car = 0; car < 1024; car += 7) {
    v1::DriveRequest one;
    one.set_as_query(true);
    v1::CarBatch& own = *one.mutable_cars();
    *own.mutable_outputs() = batch.outputs();
    *own.mutable_preview() = batch.preview();
    *own.add_drivers() = batch.drivers(car);
    AddTriple(own.mutable_positions(), TripleAt(batch.positions(), car));
    AddTriple(own.mutable_forwards(), TripleAt(batch.forwards(), car));
    const v1::CarAnswers& alone = drive.Ask(one);
    ASSERT_EQ(all.target_speed_mps(car), alone.target_speed_mps(0)) << car;
    ASSERT_EQ(all.preview().target_speed_mps(3 * car + 2), alone.preview().target_speed_mps(2));
    ASSERT_EQ(all.acceleration_mps2(car), alone.acceleration_mps2(0));
    ASSERT_EQ(all.throttle(car), alone.throttle(0));
    ASSERT_EQ(all.learned(car).DebugString(), alone.learned(0).DebugString());
  }
  batch.add_drivers();
  EXPECT_TRUE(FailsWith(drive.Try(request), reason::kInvalidValue, "the most is 1024"));
}

// A stream keeps what it has made of its drivers, and a query does not.
TEST(ManyDrivers, AStreamNoticesEveryChange) {
  Random random(5);
  LocalDrive drive(PitCircuit());
  v1::DriveRequest request = ScatteredCars(drive.guide->road(), 12, random);
  v1::CarBatch& batch = *request.mutable_cars();
  batch.clear_outputs();
  for (const v1::Output output : {v1::OUTPUT_TARGET_SPEED, v1::OUTPUT_PREVIEW, v1::OUTPUT_SURFACE})
    batch.add_outputs(output);
  for (int round = 0; round < 400; ++round) {
    v1::Driver& driver = *batch.mutable_drivers(static_cast<int>(random.Below(12)));
    const std::array<std::function<void()>, 12> changes{
        [&] { driver.set_skill(random.Between(0.5, 1.02)); },
        [&] { driver.Clear(); },
        [&] { driver.set_vehicle(random.Chance(0.5) ? "kart" : "own"); },
        [&] { driver.set_line(random.Below(6)); },
        [&] { driver.mutable_route()->add_branch_ids(2 + random.Below(5)); },
        [&] { driver.mutable_route()->set_reversed(true); },
        [&] { driver.mutable_style()->set_aggression(random.Between(0, 1.2)); },
        [&] { batch.set_driver_indexes(static_cast<int>(random.Below(12)), random.Below(12)); },
        [&] {
          drive.workspace.vehicles["own"] = Must(FindVehicle(round % 2 == 0 ? "road" : "gt"));
        },
        [&] { drive.workspace.vehicles.clear(); },
        [&] { drive.workspace.track.SetPose({random.Within(3)}); },
        [&] {
          Alter(drive.workspace.track, 40, [&](Interface& at) { at.position.x += 0.2; });
          drive.guide = std::make_unique<Guide>(drive.workspace.track);
        }};
    changes.at(random.Below(changes.size()))();
    // With no hints either.
    batch.mutable_states()->Clear();
    for (int car = 0; car < 12; ++car) batch.add_states();
    request.set_as_query(true);
    const v1::CarAnswers afresh = drive.Ask(request);
    request.set_as_query(false);
    ASSERT_TRUE(SameAnswers(drive.Ask(request), afresh)) << round;
  }
}

TEST(PitLanes, OnlyTheCarThatIsCalledInTakesTheLaneAndItKeepsItsOwnRoute) {
  const Track track = PitCircuit();
  LocalDrive drive(track);
  std::array<std::set<std::uint64_t>, 4> paths;
  for (PitRace race(track, 4); race.tick() < 2000;) {
    const v1::CarAnswers& answers = drive.Ask(race.Report(false));
    for (int car = 0; car < 4; ++car) paths.at(car).insert(answers.path_ids(car));
    race.Advance(answers);
  }
  // Cars 0 and 3 have one route.
  EXPECT_EQ(paths[0], (std::set<std::uint64_t>{1, 2, 3, 4, 5}));
  EXPECT_EQ(paths[3], (std::set<std::uint64_t>{1, 3, 4, 5}));
  EXPECT_EQ(drive.response.cars().pit_stops(0), 1U);
  EXPECT_TRUE(FailsWith(
      drive.Try(Parse<v1::DriveRequest>("cars { positions: [0,0,0] pit_calls {} pit_calls {} }")),
      reason::kInvalidValue, "pit_calls has 2"));
}

}  // namespace
}  // namespace trackd
