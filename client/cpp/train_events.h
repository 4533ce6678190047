// A train's events in words, as trackctl and trackbot print them.
#pragma once

#include <fmt/core.h>

#include "trackd/v1/traffic_service.pb.h"

namespace trackd {

// One line, for people.
inline std::string Describe(const v1::TrainEvent& event) {
  const char* what = "was taken off the line";
  if (event.kind() == v1::TrainEvent::KIND_SPAWNED) what = "appears at";
  if (event.kind() == v1::TrainEvent::KIND_HALTED) what = "halts at";
  if (event.kind() == v1::TrainEvent::KIND_DEPARTED) what = "leaves";
  if (event.kind() == v1::TrainEvent::KIND_VANISHED) what = "vanishes at";
  std::string line = fmt::format("{:7.1f} s  train {} {}", event.time_s(), event.train_id(), what);
  if (event.kind() == v1::TrainEvent::KIND_REMOVED) return line;
  return line + " " +
         (event.name().empty() ? fmt::format("interface {}", event.interface_id()) : event.name());
}

}  // namespace trackd
