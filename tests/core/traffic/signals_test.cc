#include "absl/strings/str_join.h"
#include "core/formats/samples/sample_railway.h"
#include "core/formats/track_file.h"
#include "tests/core/traffic/rail_rig.h"
#include "tests/core/traffic/roads.h"

namespace trackd {
namespace {

Track ImportRailMap(const std::string& map) {
  return Must(ImportTrack(map, {.side_files = {MakeSampleRailway().tileset}})).edit.track;
}

// A single track between two termini, with `loops` passing loops whose straights are `tiles` long,
// `single` tiles apart. Each has a station on both tracks if `stations`.
Track SingleTrack(int loops, int tiles, int single, bool stations, const std::string& cars) {
  // The sample's tiles, with Tiled's flips in the top bits.
  constexpr std::uint32_t kStraight = 1;
  constexpr std::uint32_t kCurve = 2;
  constexpr std::uint32_t kSwitch = 3;
  constexpr std::uint32_t kStation = 5;
  constexpr std::uint32_t kTerminus = 8;
  constexpr std::uint32_t kFlipX = 1U << 31;
  constexpr std::uint32_t kFlipY = 1U << 30;
  std::array<std::vector<std::uint32_t>, 2> rows;
  const auto add = [&](std::uint32_t top, std::uint32_t bottom, int count = 1) {
    rows[0].insert(rows[0].end(), count, top);
    rows[1].insert(rows[1].end(), count, bottom);
  };
  add(kTerminus | kFlipX, 0);
  for (int loop = 0; loop < loops; ++loop) {
    add(kStraight, 0, single);
    add(kSwitch, kCurve | kFlipX | kFlipY);
    for (int tile = 0; tile < tiles; ++tile) {
      const std::uint32_t kind = stations && tile == tiles / 2 ? kStation : kStraight;
      add(kind, kind);
    }
    add(kSwitch | kFlipX, kCurve | kFlipY);
  }
  add(kStraight, 0, single);
  add(kTerminus, 0);
  return ImportRailMap(fmt::format(
      R"(<map orientation="orthogonal" width="{0}" height="2" tilewidth="64" tileheight="64">
         <properties><property name="cars" value="{1}"/><property name="every_s" value="30"/>
         </properties><tileset firstgid="1" source="rails.tsx"/>
         <layer width="{0}" height="2"><data encoding="csv">{2},{3}</data></layer></map>)",
      rows[0].size(), cars, absl::StrJoin(rows[0], ","), absl::StrJoin(rows[1], ",")));
}

// Sets each branch's two switches as `set(path, is the rejoin's)` says.
Track WithSwitches(const Track& before, const std::function<bool(const Path&, bool)>& set) {
  Track track = before;
  for (const auto& [id, entry] : before.paths()) {
    Path path = entry.path;
    path.from_switched = path.from != kNoInterface && set(path, false);
    path.rejoin_switched = path.rejoin != kNoInterface && set(path, true);
    track.PutPath(path);
  }
  return track;
}

// Trains of one direction take the loops, and the others go straight on.
Track WithLoopsInUse(const Track& track) {
  return WithSwitches(track, [](const Path&, bool rejoin) { return rejoin; });
}

// How many trains reach each sink in the next `seconds`, fewest first.
std::vector<int> ArrivalsWithin(RailRig& line, int seconds) {
  line.events.clear();
  line.Run(seconds);
  std::map<InterfaceId, int> by_sink;
  for (const TrainEvent& event : line.events) {
    if (event.kind == TrainEvent::Kind::kVanished) ++by_sink[event.iface];
  }
  std::vector<int> counts;
  counts.reserve(by_sink.size());
  for (const auto& [sink, count] : by_sink) counts.push_back(count);
  std::ranges::sort(counts);
  return counts;
}

TEST(Signals, TrainsPassInALoopAndKeepArrivingBothWays) {
  const Track track = SingleTrack(1, 5, 3, true, "3");
  RailRig with_loop(WithLoopsInUse(track));
  bool side_by_side = false;
  bool at_signal = false;
  with_loop.Run(300, [&] {
    std::set<bool> halted;
    for (const Train& train : with_loop.trains()) {
      if (train.traffic_state.present && std::abs(train.places[0].position.x - 225) < 60)
        halted.insert(train.reversed);
      at_signal = at_signal || train.advice.hindrance == Hindrance::kSignal;
      ASSERT_NE(train.advice.hindrance, Hindrance::kStandstill);
    }
    side_by_side = side_by_side || halted.size() == 2;
  });
  EXPECT_TRUE(side_by_side);
  EXPECT_TRUE(at_signal);
  const std::vector<int> arrivals = ArrivalsWithin(with_loop, 600);
  ASSERT_EQ(arrivals.size(), 2U);
  EXPECT_GE(arrivals[0], 8);

  // With both switches straight, the two directions take turns on the whole line.
  RailRig without(track);
  const std::vector<int> turns = ArrivalsWithin(without, 600);
  ASSERT_EQ(turns.size(), 2U);
  EXPECT_GE(turns[0], 3);
}

TEST(Signals, AnySingleTrackKeepsRunningWhateverTheTrainsLengths) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const auto between = [&](int least, int most) {
      return least + static_cast<int>(random.Below(most - least + 1));
    };
    const int loops = between(1, 3);
    const int tiles = between(1, 5);
    const int single = between(1, 4);
    RailRig line(WithLoopsInUse(SingleTrack(loops, tiles, single, seed % 2 == 0, "1-9")),
                 {.seed = seed});
    line.Run(300);
    const std::vector<int> arrivals = ArrivalsWithin(line, 500);
    ASSERT_EQ(arrivals.size(), 2U) << seed;
    EXPECT_GE(arrivals[0], 2) << seed;
  }
}

