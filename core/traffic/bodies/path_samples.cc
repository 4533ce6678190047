#include "core/traffic/bodies/path_samples.h"

#include <cmath>

#include "core/road/locate/road_frame.h"
#include "core/road/speed/line_surface.h"
#include "core/road/speed/step_incline.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

constexpr int kMostUnitsApart = 8;

// Of the circle through three points, as seen from above. Positive turns right.
double CurvatureThrough(const Vec3& a, const Vec3& b, const Vec3& c) {
  const Vec3 in = Horizontal(b - a);
  const Vec3 out = Horizontal(c - b);
  const double product = Length(in) * Length(out) * Length(in + out);
  return product > 0 ? 2 * Cross(in, out).y / product : 0;
}

ShedCurve FitShedCurve(const Vehicle& vehicle, const RoadPatch& patch, double curvature_per_m,
                       double squared_limit) {
  const auto shed = [&](double share) {
    return 2 * BrakingToStopMps2(vehicle, patch, share * squared_limit, curvature_per_m);
  };
  const double low = shed(0);
  const double middle = shed(0.5);
  const double high = shed(1);
  return {static_cast<float>(low), static_cast<float>(4 * middle - 3 * low - high),
          static_cast<float>(2 * (low + high - 2 * middle)),
          static_cast<float>(std::min({low, middle, high}))};
}

}  // namespace

double TightestLanePerM(const Vehicle& vehicle) {
  return 0.9 * std::min(MostCurvaturePerM(vehicle), 1 / vehicle.length_m);
}

void PathSamples::MoveTo(const PlannedPath& path, int coarseness) {
  path_ = &path;
  const DriverQueries& queries = path.driver_queries();
  const Road& road = queries.road();
  Source source{.queries = queries.serial(),
                .overrides = path.overrides(),
                .path = road.steps()[path.place().step].path,
                .line = queries.line(),
                .coarseness = coarseness,
                .reversed = path.route_view().reversed(),
                .passing_lines = path.kind().passing_lines,
                .plan = path.plan};
  source.plan.changed_m = 0;
  const double road_m = path.RoadM();
  if (source != source_ || queries.vehicle() != vehicle_ || samples_.size() < 2 ||
      road_m < samples_[0].road_m || road_m > samples_.back().road_m) {
    source_ = source;
    vehicle_ = queries.vehicle();
    Restart();
  }
  for (bool restarted = false; samples_[1].road_m <= road_m && Has(2);) {
    if (!samples_[1].on_later_run) {
      samples_.erase(samples_.begin());
    } else if (std::exchange(restarted, true)) {
      break;
    } else {
      // The vehicle has missed its turning, or is just at it.
      Restart();
    }
  }
}

void PathSamples::Restart() {
  const RouteView& route_view = path_->route_view();
  samples_.clear();
  driven_ = vehicle_.AsDriven();
  unit_m_ = std::ldexp(driven_.length_m, source_.coarseness - 1);
  // In this time, at its full grip, a vehicle leaves the chord by 4% of its width.
  spacing_s_ = std::sqrt(0.32 * driven_.width_m / driven_.lateral_grip_mps2);
  tightest_per_m_ = TightestLanePerM(driven_);
  cursor_ = {.step = path_->place().step};
  const double road_m = path_->RoadM();
  const double exit_m = EntryM(cursor_.step) + route_view.road().steps()[cursor_.step].length_m;
  auto index = static_cast<std::int64_t>(std::floor(road_m / unit_m_));
  const auto station_m = [&] { return static_cast<double>(index) * unit_m_; };
  while (station_m() > road_m || station_m() >= exit_m) --index;
  while (true) {
    CheckInterruptionSometimes();
    const double entry_m = EntryM(cursor_.step);
    const bool is_fixed = IsFixed(cursor_.step);
    if (station_m() > entry_m || (station_m() == entry_m && !is_fixed)) {
      cursor_.entered = HasSampleAt(cursor_.step, index);
      if (cursor_.entered) break;
      --index;
    } else if (is_fixed) {
      break;
    } else {
      cursor_.step = route_view.reversed() ? cursor_.step + 1 : cursor_.step - 1;
    }
  }
  cursor_.index = index;
  Extend(1);
}

bool PathSamples::Extend(size_t index) {
  while (samples_.size() <= index && samples_.size() < kMaxSamples && cursor_.step != kNone)
    AddNext();
  return index < samples_.size();
}

