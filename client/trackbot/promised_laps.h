// The lap times that the service promises a race's drivers, for its report.
#pragma once

#include <map>
#include <string>

#include "client/cpp/replica.h"
#include "client/trackbot/race.h"

namespace trackd {

class PromisedLaps {
 public:
  // `state` must outlive it.
  PromisedLaps(const Replica::State& state, const TrueFactors& truth)
      : state_(state), truth_(truth) {}

  // Sets `promised_lap_s` and `possible_lap_s`, for the result's skill. They stay zero if the
  // vehicle is gone, or cannot get round.
  void Fill(const v1::Driver& driver, CarResult& result);

 private:
  double LapS(const Profile& profile) const;

  const Replica::State& state_;
  TrueFactors truth_;
  std::map<std::string, std::pair<double, double>> known_;  // By the driver's bytes.
};

}  // namespace trackd
