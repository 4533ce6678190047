// One entrant in a race: its simulated car, its result so far, and what it keeps between ticks.
#pragma once

#include <memory>

#include "client/trackbot/race_car.h"

namespace trackd {

struct Bot {
  bool races() const { return present && finished_s == kInfinity; }

  std::unique_ptr<RaceCar> car;
  CarResult result;
  bool present = false;    // It is out of its garage.
  std::uint64_t hint = 0;  // Of the spot that it has just been put on.
  std::string state;       // The server's last.
  std::uint32_t laps_heard = 0;
  double progress_m = 0;
  v1::PitState pit_state = v1::PIT_STATE_NONE;
  bool recovering = false;
  double furthest_m = -kInfinity;  // And when that was.
  double furthest_s = 0;
  double on_track_s = 0;  // When it last was.
  double finished_s = kInfinity;
};

// Nothing hinders a car that is no body.
inline v1::Hindrance HindranceOf(const v1::CarAnswers& answers, int index) {
  const bool is_body =
      !answers.hindrances().empty() && answers.hindrances(index) != v1::HINDRANCE_UNSPECIFIED;
  return is_body ? answers.hindrances(index) : v1::HINDRANCE_NONE;
}

}  // namespace trackd