void PathSamples::AddNext() {
  const RouteView& route_view = path_->route_view();
  const std::span<const Step> steps = route_view.road().steps();
  for (const size_t count = samples_.size(); samples_.size() == count;) {
    CheckInterruptionSometimes();
    if (!cursor_.entered) {
      Enter();
      continue;
    }
    const StepIndex step = cursor_.step;
    const double exit_m = EntryM(step) + steps[step].length_m;
    if (const double station_m = static_cast<double>(cursor_.index) * unit_m_; station_m < exit_m) {
      if (HasSampleAt(step, cursor_.index++))
        Add(DrivenAt(step, station_m), station_m, MostSpacingM(step, station_m));
      continue;
    }
    const StepIndex next = route_view.Ahead(step);
    if (next == kNone) {
      Add(1, exit_m, 0);
    } else if (next != (route_view.reversed() ? step - 1 : step + 1) ||
               steps[next].path != steps[step].path) {
      cursor_.on_later_run = true;
      cursor_.offset_m += exit_m - EntryM(next);
    }
    cursor_.step = next;
    cursor_.entered = false;
  }
}

void PathSamples::Enter() {
  const Road& road = path_->route_view().road();
  const StepIndex step = cursor_.step;
  const double entry_m = EntryM(step);
  cursor_.entered = true;
  if (IsFixed(step)) {
    Add(0, entry_m, MostSpacingM(step, entry_m));
    samples_.back().at_junction = road.sections()[path_->route_view().Entry(step)].has_other_steps;
    cursor_.index = static_cast<std::int64_t>(std::floor(entry_m / unit_m_));
    while (static_cast<double>(cursor_.index) * unit_m_ <= entry_m) ++cursor_.index;
  }
  // A zone may be shorter than the gap between two samples.
  if (road.track().zones().empty() || HasPlainSurface(road, step)) return;
  const Place place = PlaceOf(step, 0);
  const Vec3 point = path_->PointInChange(place, entry_m + cursor_.offset_m - path_->plan.start_m);
  cursor_.patch.grip = std::min(cursor_.patch.grip, GripAt(place, point));
}

double PathSamples::GripAt(const Place& place, const Vec3& point) {
  const Surface surface = SurfaceUnder(path_->route_view().road(), place, point, driven_.width_m);
  cursor_.hole = cursor_.hole || (surface.hole && !surface.jump && path_->Departs());
  return surface.grip;
}

RoadPatch PathSamples::PatchAt(size_t index) const {
  const PathSample& sample = samples_[index];
  const DriverQueries& queries = path_->driver_queries();
  const StepIncline incline(path_->route_view(), sample.step, queries.line(), driven_);
  return queries.envelope().PatchAt(incline, sample.step, sample.driven);
}

void PathSamples::Add(double driven, double station_m, double spacing_m) {
  const DriverQueries& queries = path_->driver_queries();
  const RouteView& route_view = path_->route_view();
  const Place place = PlaceOf(cursor_.step, driven);
  const double road_m = station_m + cursor_.offset_m;
  const double changed_m = road_m - path_->plan.start_m;
  const Vec3 point = path_->PointInChange(place, changed_m);
  PathSample& sample = samples_.emplace_back(PathSample{.point = point,
                                                        .road_m = road_m,
                                                        .driven = static_cast<float>(driven),
                                                        .step = place.step,
                                                        .on_later_run = cursor_.on_later_run});
  RoadPatch patch = PatchAt(samples_.size() - 1);
  const bool had_hole = std::exchange(cursor_.hole, false);
  double squared_limit = Square(queries.TargetSpeedMps(place));
  double curvature_per_m = queries.CurvaturePerM(place);
  bool too_tight = false;
  if (path_->Departs()) {
    if (!HasPlainSurface(route_view.road(), place.step)) patch.grip = GripAt(place, point);
    const double span_m = std::clamp(spacing_m, unit_m_, kMostUnitsApart * unit_m_);
    const auto ahead = route_view.Advance(place, span_m);
    const auto behind = route_view.TurnedRound().Advance(place, span_m);
    const double line_per_m = std::exchange(
        curvature_per_m,
        CurvatureThrough(path_->PointInChange(behind.place, changed_m - span_m), point,
                         path_->PointInChange(ahead.place, changed_m + span_m)));
    too_tight = std::abs(curvature_per_m) > std::max(tightest_per_m_, 1.2 * std::abs(line_per_m));
    squared_limit =
        std::min(squared_limit, 1 / InverseSquaredCorneringSpeed(driven_, patch, curvature_per_m));
  }
  sample.squared_limit = static_cast<float>(squared_limit);
  sample.curvature_per_m = static_cast<float>(curvature_per_m);
  sample.lateral_m = static_cast<float>(RoadFrameAt(route_view, place, point).lateral_m *
                                        (route_view.reversed() ? -1 : 1));
  sample.grip = static_cast<float>(patch.grip);
  sample.jump = patch.jump;
  if (samples_.size() > 1) {
    PathSample& before = samples_[samples_.size() - 2];
    RoadPatch mean = cursor_.patch;
    mean.dip_per_m = (mean.dip_per_m + patch.dip_per_m) / 2;
    mean.slope_sin = (mean.slope_sin + patch.slope_sin) / 2;
    before.hole = had_hole;
    Join(before, sample, mean);
    const double stations_m = sample.road_m - before.road_m;
    before.too_tight = too_tight || cursor_.too_tight ||
                       (path_->Departs() &&
                        std::abs(before.length_m - stations_m) > 0.5 * stations_m + unit_m_ / 8);
  }
  cursor_.patch = patch;
  cursor_.too_tight = too_tight;
}

