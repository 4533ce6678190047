// The path that a racer has chosen, as it is kept between two plans and shown to the driver.
#pragma once

#include "core/traffic/racecraft/path_solver.h"

namespace trackd {

// Plain floats. The default is the line itself.
class KeptPath {
 public:
  // The car is at the first knot.
  void Keep(const LineAhead& line, const PathShape& shape, double width_m);
  void Clear();

  // Moves the car on by a distance along the path.
  void Advance(double distance_m);

  bool departs() const { return departs_ != 0; }

  // At a distance along the line from the car.
  PathStart At(double ahead_m) const;
  ByKnot OffsetsAt(const LineAhead& line) const;

  bool IsSound() const;

 private:
  friend class RacerPath;
  using Column = std::array<float, kKnots>;
  static constexpr size_t kPlacedKnots = 12;  // The driver asks for no point beyond these.

  double OffsetAtKnot(double knot) const;

  float departs_ = 0;
  float revision_ = 0;
  float car_m_ = 0;
  Column along_m_{};
  Column offset_m_{};
  Column slope_{};
  Column bend_per_m_{};
  Column extra_per_m_{};
  std::array<std::array<float, kPlacedKnots>, 3> right_{};
};

// A view of a KeptPath, which must outlive its use.
class RacerPath final : public ChosenPath {
 public:
  void Show(const KeptPath& path) { path_ = &path; }

  Vec3 PointAt(const Place& place, double ahead_m, const Vec3& on_line) const override;
  double CurvaturePerM(const Place& place, double ahead_m, double line_per_m) const override;
  std::uint8_t revision() const override { return static_cast<std::uint8_t>(path_->revision_); }

 private:
  const KeptPath* path_ = nullptr;
  mutable double knot_ =
      0;  // Where the last search ended, which changes only the next one's speed.
};

}  // namespace trackd
