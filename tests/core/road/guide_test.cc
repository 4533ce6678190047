#include "core/road/queries/guide.h"

#include <bit>
#include <cstdlib>

#include "core/road/locate/hint.h"
#include "core/track/edit/track_manager.h"
#include "tests/core/road/hill_shapes.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

void AlterAtRandom(Random& random, Track& track) {
  Alter(track, 1 + random.Below(track.interfaces().size()), [&](Interface& iface) {
    switch (random.Below(5)) {
      case 0:
        iface.position = iface.position + random.Within(random.Chance(0.1) ? 300 : 2);
        break;
      case 1:
        iface.width_m = random.Between(3, 15);
        break;
      case 2:
        iface.nodes[0].t = random.Between(0, 1);
        break;
      case 3:
        iface.radius_m = random.Chance(0.5) ? std::optional(random.Between(0, 30)) : std::nullopt;
        break;
      default:
        iface.nodes[0].max_speed_mps =
            random.Chance(0.5) ? std::optional(random.Between(0, 30)) : std::nullopt;
    }
  });
}

TEST(Guide, OneThatIsPatchedEditByEditAnswersBitForBitAsOneBuiltAfresh) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    Track track = RandomTrack(random);
    AddPath(track, {.closed = true}, WindingLoop(random, 700, seed % 2 == 0 ? 3000 : 500));
    AddPath(track, {}, {{0, 50, 0}});
    const std::vector<Profile> profiles = {
        {Must(FindVehicle("gt"))},
        {Must(FindVehicle("kart")), 2, {{PathId{2}, PathId{3}}, seed % 4 < 2}}};
    auto patched = std::make_shared<const Guide>(track);
    for (int round = 0; round < 25; ++round) {
      for (int commit = 0; commit < 4; ++commit) {
        const Track before = track;
        for (size_t left = 1 + random.Below(2); left > 0; --left) AlterAtRandom(random, track);
        patched = Guide::After(patched, track, track.ChangeFrom(before));
      }
      const Guide fresh(track);
      for (StepIndex step = 0; step < fresh.road().steps().size(); ++step) {
        const Cell& a = fresh.road().cells()[step];
        const Cell& b = patched->road().cells()[step];
        ASSERT_EQ(std::tie(a.from, a.along, a.hint, a.calm_m),
                  std::tie(b.from, b.along, b.hint, b.calm_m));
        const auto bits = [](const Cell& cell) {
          return std::bit_cast<std::array<std::uint32_t, 12>>(cell.planes);
        };
        ASSERT_EQ(bits(a), bits(b)) << seed << ", " << round << ", " << step;
      }
      for (size_t i = round % 2; i < fresh.road().middles().size(); i += 2) {
        const SpeedQuery query{fresh.road().middles()[i] + random.Within(2),
                               profiles[random.Below(2)]};
        const SpeedAnswer expected = Must(fresh.Answer({}, query));
        const SpeedAnswer actual = Must(patched->Answer({}, query));
        ASSERT_EQ(actual.nearest.interface, expected.nearest.interface) << seed << ", " << round;
        ASSERT_EQ(actual.nearest.node_max_speed_mps, expected.nearest.node_max_speed_mps);
        ASSERT_EQ(actual.station_m, expected.station_m);
        ASSERT_EQ(actual.aim.point, expected.aim.point);
        ASSERT_EQ(actual.curvature_per_m, expected.curvature_per_m);
        ASSERT_EQ(actual.target_speed_mps, expected.target_speed_mps)
            << seed << ", " << round << ", " << i;
      }
    }
  }
}

const Link& AnyLink(Random& random, const Track& track) {
  while (true) {
    const InterfaceId id{1 + random.Below(track.next_ids().iface - 1)};
    if (const Link* link = track.interfaces().Find(id)) return *link;
  }
}

