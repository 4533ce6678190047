// Debian's torcs-data, from bare meshes to laps, against what each circuit's XML file says.
#include <numbers>
#include <pugixml.hpp>

#include "client/trackbot/race.h"
#include "tests/e2e/support/command_line.h"

namespace trackd {
namespace {

struct Plan {
  double width_m = 0;
  double length_m = 0;
  bool has_spirals = false;
};

// In metres or radians. Zero if it is absent.
double NumberOf(const pugi::xml_node& section, const char* name) {
  const pugi::xml_node number = section.find_child_by_attribute("attnum", "name", name);
  const std::string_view unit = number.attribute("unit").value();
  return number.attribute("val").as_double() * (unit == "deg"  ? std::numbers::pi / 180
                                                : unit == "ft" ? 0.3048
                                                               : 1);
}

Plan PlanOf(const std::filesystem::path& file) {
  pugi::xml_document document;
  EXPECT_TRUE(document.load_file(file.c_str()));
  const pugi::xml_node track =
      document.child("params").find_child_by_attribute("name", "Main Track");
  Plan plan{NumberOf(track, "width")};
  for (const char* list : {"Track Segments", "segments"}) {
    for (const pugi::xml_node& segment :
         track.find_child_by_attribute("name", list).children("section")) {
      const double radius_m = NumberOf(segment, "radius");
      const bool is_straight = segment.find_child_by_attribute("val", "str") != nullptr;
      plan.length_m += is_straight ? NumberOf(segment, "lg") : radius_m * NumberOf(segment, "arc");
      const double end_m = NumberOf(segment, "end radius");
      plan.has_spirals = plan.has_spirals || (!is_straight && end_m != 0 && end_m != radius_m);
    }
  }
  return plan;
}

// The parameter is which third of the circuits to take, so that they run side by side.
class TorcsTracing : public CommandLine, public testing::WithParamInterface<size_t> {};

TEST_P(TorcsTracing, EachCircuitIsTracedToItsPlanOptimisedAndLapped) {
  constexpr const char* kTracks = "/usr/share/games/torcs/tracks";
  if (!std::filesystem::exists(kTracks)) GTEST_SKIP() << "the torcs-data package is not installed";
  size_t circuits = 0;
  for (std::filesystem::path file : FilesIn(kTracks, {".ac", ".acc"})) {
    if (file.stem() != file.parent_path().filename() || circuits++ % 3 != GetParam()) continue;
    SCOPED_TRACE(file);
    Must(AddMesh({{file.filename(), ReadFile(file)}},
                 "name: 'circuit' layers { layer: 'road' glob: 'TKMN*' }"));
    const Plan plan = PlanOf(file.replace_extension(".xml"));
    Json traced = Ctl("trace s --layers road");
    // Five metres of its road have another name.
    if (file.stem() == "corkscrew") {
      EXPECT_TRUE(Has(traced.at("remarks").at(0).at("message").get<std::string>(),
                      "more after a gap of 4."));
      traced = Ctl("trace s --layers road --max-gap 5");
    }
    EXPECT_EQ(traced.at("closed"), true);
    EXPECT_NEAR(traced.at("median_width_m"), plan.width_m, 0.03 * plan.width_m);
    if (!plan.has_spirals) {
      EXPECT_NEAR(traced.at("length_m"), plan.length_m, 0.01 * plan.length_m);
    }
    const Json optimized = Ctl("optimize s");
    EXPECT_LT(optimized.at("lap_time_s"), optimized.at("lap_time_before_s"));
    const RaceOptions race{.session = "s", .fast = true, .point_mass = true};
    EXPECT_EQ(Must(RunRace(*client, race))[0].off_track_ticks, 0U);
  }
  EXPECT_GE(circuits, 38U);
}

INSTANTIATE_TEST_SUITE_P(Thirds, TorcsTracing, testing::Values(0, 1, 2));

}  // namespace
}  // namespace trackd
