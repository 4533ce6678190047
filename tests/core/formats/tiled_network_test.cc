// What trains meet on an imported tile map.
#include <numbers>

#include "absl/strings/str_join.h"
#include "core/road/line/line_curve.h"
#include "core/track/model/rail_marks.h"
#include "tests/core/formats/tile_drawing.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

constexpr double kTileM = 30;
constexpr size_t kWalkPlaces = 40;

RowColumn PlaceOf(const Vec3& point) {
  return {static_cast<int>(std::floor(-point.z / kTileM)),
          static_cast<int>(std::floor(point.x / kTileM))};
}

std::string NameAt(RowColumn place) { return fmt::format("r{}c{}", place.first, place.second); }

char SideAlong(const Vec3& look) {
  if (std::abs(look.x) > 0.5) return look.x > 0 ? 'e' : 'w';
  return look.z > 0 ? 'n' : 's';
}

RailMarks MarksOf(const Interface& iface) { return Must(ReadRailMarks(iface.attributes)); }

Track TrackOf(const TileDrawing& drawing) {
  return Must(ImportMap(MapWith(LayerOf(drawing)))).edit.track;
}

std::string NotesOf(const TileDrawing& drawing) {
  return absl::StrJoin(Must(ImportMap(MapWith(LayerOf(drawing)))).notes, "\n");
}

// As a user does it: by the name of the fork.
Track Thrown(Track track, const std::set<RowColumn>& thrown) {
  for (const RowColumn& place : thrown) {
    const std::vector<Interface> forks = InterfacesNamed(track, NameAt(place));
    EXPECT_EQ(forks.size(), 1) << NameAt(place);
    int branches = 0;
    for (const auto& [id, chain] : track.paths()) {
      Path path = chain.path;
      for (const auto& [junction, set] : {std::pair(path.from, &path.from_switched),
                                          std::pair(path.rejoin, &path.rejoin_switched)}) {
        if (junction != forks.at(0).id) continue;
        ++branches;
        EXPECT_FALSE(std::exchange(*set, true));
      }
      track.PutPath(path);
    }
    EXPECT_EQ(branches, 1) << NameAt(place);
  }
  return track;
}

struct Journey {
  std::vector<RowColumn> places;
  std::vector<RowColumn> halts;
  bool sank = false;
  bool against_one_way = false;
  double worst_kink_rad = 0;
  double worst_curvature = 0;  // Per metre.
};

Journey Ride(const RouteView& route_view, Slot start) {
  const Road& road = route_view.road();
  Journey journey{{PlaceOf(road.middles()[start])}};
  std::optional<Vec3> heading;
  for (StepIndex step = route_view.Leaving(start); step != kNone; step = route_view.Ahead(step)) {
    const LineCurve curve(route_view, step, 0);
    const auto direction = [&](double at) {
      return DirectionOr(curve.At(at + 1e-6) - curve.At(at - 1e-6), {});
    };
    journey.worst_kink_rad =
        std::max(journey.worst_kink_rad, Distance(heading.value_or(direction(0)), direction(0)));
    heading = direction(1);
    for (const double at : {0.0, 0.25, 0.5, 0.75}) {
      journey.worst_curvature =
          std::max(journey.worst_curvature, Distance(direction(at), direction(at + 0.25)) /
                                                Distance(curve.At(at), curve.At(at + 0.25)));
    }
    journey.against_one_way |= route_view.reversed() && !road.PathAt({step}).two_way;
    const Interface& reached = *road.sections()[route_view.Exit(step)].iface;
    const RowColumn place = PlaceOf(reached.position);
    if (place != journey.places.back()) {
      if (journey.places.size() == kWalkPlaces) break;
      journey.places.push_back(place);
    }
    if (MarksOf(reached).halt_s) journey.halts.push_back(place);
    journey.sank |= MarksOf(reached).sink;
  }
  return journey;
}