// Often at the end of a path or at a junction, where the special cases are.
InterfaceId AnyInterface(Random& random, const Track& track) {
  const Track::Chain& chain =
      std::next(track.paths().begin(), static_cast<int>(random.Below(track.paths().size())))
          ->second;
  const InterfaceId id =
      std::array{chain.first, chain.last, chain.path.from, chain.path.rejoin}[random.Below(4)];
  return id != kNoInterface && random.Chance(0.4) ? id : AnyLink(random, track).iface.id;
}

Edit AnyPathEdit(Random& random, const Track& track) {
  const PathId id = track.interfaces().Find(AnyInterface(random, track))->path;
  const Path& path = track.paths().at(id).path;
  UpdatePath edit{.path = id};
  switch (random.Below(9)) {
    case 0:
      edit.fields.closed = !path.closed;
      break;
    case 1:
      edit.fields.speed_limit_mps = std::optional(random.Between(10, 50));
      break;
    case 2:
      (random.Chance(0.5) ? edit.fields.from : edit.fields.rejoin) = AnyInterface(random, track);
      break;
    case 3:
      if (id > PathId{3}) return DeletePath{id};
      break;
    case 4:
    case 5:
      edit.fields.rejoin_switched = !path.rejoin_switched;
      break;
    default:
      edit.fields.from_switched = !path.from_switched;
  }
  return edit;
}

void AddAnyEdit(Random& random, const Track& track, EditBatch& batch) {
  const InterfaceId id = AnyInterface(random, track);
  const Vec3 nearby = track.interfaces().Find(id)->iface.position + random.Within(2);
  CreateInterface create{.place = CreateInterface::After{id}};
  switch (random.Below(12)) {
    case 0:
      create.place = CreateInterface::Before{id};
      create.fields.position = nearby;
      [[fallthrough]];
    case 1:
    case 2:
      // Many in one place overfill a leaf of the trees.
      for (int left = random.Chance(0.1) ? 12 : 1; left > 0; --left) batch.emplace_back(create);
      return;
    case 3:
    case 4:
    case 5:
      batch.emplace_back(DeleteInterface{id});
      return;
    case 6:
      batch.emplace_back(UpdateInterface{.iface = id, .fields = {.position = nearby}});
      return;
    case 7:
      batch.emplace_back(CreatePath{.temp_id = "new", .fields = {.from = id}});
      create.place = CreateInterface::AtEndOf{std::string("new")};
      batch.emplace_back(create);
      return;
    default:
      batch.push_back(AnyPathEdit(random, track));
  }
}

// A figure of eight with branches, beside a long loop that has jumps and wet patches.
Track TrackToEdit(Random& random, std::uint64_t seed) {
  Track track = RandomTrack(random);
  const std::uint64_t first = track.next_ids().iface;
  AddPath(track, {.closed = seed % 3 != 0}, WindingLoop(random, 500, seed % 2 == 0 ? 3000 : 600));
  for (std::uint64_t id = first + 10; id < first + 450; id += 40) {
    if (id % 3 == 0) Alter(track, id + 1, [](Interface& lip) { lip.position.y += 0.4; });
    LayZone(track, id, id + 1 + random.Below(30),
            id % 3 == 0 ? Zone{.kind = Zone::Kind::kJump} : Zone{.grip = random.Between(0.4, 1)});
  }
  return seed % 4 == 3 ? Flattened(track) : track;
}

