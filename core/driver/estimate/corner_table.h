// The driver's corrections to its grip, place by place round the track. One number for the whole
// car cannot suit every corner: surfaces, bumps and camber differ, and so does how well the car
// follows its line. The table has one correction for cornering and one for braking, at evenly
// spaced stations of the main path, and is linear between them.
#pragma once

#include <array>
#include <cstdint>

#include "core/road/queries/driver_queries.h"

namespace trackd {

class CornerTable {
 public:
  static constexpr int kMostEntries = 256;

  struct Factors {
    double cornering = 1;
    double braking = 1;
  };

  // Forgets all corrections if the track has another length, or is driven the other way.
  void FitTo(const DriverQueries& queries);

  // A position is in entries, and rises as the car drives on.
  double PositionOf(const Road& road, const Place& place) const;
  double entries_per_m() const { return entries_per_m_; }
  double length_m() const { return std::abs(length_m_); }

  // No factor is below this.
  double least() const { return least_; }

  Factors At(double position) const {
    const Between between = Find(position);
    const auto blend = [&](const Column& column) {
      return 1 + kUnit * (column[between.first] +
                          between.share * (column[between.second] - column[between.first]));
    };
    return {blend(cornering_), blend(braking_)};
  }

  // Adds to the two entries round `position`, to the nearer one more.
  void Add(double position, double cornering, double braking);

  // Adds as much to all that lies within `distance_m` before `position`.
  void AddBefore(double position, double distance_m, double cornering, double braking);

  bool IsSound() const {
    return entries_ >= 0 && entries_ <= kMostEntries && std::isfinite(entries_per_m_ + length_m_) &&
           least_ > 0 && least_ <= 1;
  }

 private:
  using Column = std::array<std::int16_t, kMostEntries>;
  static constexpr double kUnit = 1.0 / 32768;

  struct Between {
    int first;
    int second;
    double share;
  };

  Between Find(double position) const {
    const int entries = std::max(1, static_cast<int>(entries_));
    if (!(position >= 0 && position < entries)) {
      position -= entries * std::floor(position / entries);
      if (!(position >= 0 && position < entries)) position = 0;
    }
    const int first = static_cast<int>(position);
    return {first, first + 1 < entries ? first + 1 : 0, position - first};
  }

  float entries_ = 0;
  float entries_per_m_ = 0;
  float length_m_ = 0;  // Negative if it is driven in reverse.
  float least_ = 1;

  Column cornering_{};
  Column braking_{};
};

}  // namespace trackd
