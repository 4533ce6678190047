#include "core/traffic/racecraft/racer_path.h"

namespace trackd {

void KeptPath::Keep(const LineAhead& line, const PathShape& shape, double width_m) {
  const ByKnot before_m = OffsetsAt(line);
  double furthest_m = 0;
  double change_m = 0;
  for (size_t i = 0; i < kKnots; ++i) {
    furthest_m = std::max(furthest_m, std::abs(shape.offset_m[i]));
    // A change that is far off can wait until the driver plans again by itself.
    change_m = std::max(change_m, std::abs(shape.offset_m[i] - before_m[i]) / (1.0 + i * i / 4.0));
  }
  if (!(furthest_m > 0.03 * width_m && furthest_m < 1e6)) return Clear();
  if (change_m > 0.01 * width_m) revision_ = revision_ < 255 ? revision_ + 1 : 0;
  departs_ = 1;
  car_m_ = 0;
  const auto narrow = [](const ByKnot& from, Column& to) {
    std::ranges::transform(from, to.begin(),
                           [](double value) { return static_cast<float>(value); });
  };
  narrow(line.along_m, along_m_);
  narrow(shape.offset_m, offset_m_);
  narrow(shape.slope, slope_);
  narrow(shape.bend_per_m, bend_per_m_);
  narrow(shape.extra_per_m, extra_per_m_);
  for (size_t i = 0; i < kPlacedKnots; ++i) {
    right_[0][i] = static_cast<float>(line.right[i].x);
    right_[1][i] = static_cast<float>(line.right[i].y);
    right_[2][i] = static_cast<float>(line.right[i].z);
  }
}

void KeptPath::Clear() { departs_ = 0; }

void KeptPath::Advance(double distance_m) {
  car_m_ = static_cast<float>(std::clamp(car_m_ + distance_m, -1e6, 1e6));
}

// A cubic between two knots, from their offsets and slopes.
double KeptPath::OffsetAtKnot(double knot) const {
  if (knot <= 0) return offset_m_[0] + slope_[0] * along_m_[1] * std::max(knot, -2.0);
  const double at = std::min(knot, kKnots - 1.000001);
  const int i = static_cast<int>(at);
  const double f = at - i;
  const double span_m = along_m_[i + 1] - along_m_[i];
  const double rise_m = offset_m_[i + 1] - offset_m_[i];
  return offset_m_[i] + f * rise_m +
         f * (1 - f) *
             ((1 - f) * (slope_[i] * span_m - rise_m) - f * (slope_[i + 1] * span_m - rise_m));
}

PathStart KeptPath::At(double ahead_m) const {
  if (!departs()) return {};
  const double knot = IndexAt(along_m_, car_m_ + ahead_m);
  return {OffsetAtKnot(knot), ValueAt(slope_, knot), ValueAt(bend_per_m_, knot)};
}

ByKnot KeptPath::OffsetsAt(const LineAhead& line) const {
  ByKnot offset_m{};
  double knot = 0;
  for (size_t i = 0; i < kKnots && departs(); ++i) {
    knot = IndexAt(along_m_, car_m_ + line.along_m[i], knot);
    offset_m[i] = OffsetAtKnot(knot);
  }
  return offset_m;
}

bool KeptPath::IsSound() const {
  return revision_ >= 0 && revision_ <= 255 &&
         (!departs() ||
          std::ranges::adjacent_find(along_m_, std::greater_equal()) == along_m_.end());
}

Vec3 RacerPath::PointAt(const Place& /*place*/, double ahead_m, const Vec3& on_line) const {
  knot_ = IndexAt(path_->along_m_, path_->car_m_ + ahead_m, knot_);
  const auto& [x, y, z] = path_->right_;
  return on_line +
         Vec3{ValueAt(x, knot_), ValueAt(y, knot_), ValueAt(z, knot_)} * path_->OffsetAtKnot(knot_);
}

double RacerPath::CurvaturePerM(const Place& /*place*/, double ahead_m, double line_per_m) const {
  const double along_m = path_->car_m_ + ahead_m;
  if (along_m >= path_->along_m_.back()) return line_per_m;
  knot_ = IndexAt(path_->along_m_, along_m, knot_);
  return line_per_m + ValueAt(path_->extra_per_m_, knot_);
}

}  // namespace trackd
