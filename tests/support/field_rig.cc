#include "tests/support/field_rig.h"

#include "absl/strings/str_join.h"
#include "core/race/spawn_poses.h"
#include "core/road/locate/hint.h"
#include "core/road/locate/route_choice.h"
#include "core/sim/saved_drive.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr size_t kFieldDrivers = 32;
constexpr std::int32_t kFieldNeedsRespawn = 3;  // As cars.proto has it.
enum FieldKind : std::uint8_t { kCarefulKind, kRacerKind, kConvoyKind };

struct FieldBox {
  size_t car;
  Vec3 position;
  Vec3 forward;
  const Vehicle* vehicle;
};

// By separating axes, as seen from above.
bool FieldBoxesTouch(const FieldBox& a, const FieldBox& b) {
  const Vec3 between = a.position - b.position;
  if (std::abs(between.y) > a.vehicle->width_m) return false;
  const auto reach = [](const FieldBox& box, const Vec3& axis) {
    return std::abs(Dot(box.forward, axis)) * box.vehicle->length_m / 2 +
           std::abs(Dot(Cross(kUp, box.forward), axis)) * box.vehicle->width_m / 2;
  };
  return std::ranges::none_of(
      std::array{a.forward, b.forward, Cross(kUp, a.forward), Cross(kUp, b.forward)},
      [&](const Vec3& axis) {
        return std::abs(Dot(between, axis)) > reach(a, axis) + reach(b, axis);
      });
}

Vec3 FieldTriple(std::span<const double> column, size_t index) {
  return {column[3 * index], column[3 * index + 1], column[3 * index + 2]};
}

}  // namespace

FieldRig::FieldRig(const Track& track, const FieldOptions& options)
    : options_(options),
      guide_(track),
      terrain_(track),
      ticker_(std::make_unique<CarTicker>(options.cars)),
      cars_(options.cars),
      hints_(options.cars) {
  Random random(options.seed);
  for (size_t i = 0; i < std::min(options.cars, kFieldDrivers); ++i) {
    Profile profile{Must(FindVehicle(options.vehicles[i % options.vehicles.size()]))};
    profile.vehicle.skill = random.Between(options.least_skill, 1);
    profile.route = Must(ChooseRoute(road(), {.seed = options.seed * kFieldDrivers + i,
                                              .branch_chance = options.branch_chance}));
    drivers_.emplace_back(profile);
  }
  const BodyKind careful{
      .passes = true, .waits_for_room = true, .reaction_s = options.has_tyres ? 0.25 : 0.2};
  kinds_ = {careful, careful, careful};
  kinds_[kRacerKind].behaviour = Behaviour::kRacing;
  kinds_[kConvoyKind].trailers = 2;
  kinds_[kConvoyKind].passes = false;
  for (size_t car = 0; car < options.cars; ++car) Enter(car);

  if (!options.is_spread) {
    const Vehicle longest = std::ranges::max(cars_, {}, [](const FieldCar& car) {
                              return car.vehicle.length_m;
                            }).vehicle;
    const RouteView route_view = Must(guide_.RouteViewFor({}));
    absl::StatusOr<std::vector<SpawnPose>> grid;
    for (auto count = static_cast<std::uint32_t>(options.cars); !grid.ok() && count > 0; count /= 2)
      grid = LayGrid({route_view, Pose{}, longest, World{}}, {.count = count});
    for (size_t car = 0; car < options.cars; ++car) {
      const SpawnPose spot = Must(grid)[car % grid->size()];
      Put(car, spot.pose.position, Rotate(spot.pose.rotation, kLook), spot.place.step);
    }
  }
  BindColumns();
}

void FieldRig::Enter(size_t car) {
  const auto is_among = [&](size_t every) { return every > 0 && car % every == every - 1; };
  ids_.push_back(car + 1);
  driver_indexes_.push_back(car % drivers_.size());
  kind_indexes_.push_back(is_among(options_.racer_every)    ? kRacerKind
                          : is_among(options_.convoy_every) ? kConvoyKind
                                                            : kCarefulKind);
  cars_[car].vehicle = drivers_[driver_indexes_[car]]->vehicle;
  if (options_.has_tyres) cars_[car].tyres.emplace(cars_[car].vehicle);
  if (!options_.is_spread) return;
  // The cars are in no order along the road.
  constexpr size_t kPrime = 7'368'787;
  const auto index =
      static_cast<StepIndex>(car * kPrime % options_.cars * road().steps().size() / options_.cars);
  const Step& step = road().steps()[index];
  const Vec3& from = road().middles()[step.from];
  Put(car, from, DirectionOr(road().middles()[step.to] - from, kLook), index);
}

void FieldRig::Put(size_t index, const Vec3& position, const Vec3& forward, StepIndex step) {
  FieldCar& car = cars_[index];
  car.position = position;
  car.forward = forward;
  car.speed_mps = 0;
  car.present = false;
  if (car.tyres) car.tyres->Place(terrain_, position, forward);
  hints_[index] = HintFor(road(), step);
}

