#include "core/validate/findings.h"

#include <numbers>

#include "core/world/world.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

using Kind = Finding::Kind;
using Found = std::vector<std::pair<Kind, std::uint64_t>>;

Found Check(const Track& track, const World& world = {}, const char* vehicle = "gt") {
  const Road road(track);
  Found found;
  for (const Finding& finding : Inspect({Must(RouteView::Along(road, {})),
                                         track.pose(),
                                         Must(FindVehicle(vehicle)),
                                         world,
                                         {.max_distance_m = 2}})) {
    found.emplace_back(finding.kind, Number(road.sections()[finding.slot].iface->id));
    EXPECT_TRUE(finding.message.starts_with(fmt::format("interface {} ", found.back().second)));
  }
  return found;
}

Track UnevenStraight() {
  return OpenTrack({{0, 0, 1}, {0, 0, 10}, {0, 0, 20}, {0, 0, 30}, {0, 0, 45}});
}

Found WithThird(const std::function<void(Interface&)>& change, const char* vehicle = "gt") {
  Track track = UnevenStraight();
  Alter(track, 3, change);
  return Check(track, {}, vehicle);
}

TEST(Findings, AnInterfaceThatIsTurnedHalfRoundIsReportedByIdAndMinusQIsNot) {
  EXPECT_EQ(WithThird([](Interface& one) { one.rotation.w = -1; }), Found{});
  for (const Vec3& axis : {kUp, kLook, kRight})
    EXPECT_EQ(WithThird([&](Interface& one) { one.rotation = AboutAxis(axis, std::numbers::pi); }),
              (Found{{Kind::kFlipped, 3}}));
}

TEST(Findings, EachKindNamesItsInterface) {
  EXPECT_EQ(Check(SquareTrack()), Found{});
  EXPECT_EQ(WithThird([](Interface& one) { one.position.z = 10; }),
            (Found{{Kind::kZeroLengthStep, 3}}));
  EXPECT_EQ(
      WithThird([](Interface& one) { one.position.z = 12, one.rotation = AboutAxis(kUp, 0.5); }),
      (Found{{Kind::kFoldedWall, 2}}));
  const auto squeeze = [](Interface& one) { one.width_m = 3, one.rotation = AboutAxis(kUp, 1); };
  EXPECT_EQ(WithThird(squeeze), (Found{{Kind::kTooNarrow, 3}}));
  EXPECT_EQ(WithThird(squeeze, "kart"), Found{});

  Mesh ground;
  AddGrid(ground, "ground", {-20, 0, 0}, 40);
  EXPECT_EQ(Check(UnevenStraight(), WorldOf({ground})), (Found{{Kind::kOffMesh, 5}}));
  Track branched = UnevenStraight();
  AddPath(branched, {.from = InterfaceId{1}}, {{5, 0, 10}, {9, 0, 20}});
  AddPath(branched, {.from = InterfaceId{1}, .rejoin = InterfaceId{4}}, {{-5, 0, 15}});
  EXPECT_EQ(Check(branched), (Found{{Kind::kDeadEnd, 7}}));
  Track opposed = UnevenStraight();
  AddPath(opposed, {.rejoin = InterfaceId{1}}, {{9, 0, 30}, {9, 0, 15}});
  EXPECT_EQ(Check(opposed), (Found{{Kind::kFlipped, 7}}));
  Track upturned = UnevenStraight();
  upturned.SetPose({{}, {0, 0, 1, 0}});
  EXPECT_EQ(Check(upturned).size(), 5U);
}

TEST(Findings, ALoopTheLoopIsNotUpsideDown) {
  Track track = OpenTrack(std::vector<Vec3>(40));
  for (int i = 0; i < 40; ++i) {
    Alter(track, i + 1, [&](Interface& one) {
      one.rotation = AboutAxis(kRight, -i * std::numbers::pi / 20);
      one.position = kUp * 30 - one.up() * 30;
    });
  }
  EXPECT_EQ(Check(track), Found{});
}

}  // namespace
}  // namespace trackd
