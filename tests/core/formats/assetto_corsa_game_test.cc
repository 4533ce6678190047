// Assetto Corsa's splines, judged as the programs that read them do.
#include <cstring>

#include "core/formats/base/bytes.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// A header of 16 bytes, 20 bytes for each point, the count again, and 18 floats for each point.
struct AiSpline {
  size_t count() const { return NumberAt<std::uint32_t>(bytes, 4); }
  size_t ExtraAt(size_t point, size_t index) const {
    return 20 + 20 * count() + 4 * (18 * point + index);
  }
  double Extra(size_t point, size_t index) const {
    return NumberAt<float>(bytes, ExtraAt(point, index));
  }
  Vec3 Point(size_t point) const {
    const size_t at = 16 + 20 * point;
    return {NumberAt<float>(bytes, at), NumberAt<float>(bytes, at + 4),
            NumberAt<float>(bytes, at + 8)};
  }

  std::string bytes;
};

// Its outer wall is higher by `bank_rad`.
Track BankedRing(bool turns_left, double bank_rad) {
  Track track = BankedCircle(60, 100, bank_rad);
  for (std::uint64_t id = 1; id <= 60 && !turns_left; ++id) {
    Alter(track, id, [](Interface& one) {
      one.position.x = -one.position.x;
      one.rotation = {one.rotation.x, -one.rotation.y, -one.rotation.z, one.rotation.w};
    });
  }
  return track;
}

TEST(AssettoCorsaGame, CamberTimesDirectionIsTheRollInTurnsEitherWay) {
  for (const bool turns_left : {true, false}) {
    for (const double bank_rad : {0.2, -0.1}) {
      const Track track = BankedRing(turns_left, bank_rad);
      AiSpline spline{Must(ExportTrack({track}, {"assetto-corsa"})).bytes};
      for (size_t i = 0; i < spline.count(); ++i) {
        ASSERT_NEAR(spline.Extra(i, 7), bank_rad, 1e-3);
        // The roll is positive where the right side is higher.
        ASSERT_NEAR(spline.Extra(i, 7) * spline.Extra(i, 8), turns_left ? bank_rad : -bank_rad,
                    1e-3);
        std::memset(&spline.bytes[spline.ExtraAt(i, 9)], 0, 12);
      }
      // With its normals gone, it is banked by the same rule.
      EXPECT_TRUE(Near(At(Read(spline.bytes), 9).up(), At(track, 9).up(), 1e-3));
    }
  }
}

TEST(AssettoCorsaGame, ALoopsEndsAreWithin20MetresHoweverCoarseItIs) {
  for (const Track& track : {BankedCircle(24, 100, 0), BankedCircle(200, 3000, 0), SquareTrack()}) {
    const AiSpline spline{Must(ExportTrack({track}, {"assetto-corsa"})).bytes};
    EXPECT_LT(Distance(spline.Point(0), spline.Point(spline.count() - 1)), 20);
    EXPECT_TRUE(IsClosed(Read(spline.bytes)));
  }
}

TEST(AssettoCorsaGame, ACoarseRingKeepsItsWalls) {
  const Track ring = BankedCircle(24, 100, 0);
  const Road back(Read(Must(ExportTrack({ring}, {"assetto-corsa"}))));
  for (std::uint64_t id = 1; id <= 24; ++id) {
    for (const double t : {0, 1}) {
      double least_m = kInfinity;
      for (const Section& section : back.sections())
        least_m = std::min(least_m, Distance(section.iface->PointAt(t), At(ring, id).PointAt(t)));
      EXPECT_LT(least_m, 1e-3) << id;
    }
  }
}

TEST(AssettoCorsaGame, OnlyABranchWithTheWordPitIsThePitLane) {
  const auto add = [](Track& track, const std::string& name, double x, bool avoided = false) {
    AddPath(track, {.name = name, .ai_avoid = avoided}, {{x, 0, 20}, {x, 0, 80}});
  };
  const auto side_files = [&](const std::string& name) {
    Track track = SquareTrack();
    add(track, name, 20);
    return Must(ExportTrack({track}, {"assetto-corsa"})).side_files.size();
  };
  for (const char* name : {"pit", "Pit lane", "PIT_LANE", "pitlane", "mainPits", "pit2"})
    EXPECT_EQ(side_files(name), 1U) << name;
  for (const char* name : {"Spitzkehre", "Hospital", "Pitch", "Pittsburgh", "cockpit", "dépit", ""})
    EXPECT_EQ(side_files(name), 0U) << name;

  Track track = SquareTrack();
  add(track, "Pit straight", 20);
  add(track, "pit", 40, true);
  const AiSpline pit{Must(ExportTrack({track}, {"assetto-corsa"})).side_files.at(0).bytes};
  EXPECT_TRUE(Near(pit.Point(0), {-40, 0, 20}, 1e-4));
}

}  // namespace
}  // namespace trackd