Journey ExpectRideFollowsTiles(const TileDrawing& drawing, const Road& road, Slot start,
                               bool reversed, const std::set<RowColumn>& thrown) {
  const Interface& first = *road.sections()[start].iface;
  const std::vector<RowColumn> walk =
      WalkTiles(drawing, PlaceOf(first.position), SideAlong(first.look() * (reversed ? -1 : 1)),
                thrown, kWalkPlaces);
  const Journey journey = Ride(Must(RouteView::Along(road, {.reversed = reversed})), start);
  EXPECT_EQ(journey.places, walk);
  std::vector<RowColumn> stations;
  std::copy_if(walk.begin() + 1, walk.end(), std::back_inserter(stations),
               [&](RowColumn place) { return drawing.at(place)[0] == 'H'; });
  EXPECT_EQ(journey.halts, stations);
  EXPECT_LT(journey.worst_kink_rad, 1e-5);
  // Where a straight meets an arc, the line bends somewhat more than the arc for a moment.
  EXPECT_LT(journey.worst_curvature, 1.5 / (kTileM / 2));
  return journey;
}

// Rides from every spawn and every plain straight, and returns how many rides that was.
int ExpectAllRidesFollowTiles(const TileDrawing& drawing, const Track& track,
                              const std::set<RowColumn>& thrown) {
  const Road road(Thrown(track, thrown));
  std::multiset<RowColumn> spawns;
  int rides = 0;
  for (Slot slot = 0; slot < road.sections().size(); ++slot) {
    const RowColumn place = PlaceOf(road.middles()[slot]);
    if (const std::optional<RailSpawn> spawn = MarksOf(*road.sections()[slot].iface).spawn) {
      spawns.insert(place);
      ++rides;
      const Journey journey = ExpectRideFollowsTiles(drawing, road, slot, spawn->reversed, thrown);
      EXPECT_FALSE(journey.against_one_way);
      const char last = drawing.at(journey.places.back())[0];
      EXPECT_EQ(journey.sank, last == 'X' || last == 'T');
    } else if (GidOf(drawing.at(place)) % 16 == 1) {
      ++rides;
      ExpectRideFollowsTiles(drawing, road, slot, false, thrown);
      // Where rails are laid twice, no name sets a switch for a reversed train.
      if (thrown.empty()) ExpectRideFollowsTiles(drawing, road, slot, true, thrown);
    }
  }
  for (const auto& [place, word] : drawing)
    EXPECT_EQ(spawns.count(place), word[0] == 'O' || word[0] == 'T' ? 1 : 0) << NameAt(place);
  return rides;
}

std::set<RowColumn> SwitchesAmong(const TileDrawing& drawing, std::uint64_t bits) {
  std::set<RowColumn> chosen;
  for (const auto& [place, word] : drawing) {
    if (word.size() != 3 || word[0] == 'H') continue;
    if (bits % 2 == 1) chosen.insert(place);
    bits /= 2;
  }
  return chosen;
}

void ExpectEverySettingFollowsTiles(const TileDrawing& drawing) {
  const Track track = TrackOf(drawing);
  for (std::uint64_t bits = 0; bits < 1U << SwitchesAmong(drawing, ~0U).size(); ++bits)
    EXPECT_GT(ExpectAllRidesFollowTiles(drawing, track, SwitchesAmong(drawing, bits)), 0);
}

bool AnySet(const Track& track) {
  return std::ranges::any_of(track.paths(), [](const auto& entry) {
    return entry.second.path.from_switched || entry.second.path.rejoin_switched;
  });
}

TEST(TiledNetwork, LiesAsTheMapLooksFromAbove) {
  const Track track = TrackOf(Drawn({"Oe we ws", ". . Xn"}));
  const Interface spawn = InterfacesNamed(track, "r0c0").at(0);
  const Interface sink = InterfacesNamed(track, "r1c2").at(0);
  EXPECT_TRUE(Near(spawn.position, {15, 0, -15}));
  EXPECT_TRUE(Near(sink.position, {75, 0, -45}));
  EXPECT_TRUE(Near(sink.look(), spawn.right()));  // The map shows a right turn.
  EXPECT_EQ(spawn.width_m, 4);
  EXPECT_NEAR(Road(track).paths()[0].length_m, 90 - 13.8 * (2 - std::numbers::pi / 2), 0.05);
}