void ExpectSameRoad(const Road& fresh, const Road& patched, Random& random) {
  const auto of_section = [](const Section& s) {
    return std::tie(*s.iface, s.half, s.up, s.station_m, s.path, s.in, s.out, s.has_other_steps);
  };
  const auto of_step = [](const Step& s) {
    return std::tie(s.from, s.to, s.path, s.junction, s.station_m, s.length_m);
  };
  const auto of_path = [](const PathLayout& p) {
    return std::tie(*p.path, p.first, p.end, p.first_step, p.end_step, p.length_m);
  };
  ASSERT_TRUE(std::ranges::equal(fresh.sections(), patched.sections(), {}, of_section, of_section));
  ASSERT_TRUE(std::ranges::equal(fresh.steps(), patched.steps(), {}, of_step, of_step));
  ASSERT_TRUE(std::ranges::equal(fresh.paths(), patched.paths(), {}, of_path, of_path));
  for (std::uint64_t id = 0; id <= fresh.track().next_ids().iface; ++id)
    ASSERT_EQ(fresh.SlotOf(InterfaceId{id}), patched.SlotOf(InterfaceId{id}));
  const auto of_cell = [](const Cell& cell) {
    return std::tuple(cell.from, cell.along, cell.hint, cell.calm_m,
                      std::bit_cast<std::array<std::uint32_t, 12>>(cell.planes));
  };
  for (StepIndex step = 0; step < fresh.steps().size(); ++step) {
    ASSERT_EQ(of_cell(fresh.cells()[step]), of_cell(patched.cells()[step])) << step;
    const Vec3 point = fresh.MiddleAt({step, 1}) + random.Within(0.5);
    ASSERT_EQ(fresh.NearestInterface(point), patched.NearestInterface(point));
    const auto cost = [&](StepIndex tried, double) { return fresh.SurfaceDistanceM(tried, point); };
    ASSERT_EQ(fresh.CheapestStep(point, cost), patched.CheapestStep(point, cost));
  }
}

void ExpectSameSpeeds(const DriverQueries& fresh, const DriverQueries& patched) {
  const auto of_piece = [](const LinePiece& p) {
    return std::tuple(p.from, p.to, p.length_m, p.to_curvature_per_m, p.squared_limit,
                      p.from_squared_speed, p.to_squared_speed, p.patch.bank_sin, p.patch.dip_per_m,
                      p.patch.grip, p.patch.jump);
  };
  for (StepIndex step = 0; step < fresh.road().steps().size(); ++step) {
    const Envelope::StepPieces expected = fresh.envelope().PiecesOn(step);
    const Envelope::StepPieces actual = patched.envelope().PiecesOn(step);
    ASSERT_EQ(expected.size(), actual.size()) << step;
    for (size_t i = 0; i < expected.size(); ++i)
      ASSERT_EQ(of_piece(expected[i]), of_piece(actual[i])) << step << ", " << i;
    ASSERT_EQ(fresh.TargetSpeedMps({step, 0.3}), patched.TargetSpeedMps({step, 0.3})) << step;
  }
}

TEST(Guide, InsertsDeletesSwitchesAndUndoLeaveTheBitsOfOneBuiltAfresh) {
  const std::uint64_t seeds = std::getenv("TRACKD_TEST_LONG") != nullptr ? 100 : 4;
  int spliced = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    TrackManager manager({TrackToEdit(random, seed)}, 0, {});
    const Track& track = manager.workspace().track;
    std::vector<Profile> profiles = {{Must(FindVehicle("gt"))},
                                     {Must(FindVehicle("rally")), 2, {{PathId{2}}, seed % 4 < 2}},
                                     {Must(FindVehicle("gt")), 0, {.reversed = seed % 4 >= 2}}};
    profiles[1].vehicle.skill = 0.83;
    profiles[2].vehicle.skill = random.Between(0.1, 1);
    auto patched = std::make_shared<const Guide>(track);
    std::vector<Commit> done;
    for (int round = 0; round < 120; ++round) {
      SCOPED_TRACE(fmt::format("seed {}, round {}", seed, round));
      EditBatch batch;
      if (!done.empty() && random.Chance(0.2)) {
        const Commit& undone =
            done[done.size() - 1 - random.Below(std::min<size_t>(done.size(), 3))];
        batch.emplace_back(Revert{.done = undone.change, .inverse = undone.inverse});
      } else {
        for (size_t left = 1 + random.Below(3); left > 0; --left) AddAnyEdit(random, track, batch);
      }
      if (absl::StatusOr<Commit> commit = manager.Apply(batch, World()); commit.ok()) {
        patched = Guide::After(patched, track, commit->change.track);
        done.push_back(*std::move(commit));
      }
      if (round % 8 != 0) continue;
      const Guide fresh(track);
      spliced += patched->road().keys() != fresh.road().keys() ? 1 : 0;
      ASSERT_NO_FATAL_FAILURE(ExpectSameRoad(fresh.road(), patched->road(), random));
      for (const Profile& profile : profiles) {
        ASSERT_NO_FATAL_FAILURE(ExpectSameSpeeds(Must(fresh.QueriesFor({}, profile)),
                                                 Must(patched->QueriesFor({}, profile))));
      }
    }
  }
  EXPECT_GT(spliced, 8 * seeds);  // Most of the guides were not built afresh themselves.
}