void FieldRig::BindColumns() {
  const auto ask = [&](Output output, size_t values, auto&... columns) {
    const auto bind = [&]<typename T>(std::span<T>& column) {
      const auto memory = std::make_shared<T[]>(values);  // NOLINT(*-avoid-c-arrays)
      memory_.push_back(memory);
      column = {memory.get(), values};
    };
    outputs_.push_back(static_cast<std::int32_t>(output));
    (bind(columns), ...);
  };
  const size_t cars = cars_.size();
  AnswerColumns& c = columns_;
  ask(Output::kStation, cars, c.station_m);
  ask(Output::kTraffic, cars, c.target_speed_mps, c.traffic_speed_mps, c.yields_to_ids,
      c.hindrances, c.lanes);
  if (options_.wants_progress) {
    ask(Output::kProgress, cars, c.progress_m, c.this_lap_s, c.last_lap_s, c.best_lap_s, c.laps,
        c.places, c.wrong_way);
    ask(Output::kPath, cars, c.path_ids);
    ask(Output::kLineOffset, cars, c.line_offset_m);
  }
  ask(Output::kOffset, cars, c.lateral_m, c.height_m);
  if (options_.has_tyres) {
    ask(Output::kControls, cars, c.wheel_angle_rad, c.throttle, c.brake, c.reverse, c.drive_modes);
  } else {
    ask(Output::kSteering, cars, c.turns, c.behind, c.steer_rad, c.steer_curvature_per_m);
  }
  if (const auto convoys = std::ranges::count(kind_indexes_, kConvoyKind); convoys > 0) {
    ask(Output::kTrailers, convoys * kinds_[kConvoyKind].trailers * 3, c.trailer_positions,
        c.trailer_forwards);
  }
}

void FieldRig::Report() {
  const auto add = [](std::vector<double>& column, const Vec3& v) {
    column.insert(column.end(), {v.x, v.y, v.z});
  };
  for (auto* column : {&positions_, &forwards_, &velocities_, &yaw_rates_, &wheel_speeds_, &speeds_,
                       &look_aheads_})
    column->clear();
  for (const FieldCar& car : cars_) {
    add(positions_, car.position);
    add(forwards_, car.forward);
    speeds_.push_back(car.speed_mps);
    if (car.tyres) {
      add(velocities_, car.tyres->velocity());
      yaw_rates_.push_back(car.tyres->yaw_rate_rps());
      for (const double speed_mps : car.tyres->WheelSpeedsMps()) wheel_speeds_.push_back(speed_mps);
    } else {
      look_aheads_.push_back(0.6 * car.vehicle.length_m + 0.2 * car.speed_mps +
                             (car.off_line_m < kInfinity ? 4 * car.off_line_m : 0));
    }
  }
}

void FieldRig::Ask() {
  const CarInputs inputs{.positions = positions_,
                         .ids = ids_,
                         .outputs = outputs_,
                         .drivers = drivers_,
                         .driver_indexes = driver_indexes_,
                         .forwards = forwards_,
                         .look_ahead_m = look_aheads_,
                         .time_s = now_s_,
                         .hints = hints_,
                         .bodies = BodyInputs{kinds_, kind_indexes_, speeds_},
                         .velocities = velocities_,
                         .yaw_rates_rps = yaw_rates_,
                         .wheel_speeds_mps = wheel_speeds_};
  const CarFaults faults =
      Must(ticker_->Tick({guide_, Pose{}, traffic, nullptr, workers},
                         Must(CarBatch::Check(inputs, cars_.size())), columns_));
  if (!faults.empty()) Must(faults.begin()->second);
}

void FieldRig::Move() {
  now_s_ += kTickS;
  for (size_t index = 0; index < cars_.size(); ++index) {
    FieldCar& car = cars_[index];
    hints_[index] = 0;
    car.present = columns_.hindrances[index] != static_cast<int>(Hindrance::kNoRoom);
    if (!car.present) continue;
    if (car.tyres) {
      MoveWithTyres(index);
    } else {
      MoveAsPoint(index);
    }
    car.covered_m += car.speed_mps * kTickS;
    if (car.covered_m > car.moved_m + car.vehicle.length_m) {
      car.moved_m = car.covered_m;
      car.moved_s = now_s_;
    }
  }
}

void FieldRig::MoveWithTyres(size_t index) {
  FieldCar& car = cars_[index];
  if (columns_.drive_modes[index] == kFieldNeedsRespawn) {
    const RouteView route_view = Must(guide_.RouteViewFor(drivers_[driver_indexes_[index]]->route));
    const SpawnPose spot =
        Must(FindRespawn({route_view, Pose{}, car.vehicle, World{}}, car.position, 0, 0));
    ++respawns;
    return Put(index, spot.pose.position, Rotate(spot.pose.rotation, kLook), spot.place.step);
  }
  car.tyres->Advance(terrain_,
                     {columns_.wheel_angle_rad[index], columns_.throttle[index],
                      columns_.brake[index], columns_.reverse[index]},
                     kTickS);
  car.position = car.tyres->position();
  car.forward = car.tyres->forward();
  car.speed_mps = Length(car.tyres->velocity());
}

