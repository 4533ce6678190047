// Timing sectors: where they start, and one car's times in them. A sector's end falls between two
// sightings, and is interpolated as a lap's is, so a lap's sectors add up to its time.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/race/timing/progress.h"

namespace trackd {

inline constexpr size_t kMaxSectors = 32;

// The start line starts a sector, and so does the first interface of each sector zone on the main
// path, up to kMaxSectors in all. Without any such zone there are three of equal length.
class Sectors {
 public:
  // It keeps its memory from one road to the next.
  void Read(const Road& road);

  size_t count() const { return starts_.size(); }

  // It is the same for as long as the same interfaces start the sectors.
  std::uint64_t signature() const { return signature_; }

  // Sectors are numbered in the order that a car drives them, and on over all laps. These give the
  // one at a distance in laps, and the distance at which one starts.
  std::int64_t At(double turns, bool reversed) const;
  double StartOf(std::int64_t sector, bool reversed) const;

  // The one that a car is in, from 0 in each lap.
  std::uint32_t IndexOf(const Progress& progress, bool on_loop) const;

 private:
  double ShareAtStartOf(std::int64_t index, bool reversed) const {
    return reversed && index > 0 ? 1 - starts_[starts_.size() - index] : starts_[index];
  }

  std::vector<double> starts_;  // As shares of the lap, in the path's order, from 0.
  std::uint64_t signature_ = 0;
};

// NaN where there is none.
struct SectorTimes {
  std::span<const double> Last() const { return std::span(last_s).first(count); }
  std::span<const double> Best() const { return std::span(best_s).first(count); }

  // Copies only those that are in use.
  void CopyFrom(const SectorTimes& other);

  size_t count = 0;
  std::array<double, kMaxSectors> last_s{};
  std::array<double, kMaxSectors> best_s{};
};

class SectorTimer {
 public:
  static constexpr size_t kMaxSavedBytes = 49 + 2 * sizeof(double) * kMaxSectors;

  // Follows the car from where it was last noted to `progress`. If `fresh` it was not, and it has
  // no times yet. Those of a lap that is `cut` are no best ones.
  void Note(const Sectors& sectors, const Progress& progress, bool fresh, bool cut);

  const SectorTimes& times() const { return times_; }
  double latest_s() const { return clock_.latest_s; }

  // Appends to `bytes`, and takes off their end. False for bytes that Save() cannot have made.
  void Save(std::string& bytes) const;
  bool Restore(std::string_view& bytes);

 private:
  struct Clock {
    std::uint64_t signature = 0;
    std::int64_t sector = 0;    // The furthest that it has been in.
    double began_s = kNoValue;  // NaN if it was not seen to enter that.
    double latest_s = kNoValue;
    double turns = 0;
    double time_s = 0;
  };

  Clock clock_;
  SectorTimes times_;
};

}  // namespace trackd