TEST(TiledNetwork, EachFlipTurnsASwitchAsTiledDrawsIt) {
  // By the top three bits of the tile's number.
  const std::array<std::string, 8> words = {"wes", "nse", "wen", "sne", "ews", "nsw", "ewn", "snw"};
  const std::map<char, std::pair<RowColumn, std::string>> ends = {
      {'n', {{0, 1}, "Ts"}}, {'e', {{1, 2}, "Tw"}}, {'s', {{2, 1}, "Tn"}}, {'w', {{1, 0}, "Te"}}};
  for (std::uint32_t flips = 0; flips < 8; ++flips) {
    SCOPED_TRACE(words[flips]);
    ASSERT_EQ(GidOf(words[flips]), 3 | flips << 29U);
    TileDrawing drawing = {{{1, 1}, words[flips]}};
    for (const char side : words[flips]) drawing.insert(ends.at(side));
    ExpectEverySettingFollowsTiles(drawing);
  }
}

TEST(TiledNetwork, ARingIsOneClosedPath) {
  const TileDrawing ring = Drawn({"es we ws", "ne we nw"});
  EXPECT_EQ(TrackOf(ring).paths().size(), 1);
  EXPECT_TRUE(IsClosed(TrackOf(ring)));
  EXPECT_TRUE(Has(NotesOf(ring), "no spawn"));
  ExpectEverySettingFollowsTiles(ring);
}

TEST(TiledNetwork, ACrossingJoinsNothing) {
  const TileDrawing cross = Drawn({". Xs .", "Oe wens Xw", ". On ."});
  const Track track = TrackOf(cross);
  ASSERT_EQ(track.paths().size(), 2);
  EXPECT_EQ(PathAt(track, 2).from, kNoInterface);
  EXPECT_EQ(PathAt(track, 2).rejoin, kNoInterface);
  ExpectEverySettingFollowsTiles(cross);
}

TEST(TiledNetwork, PathsRunAsMostSpawnsSendTrains) {
  for (const auto& [row, look] : {std::pair("Oe we Xw", 1.0), std::pair("Xe we Ow", -1.0)}) {
    const Track track = TrackOf(Drawn({row}));
    EXPECT_TRUE(Near(At(track, 2).look(), {look, 0, 0}));
    EXPECT_FALSE(PathAt(track, 1).two_way);
  }
  const Track track = TrackOf(Drawn({"Te wes Tw", ". Tn ."}));
  EXPECT_TRUE(MarksOf(InterfacesNamed(track, "r0c0").at(0)).spawn.value().reversed);
  EXPECT_FALSE(MarksOf(InterfacesNamed(track, "r0c2").at(0)).spawn.value().reversed);
  EXPECT_TRUE(PathAt(track, 1).two_way && PathAt(track, 2).two_way);
}

TEST(TiledNetwork, OnlyPathsThatTrainsRunAgainstAreTwoWay) {
  const Track track = TrackOf(Drawn({"Te we Tw", "Oe we Xw"}));
  EXPECT_TRUE(PathAt(track, 1).two_way);
  EXPECT_FALSE(PathAt(track, 2).two_way);
}

TEST(TiledNetwork, TellsOfTrainsThatMeetOrHaveNoWayOut) {
  EXPECT_TRUE(Has(NotesOf(Drawn({"Te we Tw"})), "take turns, first at row 0, column 0"));
  EXPECT_TRUE(Has(NotesOf(Drawn({"Te we Ow"})), "terminus would, first at row 0, column 2"));
  EXPECT_FALSE(Has(NotesOf(Drawn({"Oe we Xw"})), "warning"));
}

TEST(TiledNetwork, SwitchesToeToToeKeepTheirOwnNames) {
  ExpectEverySettingFollowsTiles(Drawn({"Te ews wes Tw", ". Tn Tn ."}));
}

TEST(TiledNetwork, AReversingLoopBringsATrainHome) {
  const TileDrawing balloon = Drawn({"Te Hwe wes ws", ". . ne nw"});
  ExpectEverySettingFollowsTiles(balloon);
  EXPECT_FALSE(AnySet(TrackOf(balloon)));
  EXPECT_EQ(InterfacesNamed(TrackOf(balloon), "r0c1").size(), 2);
  EXPECT_TRUE(Has(NotesOf(balloon), "once for each direction"));
}