void PathSamples::Join(PathSample& from, const PathSample& to, const RoadPatch& patch) const {
  const Vec3 direction = DirectionOr(to.point - from.point, kLook);
  from.length_m = Distance(from.point, to.point);
  from.ahead = {static_cast<float>(direction.x), static_cast<float>(direction.y),
                static_cast<float>(direction.z)};
  const double squared_limit =
      std::max<double>({from.squared_limit, to.squared_limit, Square(driven_.length_m / 8)});
  const double curvature_per_m = (double{from.curvature_per_m} + to.curvature_per_m) / 2;
  from.per_squared_limit = static_cast<float>(1 / squared_limit);
  from.as_driven = FitShedCurve(driven_, patch, curvature_per_m, squared_limit);
  from.at_best = vehicle_.skill < 1 ? FitShedCurve(vehicle_, patch, curvature_per_m, squared_limit)
                                    : from.as_driven;
  if (is_trial_) return;
  from.overlap = FindRoadOverlap(path_->route_view().road(), PlaceOf(from.step, from.driven),
                                 from.point, to.point, driven_.width_m);
}

double PathSamples::EntryM(StepIndex step) const {
  const Step& span = path_->route_view().road().steps()[step];
  return source_.reversed ? -(span.station_m + span.length_m) : span.station_m;
}

bool PathSamples::IsFixed(StepIndex step) const {
  const Road& road = path_->route_view().road();
  const PathLayout& path = road.paths()[road.steps()[step].path];
  return step == (source_.reversed ? path.end_step - 1 : path.first_step) ||
         road.sections()[path_->route_view().Entry(step)].has_other_steps;
}

double PathSamples::DrivenAt(StepIndex step, double station_m) const {
  const double length_m = path_->route_view().road().steps()[step].length_m;
  return length_m > 0 ? std::clamp((station_m - EntryM(step)) / length_m, 0.0, 1.0) : 0;
}

Place PathSamples::PlaceOf(StepIndex step, double driven) const {
  return {step, source_.reversed ? 1 - driven : driven};
}

double PathSamples::MostSpacingM(StepIndex step, double station_m) const {
  const double most_m =
      spacing_s_ * path_->driver_queries().TargetSpeedMps(PlaceOf(step, DrivenAt(step, station_m)));
  const LanePlan& plan = path_->plan;
  const double changed_m = station_m + cursor_.offset_m - plan.start_m;
  return changed_m > -unit_m_ && changed_m < plan.change_m + unit_m_ && plan.changes()
             ? std::min(most_m, plan.change_m / 6)
             : most_m;
}

// A multiple is left out if the road allows twice the spacing of the coarsest grid that it is on.
bool PathSamples::HasSampleAt(StepIndex step, std::int64_t index) const {
  const auto units = static_cast<double>(index & -index);
  return index % kMostUnitsApart == 0 ||
         2 * units * unit_m_ > MostSpacingM(step, static_cast<double>(index) * unit_m_);
}

}  // namespace trackd