void FieldRig::MoveAsPoint(size_t index) {
  FieldCar& car = cars_[index];
  const Vehicle& vehicle = car.vehicle;
  if (options_.wants_progress)
    car.off_line_m = std::min(car.off_line_m, std::abs(columns_.line_offset_m[index]));
  const double engine_mps2 =
      std::min(vehicle.drive_mps2, vehicle.power_w_per_kg / std::max(car.speed_mps, 0.1));
  // The faster presets have wings and drag to help their brakes.
  const double squared = car.speed_mps * car.speed_mps;
  const double brakes_mps2 =
      vehicle.braking_mps2 * (1.2 + vehicle.downforce_per_m * squared / 9.81) +
      vehicle.drag_per_m * squared;
  car.speed_mps =
      std::clamp(columns_.traffic_speed_mps[index], car.speed_mps - brakes_mps2 * kTickS,
                 car.speed_mps + engine_mps2 * kTickS);
  const double lock_per_m = 1.25 / vehicle.length_m;
  const double distance_m = car.speed_mps * kTickS;
  const Quat half_turn =
      AboutAxis(kUp, std::clamp(columns_.steer_curvature_per_m[index], -lock_per_m, lock_per_m) *
                         distance_m / 2);
  car.forward = Rotate(half_turn, DirectionOr(Horizontal(car.forward), kLook));
  car.position = car.position + car.forward * distance_m - kUp * columns_.height_m[index];
  car.forward = Rotate(half_turn, car.forward);
}

void FieldRig::Judge() {
  std::vector<FieldBox> boxes;
  boxes.reserve(cars_.size());
  double reach_m = 0;
  for (size_t car = 0, trailer = 0; car < cars_.size(); ++car) {
    const FieldCar& at = cars_[car];
    reach_m = std::max(reach_m, at.vehicle.length_m + at.vehicle.width_m);
    if (at.present) boxes.push_back({car, at.position, at.forward, &at.vehicle});
    for (int i = 0; i < kinds_[kind_indexes_[car]].trailers; ++i, ++trailer) {
      if (!at.present) continue;
      boxes.push_back({car, FieldTriple(columns_.trailer_positions, trailer),
                       FieldTriple(columns_.trailer_forwards, trailer), &at.vehicle});
    }
  }
  std::ranges::sort(boxes, {}, [](const FieldBox& box) { return box.position.x; });
  std::set<std::pair<size_t, size_t>> touching;
  for (auto a = boxes.begin(); a != boxes.end(); ++a) {
    for (auto b = a + 1; b != boxes.end() && b->position.x - a->position.x < reach_m; ++b) {
      if (a->car == b->car || std::abs(a->position.z - b->position.z) > reach_m ||
          !FieldBoxesTouch(*a, *b))
        continue;
      const std::pair<size_t, size_t> pair = std::minmax(a->car, b->car);
      if (touching.insert(pair).second && !touching_.contains(pair))
        contacts.push_back(fmt::format("at {:.2f} s:\n  {}\n  {}", now_s_, Describe(pair.first),
                                       Describe(pair.second)));
    }
  }
  touching_ = std::move(touching);
}

bool FieldRig::Race(std::uint32_t laps) {
  do {
    Tick();
    if (LongestWaitS() > 120 || now_s_ > 1200.0 * laps) return false;
  } while (std::ranges::min(columns_.laps) < laps);
  return true;
}

void FieldRig::Reload() {
  std::string bytes;
  SaveDrive(*ticker_, *traffic, bytes);
  ticker_ = std::make_unique<CarTicker>(cars_.size());
  traffic = std::make_shared<Traffic>();
  Must(RestoreDrive(bytes, *ticker_, *traffic));
}

double FieldRig::LongestWaitS() const {
  double longest_s = 0;
  for (const FieldCar& car : cars_) {
    if (car.present) longest_s = std::max(longest_s, now_s_ - car.moved_s);
  }
  return longest_s;
}

std::string FieldRig::Describe(size_t index) const {
  const FieldCar& car = cars_[index];
  const AnswerColumns& c = columns_;
  return fmt::format(
      "car {} of {:.1f} m, kind {}: path {} at {:.1f} m, {:+.1f} m across, {:+.2f} m off lane {}, "
      "{:.1f} of {:.1f} "
      "m/s, hindrance {} for {}, mode {}",
      index + 1, car.vehicle.length_m, kind_indexes_[index],
      c.path_ids.empty() ? 0 : c.path_ids[index], c.station_m[index], c.lateral_m[index],
      c.line_offset_m.empty() ? 0 : c.line_offset_m[index], c.lanes[index], car.speed_mps,
      c.traffic_speed_mps[index], c.hindrances[index], c.yields_to_ids[index],
      c.drive_modes.empty() ? 0 : c.drive_modes[index]);
}

std::string FieldRig::Describe() const {
  std::string text = fmt::format("seed {} after {:.1f} s\n", options_.seed, now_s_);
  for (size_t car = 0; car < cars_.size(); ++car) text += Describe(car) + "\n";
  return text +
         absl::StrJoin(std::span(contacts).first(std::min<size_t>(contacts.size(), 3)), "\n");
}

}  // namespace trackd
