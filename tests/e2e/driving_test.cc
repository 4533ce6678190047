#include "client/trackbot/race.h"
#include "core/formats/samples/sample_circuit.h"
#include "tests/e2e/support/served.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class Driving : public Served {
 protected:
  CarResult Race(RaceOptions options, const RaceEvents& events = {}) {
    options.session = "s";
    options.fast = true;
    return Must(RunRace(*client, options, events))[0];
  }
};

TEST_F(Driving, TheSampleCircuitLiesOnItsMeshWithHillsBankingABridgeAndAPitLane) {
  const SampleCircuit sample = MakeSampleCircuit();
  Import(sample.track);
  Must(AddMesh({{"sample.obj", sample.obj}}, "layers { layer: 'road' glob: 'road_*' }"));
  const v1::GetTrackResponse drawn = Must(FetchTrack(*client, "s"));
  EXPECT_EQ(
      Must(Edit("edits { snap_interfaces { snap { walls: true } } }")).results(0).missed_count(),
      0U);
  const v1::GetTrackResponse snapped = Must(FetchTrack(*client, "s"));
  Box heights;
  for (int p = 0; p < drawn.paths_size(); ++p) {
    for (int i = 0; i < drawn.paths(p).interfaces_size(); ++i) {
      const v1::Interface& iface = snapped.paths(p).interfaces(i);
      ASSERT_TRUE(
          Near(Decode(iface.left_wall()), Decode(drawn.paths(p).interfaces(i).left_wall()), 0.05))
          << iface.id();
      heights.Add(Vec3{iface.right().y(), iface.position().y(), 0});
    }
  }
  EXPECT_GT(heights.high.y - heights.low.y, 10);
  EXPECT_GT(heights.high.x, 0.1);
  EXPECT_GT(Snap({}, "options { mode: SNAP_MODE_TOP }").position().y() - Snap({}).position().y(),
            6);
  EXPECT_NE(drawn.paths(1).rejoin_interface_id(), 0U);
  EXPECT_EQ(Race({}).off_track_ticks, 0U);
}

TEST_F(Driving, ABotThatIgnoresItsTargetSpeedRunsOffTheTrack) {
  Import(MakeSampleCircuit().track);
  EXPECT_GT(Race({.point_mass = true, .pace = 1.25}).off_track_ticks, 0U);
}

TEST_F(Driving, ABotBrakesForALimitThatIsSetWhileItLaps) {
  Import(MakeSampleCircuit().track);
  const CarResult car = Race(
      {.laps = 3}, {.lap = [&](int /*car*/, const CarResult& so_far) {
        if (so_far.laps_s.size() < 2) return;
        Must(Edit("edits { update_node { interface { id: 120 } fields { max_speed_mps: 5 } } }"));
      }});
  EXPECT_GT(car.laps_s[2], car.laps_s[1] + 3);
  EXPECT_EQ(car.off_track_ticks, 0U);
}

TEST_F(Driving, ABotRidesAlongWhenTheTrackIsMoved) {
  Import(MakeSampleCircuit().track);
  const CarResult car = Race(
      {.laps = 2}, {.lap = [&](int /*car*/, const CarResult& /*so_far*/) {
        Must(Edit(
            "edits { set_track_pose { pose { position { x: 200 } rotation { y: 1 w: 1 } } } }"));
      }});
  EXPECT_EQ(car.off_track_ticks, 0U);
  EXPECT_LT(car.laps_s[1], car.laps_s[0]);
}

TEST_F(Driving, BotsRideOutAServerThatIsKilledAndLoseNoLap) {
  Import(MakeSampleCircuit().track);
  const CarResult undisturbed = Race({.cars = 2, .laps = 2});
  const std::string address = server->grpc();
  const Client own({address});
  int restarts = 0;
  const RaceEvents events{.tick = [&](const Tick& tick) {
    if (tick.index != 0 || tick.time_s < 25.0 * (restarts + 1)) return;
    ++restarts;
    Restart({"--listen", address});
  }};
  const CarResult car =
      Must(RunRace(own, {.session = "s", .cars = 2, .laps = 2, .fast = true}, events))[0];
  EXPECT_GE(restarts, 2);
  EXPECT_EQ(car.laps_s, undisturbed.laps_s);

  const RaceEvents gone{.lap = [&](int /*car*/, const CarResult& /*so_far*/) { server.reset(); }};
  EXPECT_TRUE(Has(
      MessageOf(
          RunRace(own,
                  {.session = "s", .laps = 2, .fast = true, .patience = absl::Milliseconds(200)},
                  gone)
              .status()),
      "cannot reach"));
}