TEST(Signals, SwitchesThatAreThrownAtRandomLockNothing) {
  for (const Track& track :
       {SingleTrack(1, 5, 3, true, "2-4"), ImportRailMap(MakeSampleRailway().map.bytes)}) {
    Random random(3);
    RailRig line(track);
    for (int round = 0; round < 60; ++round) {
      line.SetTrack(WithSwitches(track, [&](const Path&, bool) { return random.Below(2) == 0; }));
      line.Run(10);
    }
    EXPECT_GE(std::ranges::count(line.events, TrainEvent::Kind::kVanished, &TrainEvent::kind), 6);
    for (const Train& train : line.trains())
      EXPECT_NE(train.advice.hindrance, Hindrance::kStandstill);
  }
}

TEST(Signals, ASpawnSendsNoTrainAgainstAnother) {
  RailRig line(Marked(Highway(), {{81, {{kRailSpawn, "2"}}},
                                  {161, {{kRailSpawn, "2"}, {kRailReversed, "true"}}}}),
               {.max_trains = 2});
  line.Run(150);
  ASSERT_EQ(line.trains().size(), 2U);
  for (const Train& train : line.trains()) EXPECT_EQ(train.advice.hindrance, Hindrance::kDeadEnd);
}

TEST(Signals, ALoopWithACrossingIsNeverFilledUntilItLocks) {
  std::vector<Vec3> eight(120);
  for (size_t i = 0; i < eight.size(); ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / 120 + 1;
    eight[i] = {120 * std::sin(angle), 0, 60 * std::sin(2 * angle)};
  }
  RailRig line(Marked(ClosedTrack(eight), {{1, {{kRailSpawn, "3-7"}, {kRailEvery, "1"}}}}),
               {.max_trains = 30});
  line.Run(400);
  std::map<BodyId, double> run_m;
  for (const Train& train : line.trains()) {
    if (train.traffic_state.present) run_m[train.id] = train.showing.run_m;
  }
  EXPECT_GE(run_m.size(), 4U);
  line.Run(200);
  for (const Train& train : line.trains()) {
    if (run_m.contains(train.id)) {
      EXPECT_GT(train.showing.run_m, run_m[train.id] + 200);
    }
  }
}

TEST(Signals, AStateResumesTheReservations) {
  const Track track = WithLoopsInUse(SingleTrack(2, 4, 2, true, "2-4"));
  RailRig whole(track);
  whole.Run(200);
  RailRig resumed(track, {}, whole.railway.state());
  resumed.now_s = whole.now_s;
  whole.Run(200);
  resumed.Run(200);
  ASSERT_EQ(resumed.trains().size(), whole.trains().size());
  for (size_t i = 0; i < whole.trains().size(); ++i)
    EXPECT_EQ(resumed.trains()[i].showing.run_m, whole.trains()[i].showing.run_m);
}

}  // namespace
}  // namespace trackd
