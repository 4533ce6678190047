// How a long job, such as tracing a road or optimising a line, reports its progress and is stopped.
#pragma once

#include <functional>

#include "absl/status/status.h"

namespace trackd {

// A long computation calls this often, with the share of its work that is done, and gives up with
// any error that it gets back.
using ProgressCallback = std::function<absl::Status(double done)>;

inline absl::Status KeepGoing(double /*done*/) { return absl::OkStatus(); }

// For the part of the work that runs from `from` to `to`. `whole` must outlive it.
inline ProgressCallback PartOf(const ProgressCallback& whole, double from, double to) {
  return [&whole, from, to](double done) { return whole(from + (to - from) * done); };
}

}  // namespace trackd
