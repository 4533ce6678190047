#include "core/traffic/bodies/outline.h"

#include "core/geometry/triangle.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

Outline Wander(Random& random) {
  Outline outline;
  Stroke stroke{.to = Horizontal(random.Within(15)), .half_height_m = 1};
  for (size_t i = 0, count = 1 + random.Below(20); i < count; ++i) {
    const Vec3 move = random.Chance(0.05) ? Vec3{} : Horizontal(random.Within(6));
    stroke.from = std::exchange(stroke.to, stroke.to + move);
    stroke.from_m = std::exchange(stroke.to_m, stroke.to_m + Length(move));
    stroke.radius_m = random.Between(0, 1.5);
    outline.Add(stroke);
  }
  return outline;
}

// Inches along `self`, and measures to all of `other`.
double InchToContact(const Outline& self, double reach_m, const Outline& other,
                     double other_reach_m, double margin_m) {
  constexpr int kParts = 400;
  for (const Stroke& a : self.strokes()) {
    for (int part = 0; part <= kParts; ++part) {
      const double share = static_cast<double>(part) / kParts;
      const double at_m = std::lerp(a.from_m, a.to_m, share);
      if (at_m > reach_m) return kInfinity;
      for (const Stroke& b : other.strokes()) {
        if (b.from_m > other_reach_m) break;
        const Vec3 end =
            b.from + DirectionOr(b.to - b.from, {}) * (std::min(b.to_m, other_reach_m) - b.from_m);
        if (std::sqrt(SquaredDistanceToSegment(b.from, end, Lerp(a.from, a.to, share))) <=
            a.radius_m + b.radius_m + margin_m)
          return at_m;
      }
    }
  }
  return kInfinity;
}

TEST(Outline, FirstContactAgreesWithInchingAlong) {
  int contacts = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const Outline self = Wander(random);
    const Outline other = Wander(random);
    const double reach_m = random.Between(0, 80);
    const double other_reach_m = random.Between(0, 80);
    const std::optional<Meeting> contact = self.FirstContact(reach_m, other, other_reach_m, 0.5);
    const double found_m = contact ? contact->at_m : kInfinity;
    EXPECT_LE(found_m, InchToContact(self, reach_m, other, other_reach_m, 0.5) + 1e-9) << seed;
    EXPECT_GE(found_m + 0.03, InchToContact(self, reach_m + 0.03, other, other_reach_m, 0.53))
        << seed;
    contacts += contact && contact->at_m > 0 ? 1 : 0;
  }
  EXPECT_GT(contacts, 25);
}

TEST(Outline, ABoxIsMetAtItsSideHoweverItAndTheTrackAreTurned) {
  const Pose track{{100, 0, 0}, AboutAxis(kUp, 1)};
  const Body body{.pose = {track.ToWorld(Vec3{0, 0, 30}), track.rotation * AboutAxis(kLook, 0.3)},
                  .colliders = {{.shape = Collider::Shape::kBox, .size_m = {40, 2, 10}}}};
  Outline ghost;
  ghost.Add({{3, 0, 0}, {3, 0, 100}, 1, 1, 0, 100});
  EXPECT_NEAR(ghost.FirstContact(100, Outline(body, track), kInfinity, 0)->at_m, 24, 1e-9);
  EXPECT_FALSE(ghost.FirstContact(23, Outline(body, track), kInfinity, 0));
}

}  // namespace
}  // namespace trackd
