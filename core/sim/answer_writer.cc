#include "core/sim/answer_writer.h"

#include <algorithm>
#include <array>

#include "core/geometry/simd.h"

namespace trackd {
namespace {

void SetTriple(std::span<double> column, size_t index, const Vec3& value) {
  column[3 * index] = value.x;
  column[3 * index + 1] = value.y;
  column[3 * index + 2] = value.z;
}

}  // namespace

void AnswerWriter::Write(const CarChunk& chunk, std::span<const std::uint64_t> hints) const {
  using enum Output;
  const DriverQueries& driver = *chunk.driver;
  if (batch_.Wants(kStation)) {
    for (size_t i = 0; i < chunk.cars.size(); ++i)
      out_.station_m[chunk.cars[i]] = driver.road().StationAt(chunk.located[i].place);
  }
  if (batch_.Wants(kTargetSpeed)) WriteSpeeds(chunk);
  WriteRoad(chunk);
  if (batch_.Wants(kProgress)) WriteProgress(chunk);
  if (!batch_.Wants(kNearest, kPreview, kLineOffset, kAim, kSteering)) return;
  // Traffic has pushed the road out of the processor's cache. Each car's line would else be read
  // one interface after another, waiting for each.
  for (size_t i = 0; !bodies_.empty() && i < chunk.cars.size(); ++i) {
    const Road& road = driver.road();
    const StepIndex own = chunk.located[i].place.step;
    const StepIndex first = own - std::min<StepIndex>(own, driver.route_view().reversed() ? 3 : 0);
    for (size_t step = first; step < std::min<size_t>(first + 5, road.steps().size()); ++step) {
      const Slot slot = road.steps()[step].from;
      PrefetchMemory(&road.middles()[slot]);
      PrefetchMemory(&road.sections()[slot].iface->nodes);
      PrefetchMemory(&road.sections()[slot].iface->stored_edges);
    }
  }
  const RoadFrame no_frame;
  for (size_t i = 0; i < chunk.cars.size(); ++i) {
    const size_t car = chunk.cars[i];
    const LocateQuery& located = chunk.located[i];
    if (batch_.Wants(kNearest))
      WriteNearest(car, driver.NearestTo(located, bodies_.StartingHint(car, hints[car]) != 0));
    if (batch_.Wants(kPreview)) WritePreview(car, chunk.DriverOf(i), located.place);
    if (batch_.Wants(kLineOffset, kAim, kSteering))
      WriteAimAndSteering(car, driver, located, chunk.frames.empty() ? no_frame : chunk.frames[i]);
  }
}

void AnswerWriter::WriteSpeeds(const CarChunk& chunk) const {
  std::array<double, CarChunk::kMaxCars> targets_mps = chunk.TargetSpeedsMps();
  for (size_t i = 0; i < chunk.orders.size(); ++i)
    targets_mps[i] = std::min(targets_mps[i], chunk.orders[i].most_speed_mps);
  for (size_t i = 0; i < chunk.cars.size(); ++i)
    out_.target_speed_mps[chunk.cars[i]] = targets_mps[i];
  if (!batch_.Wants(Output::kTraffic)) return;
  for (size_t i = 0; i < chunk.cars.size(); ++i) {
    const size_t car = chunk.cars[i];
    if (const TrafficVehicle* body = bodies_.VehicleOf(car)) {
      out_.traffic_speed_mps[car] = std::min(body->advice.speed_mps, targets_mps[i]);
      out_.yields_to_ids[car] = Number(body->advice.yields_to);
      out_.hindrances[car] = static_cast<std::int32_t>(body->advice.hindrance);
      out_.lanes[car] = static_cast<std::int32_t>(body->lane());
    } else {
      out_.traffic_speed_mps[car] = targets_mps[i];
      out_.yields_to_ids[car] = 0;
      out_.hindrances[car] = out_.lanes[car] = 0;
    }
  }
}

void AnswerWriter::WriteRoad(const CarChunk& chunk) const {
  using enum Output;
  const DriverQueries& driver = *chunk.driver;
  const auto each = [&](Output output, const auto& write) {
    if (!batch_.Wants(output)) return;
    for (size_t i = 0; i < chunk.cars.size(); ++i) write(size_t{chunk.cars[i]}, i);
  };
  each(kPath, [&](size_t car, size_t i) {
    out_.path_ids[car] = Number(driver.road().PathAt(chunk.located[i].place).id);
  });
  each(kOffset, [&](size_t car, size_t i) {
    out_.lateral_m[car] = chunk.frames[i].lateral_m;
    out_.height_m[car] = chunk.frames[i].height_m;
  });
  each(kWalls, [&](size_t car, size_t i) {
    const LocateQuery& located = chunk.located[i];
    const WallGaps gaps =
        GapsToWalls(driver.route_view(), located.place, chunk.frames[i], located.point);
    out_.on_track[car] = gaps.on_track;
    out_.t[car] = gaps.t;
    out_.left_wall_m[car] = gaps.left_m;
    out_.right_wall_m[car] = gaps.right_m;
  });
  each(kDirection, [&](size_t car, size_t i) {
    SetTriple(out_.directions, car, driver.Direction(chunk.frames[i]));
  });
  each(kCurvature, [&](size_t car, size_t i) {
    out_.curvature_per_m[car] = driver.CurvaturePerM(chunk.located[i].place);
  });
  each(kSurface, [&](size_t car, size_t i) {
    const RoadSurface surface =
        chunk.DriverOf(i).SurfaceAt(chunk.located[i].place, chunk.frames[i]);
    SetTriple(out_.normals, car, surface.normal);
    out_.load_mps2[car] = surface.load_mps2;
    out_.grip[car] = surface.grip;
    out_.zone_ids[car] = Number(surface.zone);
    out_.acceleration_mps2[car] = surface.acceleration_mps2;
  });
}

void AnswerWriter::WriteNearest(size_t car, const Nearest& nearest) const {
  out_.nearest_interface_ids[car] = Number(nearest.id());
  out_.distance_m[car] = nearest.distance_m;
  out_.inside_radius[car] = nearest.inside_radius;
  out_.node_max_speed_mps[car] = nearest.node_max_speed_mps.value_or(kInfinity);
}

void AnswerWriter::WritePreview(size_t car, const DriverQueries& driver, const Place& place) const {
  out_.preview_reach_m[car] = driver.Preview(place, batch_.inputs().preview.length_m, samples_);
  size_t at = car * samples_.size();
  for (const PreviewSample& sample : samples_) {
    out_.preview_station_m[at] = sample.station_m;
    SetTriple(out_.preview_points, at, sample.point);
    SetTriple(out_.preview_left_walls, at, sample.left_wall);
    SetTriple(out_.preview_right_walls, at, sample.right_wall);
    out_.preview_target_speed_mps[at] = sample.target_speed_mps;
    out_.preview_curvature_per_m[at++] = sample.curvature_per_m;
  }
}

void AnswerWriter::WriteProgress(const CarChunk& chunk) const {
  for (size_t i = 0; i < chunk.cars.size(); ++i) {
    const size_t car = chunk.cars[i];
    const Progress& progress = chunk.progress[i];
    out_.progress_m[car] = progress.DistanceM();
    out_.laps[car] = progress.laps;
    out_.this_lap_s[car] = progress.LapS();
    out_.last_lap_s[car] = progress.last_lap_s;
    out_.best_lap_s[car] = progress.best_lap_s;
    out_.wrong_way[car] = progress.wrong_way;
  }
}

void AnswerWriter::WriteAimAndSteering(size_t car, const DriverQueries& driver,
                                       const LocateQuery& located, const RoadFrame& frame) const {
  // A car follows its driver's line, unless traffic has it in another lane or on another arm.
  const TrafficVehicle* body = bodies_.VehicleOf(car);
  const PlannedPath* lane =
      body != nullptr && body->planned_path().Departs() ? &body->planned_path() : nullptr;
  const auto aim_at = [&](double ahead_m) {
    return lane != nullptr ? lane->AimFrom(ahead_m) : driver.AimFrom(located.place, ahead_m);
  };
  const auto lane_frame = [&] {
    return RoadFrameAt(lane->route_view(), lane->place(), body->stance().position);
  };
  if (batch_.Wants(Output::kLineOffset)) {
    out_.line_offset_m[car] = lane != nullptr
                                  ? Dot(lane->OffsetOf(body->stance().position), lane_frame().right)
                                  : driver.LineOffsetM(located, frame);
  }
  const double look_ahead_m = batch_.LookAheadM(car);
  std::optional<Aim> aim;
  if (batch_.Wants(Output::kAim)) {
    aim = aim_at(look_ahead_m);
    SetTriple(out_.aim_points, car, aim->point);
    out_.aim_at_end[car] = aim->at_end;
  }
  if (!batch_.Wants(Output::kSteering)) return;

  const auto steer = [&](const LocateQuery& from, const RoadFrame& road, const Vec3& target) {
    const Steering steering =
        driver.Steer(from, road, batch_.Forward(car), target, batch_.inputs().straight_within_rad);
    out_.turns[car] = TurnCode(steering.turn);
    out_.behind[car] = steering.behind;
    out_.steer_rad[car] = steering.angle_rad;
    out_.steer_curvature_per_m[car] = steering.curvature_per_m;
  };
  if (!batch_.inputs().targets.empty()) return steer(located, frame, batch_.Target(car));
  // With no look-ahead the aim point is beside the car, and is no use to steer to.
  if (!aim || look_ahead_m == 0)
    aim = aim_at(look_ahead_m > 0 ? look_ahead_m : driver.DefaultLookAheadM());
  if (lane == nullptr) return steer(located, frame, aim->point);
  steer({body->stance().position, 0, lane->place()}, lane_frame(), aim->point);
}

void AnswerWriter::WriteTrailers() const {
  constexpr Vec3 kNowhere{kNoValue, kNoValue, kNoValue};
  size_t at = 0;
  for (size_t car = 0; car < batch_.size(); ++car) {
    const BodyKind* kind = batch_.KindOf(car);
    const TrafficVehicle* body = bodies_.VehicleOf(car);
    for (int trailer = 1; kind != nullptr && trailer <= kind->trailers; ++trailer) {
      const CarPlace place = body != nullptr ? InWorld(body->cars()[trailer],
                                                       body->planned_path().driver_queries().pose())
                                             : CarPlace{kNowhere, kNowhere};
      SetTriple(out_.trailer_positions, at, place.position);
      SetTriple(out_.trailer_forwards, at++, place.forward);
    }
  }
}

void AnswerWriter::WriteForAll(Fleet& fleet) const {
  if (batch_.Wants(Output::kHint)) std::ranges::copy(fleet.hints(), out_.hints.begin());
  if (batch_.Wants(Output::kTrailers)) WriteTrailers();
  if (!batch_.Wants(Output::kState)) return;
  for (size_t car = 0; car < batch_.size(); ++car) {
    CarState& state = out_.states[car];
    state.hint = fleet.hints()[car];
    state.progress = fleet.progress()[car];
    if (const TrafficVehicle* body = bodies_.VehicleOf(car)) {
      state.body = body->traffic_state();
    } else {
      state.body.reset();
    }
  }
}

}  // namespace trackd