TEST_F(Driving, BotsTakeOnlyBranchesThatAreOpenAndOutliveTheOneThatTheyAreOn) {
  Import(MakeSampleCircuit().track);
  int ticks_on_branch = 0;
  const RaceEvents events{.tick = [&](const Tick& tick) {
    if (tick.answers.path_ids(tick.index) == 2 && ++ticks_on_branch == 200)
      Must(Edit("edits { delete_path { path { id: 2 } } }"));
  }};
  Must(Edit("edits { update_path { path { id: 2 } fields { ai_avoid: true } } }"));
  Race({.laps = 2, .branch_chance = 1}, events);
  EXPECT_EQ(ticks_on_branch, 0);
  Must(Edit("edits { update_path { path { id: 2 } fields { ai_avoid: false } } }"));
  EXPECT_EQ(Race({.laps = 3, .branch_chance = 1}, events).laps_s.size(), 3U);
  EXPECT_EQ(ticks_on_branch, 200);
}

TEST_F(Driving, BotsOutliveTheirVehicleAnOpenedLoopAndATrackThatMovesEveryTick) {
  Import(SquareTrack());
  Must(Edit("edits { put_vehicle { name: 'rookie' skill: 0.8 } }"));
  int ticks = 0;
  const RaceEvents events{.tick = [&](const Tick& tick) {
    if (tick.index != 0) return;
    if (++ticks < 300) {
      Must(
          Edit(fmt::format("edits {{ set_track_pose {{ pose {{ position {{ x: {} }} rotation {{ y: "
                           "{} w: 1 }} }} }} }}",
                           3 * ticks, ticks / 100.0)));
    }
    if (ticks == 400) Must(Edit("edits { delete_vehicle { name: 'rookie' } }"));
    if (ticks == 500) Must(Edit("edits { update_path { fields { closed: false } } }"));
  }};
  const CarResult car = Race({.vehicles = {"rookie"}, .laps = 2}, events);
  EXPECT_EQ(std::tuple(car.vehicle, car.laps_s.size(), car.off_track_ticks),
            std::tuple("gt", 2U, 0U));
}

TEST_F(Driving, ABotThatIsLeftFarFromTheTrackIsPutBack) {
  Import(SquareTrack());
  const CarResult car =
      Race({.laps = 2}, {.lap = [&](int /*car*/, const CarResult& so_far) {
             if (so_far.laps_s.size() == 1)
               Import(ClosedTrack({{900, 0, 0}, {900, 0, 100}, {1000, 0, 100}, {1000, 0, 0}}));
           }});
  EXPECT_EQ(car.respawns, 1U);
  EXPECT_EQ(car.laps_s.size(), 2U);
}

TEST_F(Driving, ABotTakesSquareCornersAndOpenRoads) {
  for (const Track& track : {SquareTrack(), OpenTrack({{0, 0, 0}, {0, 0, 100}, {100, 0, 100}})}) {
    Import(track);
    const CarResult car = Race({.laps = 2});
    EXPECT_EQ(car.laps_s.size(), 2U);
    EXPECT_EQ(car.off_track_ticks, 0U);
  }
}

TEST_F(Driving, ABotThatCannotGoOnSaysWhy) {
  Import(OpenTrack({{0, 0, 0}}));
  EXPECT_TRUE(FailsWith(RunRace(*client, {.session = "s"}), reason::kEmptyTrack, "no length"));
  Import(SquareTrack());
  Must(Edit("edits { update_node { interface { id: 2 } fields { max_speed_mps: 0 } } }"));
  EXPECT_TRUE(Has(MessageOf(RunRace(*client, {.session = "s", .fast = true}).status()), "stuck"));
}

}  // namespace
}  // namespace trackd
