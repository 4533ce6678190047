// Which values of each query are points, directions or signed, so that it can be asked and answered
// in an engine's frame. The server, the replica and the C library all convert with these.
#pragma once

#include <vector>

#include "core/geometry/query_frame.h"
#include "core/road/line/waypoints.h"
#include "core/road/queries/guide.h"
#include "core/sim/batch/answer_columns.h"
#include "core/traffic/avoidance/traffic.h"

namespace trackd {

// Each converts in place.
void ToWire(const QueryFrame& frame, SpeedQuery& query);
void ToWire(const QueryFrame& frame, Follower& follower);
void ToWire(const QueryFrame& frame, Body& body);
void ToWire(const QueryFrame& frame, PlacedBody& placed);

void FromWire(const QueryFrame& frame, SpeedAnswer& answer);
void FromWire(const QueryFrame& frame, Followed& followed);
void FromWire(const QueryFrame& frame, Body& body);

// The columns that `batch` asks for, which a tick has filled. CarTicker calls this itself.
void FromWire(const QueryFrame& frame, const CarBatch& batch, const AnswerColumns& columns);

// Holds the converted copies of a batch's columns. It keeps its memory from one tick to the next.
class WireInputs {
 public:
  // The same inputs in the wire's frame. They last until the next call.
  CarInputs Convert(const CarInputs& given);

 private:
  std::vector<double> positions_;
  std::vector<double> forwards_;
  std::vector<double> targets_;
  std::vector<double> velocities_;
  std::vector<double> ups_;
  std::vector<double> yaw_rates_rps_;
  std::vector<BodyKind> kinds_;
};

}  // namespace trackd
