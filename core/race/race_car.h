// All that the race stage remembers about one car, besides its progress: its gap history, sector
// times, pit stop and pace, and what race control last said of it.
#pragma once

#include <string>
#include <string_view>

#include "core/race/pace_control.h"
#include "core/race/pit_stop.h"
#include "core/race/race_control.h"

namespace trackd {

// A tick calls Order(), and later Advance() and Time(), whose findings act on the next tick.
class RaceCar {
 public:
  static constexpr size_t kMaxSavedBytes =
      89 + sizeof(PitStop) + sizeof(PaceControl) + sizeof(GapHistory) + SectorTimer::kMaxSavedBytes;

  // Adds what its style, its pit stop and a blue flag ask for.
  void Order(const DriverQueries& driver, const Place& place, const DriverStyle& style,
             RaceOrders& orders) const;

  // Moves its pit stop and its pace on. `direction` is the road's, in the path's own order.
  void Advance(const DriverQueries& driver, const LocateQuery& located, const Vec3& direction,
               double time_s, const DriverStyle& style, std::uint64_t id, bool under_yellow);

  // For a car that is in the race, after Advance(): times its sectors, and notes its history.
  void Time(const DriverQueries& driver, const Place& place, const Sectors& sectors,
            const Progress& progress);

  // After Time(). It points into this object, and race control answers in verdict().
  RaceReport Report(std::uint64_t id, const DriverStyle& style);

  // Whether it drives along although its caller sends no time.
  bool HasNoClock() const { return motion_.untimed_moves >= kMostUntimedMoves; }

  PitStop& pit_stop() { return pit_stop_; }
  const PitStop& pit_stop() const { return pit_stop_; }
  const RaceVerdict& verdict() const { return verdict_; }
  double last_sector_s() const { return sector_timer_.latest_s(); }

  // See CarMemories.
  void Save(std::string& bytes) const;
  bool Restore(std::string_view bytes);

 private:
  static constexpr int kMostUntimedMoves = 10;

  struct Motion {
    Vec3 point;
    double time_s = 0;
    float speed_mps = 0;
    std::uint16_t sightings = 0;      // At different times, up to 2.
    std::uint16_t untimed_moves = 0;  // While `time_s` has stayed 0.
  };

  // What the race was when the car was last timed.
  struct Entry {
    std::uint64_t line = 0;  // The start line's id, doubled, plus 1 if reversed. 0 if never timed.
    double turns = 0;
    std::uint32_t laps = 0;
    std::uint32_t invalid_laps = 0;
  };

  Motion motion_;
  Entry entry_;
  RaceStatus status_;  // Not saved.
  RaceVerdict verdict_;
  bool resumes_ = false;
  PitStop pit_stop_;
  PaceControl pace_;
  GapHistory history_;
  SectorTimer sector_timer_;
};

}  // namespace trackd