TEST(TiledNetwork, AWyeLeadsEachEndToBothOthers) {
  ExpectEverySettingFollowsTiles(
      Drawn({"Te wes we ews Tw", ". ne ws ns .", ". . sne nw .", ". . Tn"}));
}

TEST(TiledNetwork, ALineThatJoinsItselfIsPassedInBothSenses) {
  // The top row is the main path. Below it, a line runs into itself, or comes out of itself.
  const TileDrawing lasso = Drawn({"Te we Tw .", "Te ews we ws", ". ne we nw"});
  const TileDrawing leaving = Drawn({"Te we Tw .", "Xe ews we ws", ". ne we nw"});
  for (const TileDrawing& drawing : {lasso, leaving}) {
    ExpectEverySettingFollowsTiles(drawing);
    EXPECT_FALSE(AnySet(TrackOf(drawing)));
  }
}

TEST(TiledNetwork, ANetworkWithNoEndAndNoRingStillHasAMainPath) {
  const TileDrawing dumbbell = Drawn({"es ews we wes ws", "ne nw . ne nw"});
  ExpectEverySettingFollowsTiles(dumbbell);
  EXPECT_TRUE(Has(NotesOf(dumbbell), "leave the junctions at its ends set"));
}

TEST(TiledNetwork, RandomNetworksAreRiddenAsTheirTilesAreWalked) {
  std::map<std::string, int> seen;
  for (unsigned seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const TileDrawing drawing = RandomDrawing(random);
    if (drawing.empty()) continue;
    const ImportedTrack imported = Must(ImportMap(MapWith(LayerOf(drawing))));
    const std::string notes = absl::StrJoin(imported.notes, "\n");
    for (const char* words : {"each direction", "a stub", "take turns"})
      seen[words] += Has(notes, words) ? 1 : 0;
    EXPECT_EQ(AnySet(imported.edit.track), notes.find("ends set") != std::string::npos);
    for (const std::uint64_t bits : {std::uint64_t{0}, std::uint64_t{random()}, ~std::uint64_t{0}})
      ExpectAllRidesFollowTiles(drawing, imported.edit.track, SwitchesAmong(drawing, bits));
  }
  for (const auto& [words, count] : seen) EXPECT_GT(count, 0) << words;
}

TEST(TiledNetwork, LooseEndsAreListedByRowAndColumn) {
  const auto refused = ImportMap(MapWith(LayerOf(Drawn({". . .", "Oe we ns", ". ews ."}))));
  for (const char* words : {"row 1, column 1: a loose end at the right of the straight",
                            "row 1, column 2: a loose end at the top",
                            "row 2, column 1: a loose end at the bottom of the switch", "from 0"})
    EXPECT_TRUE(FailsWith(refused, reason::kBadFile, words));
  EXPECT_TRUE(FailsWith(ImportMap(MapWith(LayerOf(Drawn({"ns ns ns ns ns wes"})))),
                        reason::kBadFile, "and at least 3 more"));
}

TEST(TiledNetwork, KeepsToTheLimitsOfATrack) {
  const std::string map = MapWith(LayerOf(Drawn({"Te wes ws", ". ne nw"})));
  const size_t count = Must(ImportMap(map)).edit.track.interfaces().size();
  EXPECT_TRUE(ImportMap(map, {.max_interfaces = count}).ok());
  EXPECT_TRUE(FailsWith(ImportMap(map, {.max_interfaces = count - 1}), reason::kLimitExceeded,
                        "interfaces"));
  EXPECT_TRUE(FailsWith(ImportMap(map, {.max_interfaces = 2}), reason::kLimitExceeded, "tiles"));
  TileDrawing many;
  for (int line = 0; std::cmp_less_equal(line, kMaxPaths); ++line) {
    many[{line / 100, line % 100 * 2}] = "Oe";
    many[{line / 100, line % 100 * 2 + 1}] = "Xw";
  }
  EXPECT_TRUE(FailsWith(ImportMap(MapWith(LayerOf(many))), reason::kLimitExceeded, "20001 paths"));
}

}  // namespace
}  // namespace trackd