// Dips reach furthest where the road ripples, where its steps are uneven, and near its ends.
TEST(Guide, AMoveOnARoughRoadLeavesTheBitsOfOneBuiltAfresh) {
  const std::uint64_t seeds = std::getenv("TRACKD_TEST_LONG") != nullptr ? 100 : 6;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    std::vector<Vec3> points;
    for (const Vec3& point : WindingLoop(random, 1000, 1500)) {
      const bool in_long_step = seed % 3 == 2 && std::fmod(std::abs(point.x), 90) < 35;
      if (!in_long_step && random.Chance(seed % 3 == 0 ? 0.2 : 0.7))
        points.push_back(point + Vec3{0, random.Between(-0.02, 0.02), 0});
    }
    Track track = seed % 2 == 0 ? OpenTrack(points) : ClosedTrack(points);
    const Profile gt{Must(FindVehicle("gt"))};
    auto patched = std::make_shared<const Guide>(track);
    for (int round = 0; round < 20; ++round) {
      const Track before = track;
      Alter(track, 1 + random.Below(points.size()),
            [&](Interface& one) { one.position = one.position + random.Within(0.05); });
      patched = Guide::After(patched, track, track.ChangeFrom(before));
      const Guide fresh(track);
      ASSERT_NO_FATAL_FAILURE(
          ExpectSameSpeeds(Must(fresh.QueriesFor({}, gt)), Must(patched->QueriesFor({}, gt))))
          << seed << ", " << round;
    }
  }
}

TEST(Guide, AHintFromBeforeAnInsertionKeepsTheCarOnItsRoad) {
  // The road crosses itself at the origin: first along z, at station 50, and then along x.
  Track track =
      OpenTrack({{0, 0, -50}, {0, 0, -10}, {0, 0, 50}, {-50, 0, 50}, {-50, 0, 0}, {50, 0, 0}});
  const auto guide = std::make_shared<const Guide>(track);
  SpeedQuery query{{0, 0, -8}, {Must(FindVehicle("gt"))}};
  query.hint = Must(guide->Answer({}, query)).hint;
  const Track before = track;
  track.Insert(PathId{1}, InterfaceId{1}, {.id = track.NewInterfaceId(), .position = {0, 0, -30}});
  query.position = {3, 0, 0.5};
  const auto later = Guide::After(guide, track, track.ChangeFrom(before));
  const SpeedAnswer answer = Must(later->Answer({}, query));
  EXPECT_NEAR(answer.station_m, 50.5, 1e-9);
  EXPECT_EQ(answer.hint, HintFor(later->road(), 2));
}

TEST(Guide, RaceControlsZonesTouchNoEnvelope) {
  Random random(1);
  Track track = RandomTrack(random);
  const auto guide = std::make_shared<const Guide>(track);
  const Track before = track;
  LayZone(track, 1, 70, {.kind = Zone::Kind::kYellowFlag});
  const auto later = Guide::After(guide, track, track.ChangeFrom(before));
  const Profile gt{Must(FindVehicle("gt"))};
  const Guide fresh(track);
  ExpectSameSpeeds(Must(fresh.QueriesFor({}, gt)), Must(later->QueriesFor({}, gt)));
  LayoutChange made;
  const Layout layout(track, guide->road(), track.ChangeFrom(before), made);
  EXPECT_TRUE(!made.afresh && made.changed.empty());
}

}  // namespace
}  // namespace trackd
