// The race of one session: the cars of all its streams that ask for OUTPUT_RACE, in order.
//
// Each stream reports its own cars, and learns their places, gaps and flags among the others as
// those were last reported. A time is only ever compared with another of the same stream, so the
// streams' clocks need not agree. A car is known by its id and its stream, so ids need not differ.
//
// It holds only copies of what the streams remember, so a race is rolled back through its cars'
// states alone.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "absl/functional/function_ref.h"
#include "core/race/race_orders.h"
#include "core/race/timing/gap_history.h"
#include "core/race/timing/sectors.h"

namespace trackd {

// What a stream tells of a car, besides its history and its sectors.
struct RaceStatus {
  double turns = 0;  // Its progress, in laps.
  double lap_length_m = 0;
  double last_lap_s = kNoValue;
  double best_lap_s = kNoValue;
  double speed_mps = 0;
  double length_m = 0;
  PathId path = kNoPath;
  std::uint32_t laps = 0;
  std::uint32_t invalid_laps = 0;
  std::uint32_t pit_stops = 0;
  PitState pit_state = PitState::kNone;
  bool on_loop = false;
  bool reversed = false;
  bool under_yellow = false;
};

// What race control makes of a car among the others.
struct RaceVerdict {
  std::uint32_t place = 0;
  RaceFlag flag = RaceFlag::kGreen;
  double gap_s = 0;
  double interval_s = 0;
  std::uint64_t lapped_by = 0;      // The id of the car that a blue flag is for.
  double lead_s = kNoValue;         // Over the car that it adapts to. NaN if there is not just one.
  bool rival_is_ambiguous = false;  // Several other streams have a car of that id.
  bool lane_is_busy = false;        // It stands in its box, and a car is coming up behind.
};

struct RaceReport {
  std::uint64_t car_id = 0;
  const RaceStatus* status = nullptr;
  const GapHistory* history = nullptr;
  const SectorTimes* sectors = nullptr;
  std::optional<std::uint64_t> adapts_to;
  // It has come from a state. If another stream has the same car, as after a reconnect, it is
  // taken from that one.
  bool resumes = false;
  RaceVerdict* verdict = nullptr;  // Where its answer goes.
};

// drive_service.proto describes each field. The spans last only as long as the visit.
struct Standing {
  std::uint64_t car_id = 0;
  std::uint32_t stream = 0;
  std::uint32_t place = 0;
  std::uint32_t laps = 0;
  double progress_m = 0;
  double gap_s = 0;
  double interval_s = 0;
  double last_lap_s = kNoValue;
  double best_lap_s = kNoValue;
  std::span<const double> last_sectors_s;
  std::span<const double> best_sectors_s;
  std::uint32_t invalid_laps = 0;
  std::uint32_t pit_stops = 0;
  RaceFlag flag = RaceFlag::kGreen;
  PitState pit_state = PitState::kNone;
};

// Thread-safe.
class RaceControl {
  struct Field;
  struct Stream;

 public:
  // A stream's cars leave the race once it has reported nothing for this long.
  static constexpr double kSilenceS = 10;

  // The cars of one stream, which leave the race when this is destroyed. Not thread-safe.
  class Entrant {
   public:
    explicit Entrant(std::shared_ptr<RaceControl> control);
    Entrant(const Entrant&) = delete;
    Entrant& operator=(const Entrant&) = delete;
    ~Entrant();

    const RaceControl* control() const { return control_.get(); }

    // Enters or updates these cars, whose ids must differ, and fills their verdicts. The stream's
    // other cars stay as they were. It allocates only for a car that is new.
    void Report(double time_s, std::span<const RaceReport> reports);

    // Passes over ids that are not in the race.
    void Remove(std::span<const std::uint64_t> ids);

    // Whether this stream has no car of this id, and several others have.
    bool IsAmbiguous(std::uint64_t id) const;

   private:
    std::shared_ptr<RaceControl> control_;
    Stream* stream_;
  };

  RaceControl();
  RaceControl(const RaceControl&) = delete;
  RaceControl& operator=(const RaceControl&) = delete;
  ~RaceControl();

  // Sets the clock by which reports are dated, and takes out the cars of streams that have gone
  // silent. They come back as they were with their next report. A game has no need to call it.
  void Expire(double now_s);

  size_t size() const;

  // Visits the cars in order of place, from index `first`, until `visit` returns false. `visit` may
  // not use this object.
  void ListStandings(size_t first, absl::FunctionRef<bool(const Standing&)> visit) const;

 private:
  std::unique_ptr<Field> field_;
};

}  // namespace trackd
