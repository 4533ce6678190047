// The rules that the editor repeats, so that it can draw a change before the server has it.
// client/web/tests/preview_vectors.test.ts holds the editor to the same cases.
//
// Each case is a track file, and what follows from it: interfaces' neighbours and radii, walls in
// world space, the ids of a range from its first to its last, and all switches. Id 0 means none.
#include <nlohmann/json.hpp>

#include "core/track/edit/draft.h"
#include "core/track/model/layout.h"
#include "core/track/model/switches.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// The switches as the vectors list them.
nlohmann::json ListSwitches(const Track& track) {
  nlohmann::json listed = nlohmann::json::array();
  for (const Switch& one : SwitchesOf(track)) {
    listed.push_back({{"at", Number(one.at)},
                      {"reversed", one.reversed},
                      {"set_to", Number(one.set_to)},
                      {"next", Number(one.NextSetting())}});
  }
  return listed;
}

TEST(PreviewVectors, CoreAgreesWithEveryCase) {
  const auto cases = nlohmann::json::parse(ReadFile("tests/core/track/preview_vectors.json"));
  ASSERT_FALSE(cases.empty());
  const auto id_of = [](const Interface* one) { return one != nullptr ? Number(one->id) : 0; };
  const auto point_of = [](const nlohmann::json& xyz) { return Vec3{xyz[0], xyz[1], xyz[2]}; };
  for (const nlohmann::json& one : cases) {
    SCOPED_TRACE(one.at("name").get<std::string>());
    const Track track = Read(one.at("track").dump());
    const Layout layout(track);
    for (const nlohmann::json& expected : one.at("interfaces")) {
      const InterfaceId id{expected.at("id").get<std::uint64_t>()};
      const Link& link = *Must(track.GetLink(id));
      EXPECT_EQ(id_of(track.Before(link)), expected.at("before").get<std::uint64_t>());
      EXPECT_EQ(id_of(track.After(link)), expected.at("after").get<std::uint64_t>());
      EXPECT_NEAR(layout.RadiusM(layout.SlotOf(id)), expected.at("radius_m").get<double>(), 1e-9);
    }
    for (const nlohmann::json& expected : one.at("walls")) {
      const Interface iface = InWorld(At(track, expected.at("id")), track.pose());
      EXPECT_TRUE(Near(iface.PointAt(0), point_of(expected.at("left"))));
      EXPECT_TRUE(Near(iface.PointAt(1), point_of(expected.at("right"))));
    }
    const Ground no_ground;
    Draft draft({.track = track}, no_ground);
    for (const auto& expected : one.at("ranges").get<std::vector<std::vector<std::uint64_t>>>()) {
      const std::vector<Stretch> selected = Must(draft.Select(
          Range{.first = InterfaceId{expected.front()}, .last = InterfaceId{expected.back()}}));
      std::vector<std::uint64_t> ids;
      for (const Interface& iface : selected.at(0).interfaces) ids.push_back(id_of(&iface));
      EXPECT_EQ(ids, expected);
    }
    EXPECT_EQ(ListSwitches(track).dump(), one.at("switches").dump());
  }
}

}  // namespace
}  // namespace trackd
