#include "core/traffic/bodies/outline.h"

#include <algorithm>
#include <cmath>

namespace trackd {
namespace {

Stroke CutAt(Stroke stroke, double reach_m) {
  if (stroke.to_m <= reach_m) return stroke;
  stroke.to =
      Lerp(stroke.from, stroke.to, (reach_m - stroke.from_m) / (stroke.to_m - stroke.from_m));
  stroke.to_m = reach_m;
  return stroke;
}

// Whether, seen from above, both ends of `b` lie more than `gap_m` to one side of the line of `a`.
bool IsWideOf(const Stroke& a, const Stroke& b, double gap_m) {
  const double x = a.to.x - a.from.x;
  const double z = a.to.z - a.from.z;
  const double from = (b.from.x - a.from.x) * z - (b.from.z - a.from.z) * x;
  const double to = (b.to.x - a.from.x) * z - (b.to.z - a.from.z) * x;
  const double nearer = std::max(std::min(from, to), std::min(-from, -to));
  return nearer * std::abs(nearer) > gap_m * gap_m * (x * x + z * z);
}

// The share of `move` after which a point that starts at `start` is `radius` from the origin.
double ShareIntoCircle(const Vec3& start, const Vec3& move, double radius) {
  const double closing = -Dot(start, move);
  const double beyond = SquaredLength(start) - radius * radius;
  const double root = closing * closing - SquaredLength(move) * beyond;
  return closing > 0 && root >= 0 ? beyond / (closing + std::sqrt(root)) : kInfinity;
}

// The same for the line from the origin to `line`. All are level.
double ShareIntoCapsule(const Vec3& start, const Vec3& move, const Vec3& line, double radius) {
  if (SquaredLength(start - line * ClosestShare({}, line, start)) <= radius * radius) return 0;
  const double ends =
      std::min(ShareIntoCircle(start, move, radius), ShareIntoCircle(start - line, move, radius));
  const Vec3 across = DirectionOr(Cross(kUp, line), {});
  const double side = Dot(start, across);
  const double closing = side < 0 ? Dot(move, across) : -Dot(move, across);
  if (closing <= 0 || std::abs(side) < radius) return ends;
  const double share = (std::abs(side) - radius) / closing;
  const double along = Dot(start + move * share, line);
  return along >= 0 && along <= SquaredLength(line) ? std::min(share, ends) : ends;
}

}  // namespace

void Outline::Add(const Body& body, const Pose& track_pose) {
  for (const Collider& collider : body.colliders) {
    const auto place = [&](const Vec3& point) {
      return track_pose.ToLocal(body.pose.ToWorld(collider.pose.ToWorld(point)));
    };
    const Vec3 middle = place({});
    if (collider.shape == Collider::Shape::kSphere) {
      Add({middle, middle, collider.radius_m, collider.radius_m});
      continue;
    }
    // Whatever enters a box, as seen from above, crosses one of its edges.
    const std::array<Vec3, 3> halves = {place(kRight * (collider.size_m.x / 2)) - middle,
                                        place(kUp * (collider.size_m.y / 2)) - middle,
                                        place(kLook * (collider.size_m.z / 2)) - middle};
    const double half_height_m =
        std::abs(halves[0].y) + std::abs(halves[1].y) + std::abs(halves[2].y);
    for (size_t edge = 0; edge < 12; ++edge) {
      const Vec3 along = Horizontal(halves[edge % 3]);
      const Vec3 centre = middle + Horizontal(halves[(edge + 1) % 3] * (edge % 2 == 0 ? 1 : -1) +
                                              halves[(edge + 2) % 3] * (edge < 6 ? 1 : -1));
      Add({centre - along, centre + along, 0, half_height_m});
    }
  }
}

void Outline::Enclose() {
  runs_.resize((strokes_.size() + kRun - 1) / kRun);
  Box whole;
  for (size_t run = 0; run < runs_.size(); ++run) {
    Box box;
    const size_t end = std::min(strokes_.size(), (run + 1) * kRun);
    for (size_t i = run * kRun; i < end; ++i) box.Add(BoundsOf(strokes_[i]));
    runs_[run] = box;
    whole.Add(box);
  }
  bounds_ = whole;
}

std::vector<Vec3> Outline::PointsTo(double reach_m) const {
  std::vector<Vec3> points;
  for (const Stroke& stroke : strokes_) {
    if (points.empty()) points.push_back(stroke.from);
    if (stroke.from_m < reach_m) points.push_back(CutAt(stroke, reach_m).to);
  }
  return points;
}

std::optional<Meeting> Outline::FirstContactOf(const Stroke& stroke, double reach_m,
                                               double margin_m, const SameStretch& skipped) const {
  const Box box = Widened(BoundsOf(stroke), margin_m);
  if (!Overlap(box, bounds_)) return std::nullopt;
  const Vec3 move = Horizontal(stroke.to - stroke.from);
  double least = kInfinity;
  Stroke met;
  for (size_t run = 0; run < runs_.size(); ++run) {
    if (!Overlap(box, runs_[run])) continue;
    for (size_t i = run * kRun; i < std::min(strokes_.size(), (run + 1) * kRun); ++i) {
      const double gap_m = stroke.radius_m + strokes_[i].radius_m + margin_m;
      if (IsWideOf(strokes_[i], stroke, gap_m) || IsWideOf(stroke, strokes_[i], gap_m) ||
          strokes_[i].from_m > reach_m || skipped.Holds(stroke, strokes_[i]) ||
          !Overlap(box, BoundsOf(strokes_[i])))
        continue;
      const Stroke own = CutAt(strokes_[i], reach_m);
      const double share = ShareIntoCapsule(Horizontal(stroke.from - own.from), move,
                                            Horizontal(own.to - own.from), gap_m);
      if (share >= least) continue;
      least = share;
      met = own;
    }
  }
  if (least > 1) return std::nullopt;
  const double share = ClosestShare(Horizontal(met.from), Horizontal(met.to),
                                    Horizontal(stroke.from) + move * least);
  const Vec3 direction = DirectionOr(move, {});
  return Meeting{std::lerp(stroke.from_m, stroke.to_m, least),
                 std::lerp(met.from_m, met.to_m, share),
                 Dot(direction, DirectionOr(Horizontal(met.to - met.from), {})), direction};
}

std::optional<Meeting> Outline::FirstContact(double reach_m, const Outline& other,
                                             double other_reach_m, double margin_m,
                                             const SameStretch& skipped) const {
  const Box target = Widened(other.bounds_, margin_m);
  if (!Overlap(bounds_, target)) return std::nullopt;
  for (size_t run = 0; run < runs_.size(); ++run) {
    if (!Overlap(runs_[run], target)) continue;
    for (size_t i = run * kRun; i < std::min(strokes_.size(), (run + 1) * kRun); ++i) {
      if (strokes_[i].from_m > reach_m) return std::nullopt;
      // The stroke is not cut short, so that the result's bits do not depend on the reach.
      if (auto contact = other.FirstContactOf(strokes_[i], other_reach_m, margin_m, skipped))
        return contact->at_m <= reach_m ? contact : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace trackd
