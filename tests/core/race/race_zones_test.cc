// Race control's zones in files, in pictures and in a track's findings.
#include <pugixml.hpp>

#include "core/validate/findings.h"
#include "tests/core/race/race_rig.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

Track StadiumWithAllRules() {
  Track track = StadiumWithPits();
  AddRaceZone(track, Zone::Kind::kSector, 41, 100);
  AddRaceZone(track, Zone::Kind::kNoOvertaking, 81, 32);
  AddRaceZone(track, Zone::Kind::kYellowFlag, 150, 9);
  return track;
}

std::vector<std::string> RaceZoneFindings(const Track& track) {
  const Road road(track);
  std::vector<std::string> messages;
  for (const Finding& finding :
       Inspect({Must(RouteView::Along(road, {})), Pose{}, Must(FindVehicle("gt")), Ground{}})) {
    if (finding.kind != Finding::Kind::kRaceZone) continue;
    EXPECT_TRUE(finding.IsWarning());
    messages.push_back(finding.message);
  }
  return messages;
}

TEST(RaceZones, ComeBackFromJsonAndAreDrawnWithAKey) {
  const Track track = StadiumWithAllRules();
  const ExportedTrack json = Must(ExportTrack({track}, {"json"}));
  EXPECT_TRUE(Has(json.bytes, "\"pit_box\""));
  EXPECT_TRUE(std::ranges::equal(Read(json).zones(), track.zones()));

  pugi::xml_document svg;
  ASSERT_TRUE(svg.load_string(Must(ExportTrack({track}, {"svg"})).bytes.c_str()));
  std::set<std::string> colours;
  for (const pugi::xpath_node& fill : svg.select_nodes("//g[@id='zones']/polygon/@fill"))
    colours.insert(fill.attribute().value());
  EXPECT_EQ(colours.size(), 4U);
  for (const char* name : {"sector", "pit box", "no overtaking", "yellow flag"})
    EXPECT_TRUE(svg.select_node(fmt::format("//g[@id='legend']/text[.='{}']", name).c_str()))
        << name;
}

TEST(RaceZones, ThoseThatCannotWorkAreFindings) {
  Track track = StadiumWithAllRules();
  EXPECT_TRUE(RaceZoneFindings(track).empty());
  const std::uint64_t lane = Number(track.paths().at(kStadiumPitLane).first);
  const PathId island = AddPath(track, {}, {{500, 0, 0}, {500, 0, 20}});
  for (std::uint64_t first = 100; first < 131; ++first)
    AddRaceZone(track, Zone::Kind::kSector, first, 1);
  AddRaceZone(track, Zone::Kind::kSector, lane, 3);
  AddRaceZone(track, Zone::Kind::kPitBox, lane + 9, 2, 0.1);
  AddRaceZone(track, Zone::Kind::kPitBox, Number(track.paths().at(island).first), 1);
  const std::vector<std::string> found = RaceZoneFindings(track);
  ASSERT_EQ(found.size(), 4U);
  EXPECT_TRUE(Has(found[0], "interface 130 starts a sector beyond the 32"));
  EXPECT_TRUE(Has(found[1], "put it on the main path"));
  EXPECT_TRUE(Has(found[2], "0.60 m from the wall"));
  EXPECT_TRUE(Has(found[3], "no car can reach"));
}

}  // namespace
}  // namespace trackd
