#include "core/traffic/bodies/ghost.h"

#include <cmath>
#include <optional>

#include "core/vehicle/ballistic_arc.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

constexpr double kPlannedShare = 0.95;  // Of the driver's braking.

// A ghost runs this far past the stop, so that it meets things before they call for full braking,
// and a vehicle that stands still covers the whole of a junction in front of it.
constexpr double kBeyondS = 0.5;
constexpr double kBeyondLengths = 3;

// From its front to its last trailer's tail.
double WholeLengthM(const PlannedPath& path) {
  const double length_m = path.driver_queries().vehicle().length_m;
  return length_m + path.kind().trailers * (length_m + path.kind().trailer_gap_m);
}

// The vehicle is taken to reach a jump at the speed that it has, unless its target speed is less.
// The crest may lie anywhere between two samples.
bool FliesOver(const PathSamples& samples, size_t index, double speed_mps,
               std::optional<BallisticArc>& arc) {
  const PathSample& from = samples[index];
  const double squared = std::min<double>(Square(speed_mps), from.squared_limit);
  if (!arc && squared > 0) arc.emplace(samples.PatchAt(index), squared);
  if (!arc) return false;
  const Vec3 chord = from.direction();
  arc->Pass({.slope_sin = chord.y, .slope_cos = Length(Horizontal(chord))}, from.length_m);
  if (!arc->IsAboveRoad()) arc.reset();
  return arc.has_value();
}

}  // namespace

// One stop, followed from sample to sample.
class Ghost::Braking {
 public:
  Braking(const Ghost& ghost, double share, ShedCurve PathSample::* curve)
      : ghost_(ghost), share_(share), curve_(curve), squared_(Square(ghost.stance_.speed_mps)) {}

  bool done() const { return stop_m_ < kInfinity; }
  double stop_m() const { return stop_m_; }

  // The speed halfway to the next sample is foreseen from the braking so far.
  void Pass(const PathSample& sample, double length_m) {
    if (done()) return;
    if (shed_ == 0) shed_ = share_ * ghost_.Shed(sample, sample.*curve_, squared_);
    const double halfway = std::max(squared_ - shed_ * length_m / 2, squared_ / 2);
    shed_ = share_ * ghost_.Shed(sample, sample.*curve_, halfway);
    if (shed_ * length_m >= squared_) stop_m_ = passed_m_ + squared_ / shed_;
    squared_ -= shed_ * length_m;
    passed_m_ += length_m;
  }

 private:
  const Ghost& ghost_;
  double share_;
  ShedCurve PathSample::* curve_;
  double squared_;
  double shed_ = 0;
  double passed_m_ = 0;
  double stop_m_ = kInfinity;
};

double Ghost::Shed(const PathSample& sample, const ShedCurve& curve, double squared) const {
  // The climb and the fall of a flight are taken to cancel.
  if (sample.in_air) [[unlikely]]
    return 2 * std::max(DragMps2(path_->driver_queries().vehicle(), squared), 1e-6);
  return curve.At(squared * sample.per_squared_limit);
}

void Ghost::Update(const PlannedPath& path, const Stance& stance, std::uint8_t& coarseness,
                   double least_m) {
  constexpr size_t kFewSamples = PathSamples::kMaxSamples / 4;
  path_ = &path;
  stance_ = stance;
  samples_.MoveTo(path, coarseness);
  while (!Measure(least_m)) {
    // Junctions may be so close together that no spacing would do.
    const double units = lengths_.length_m / samples_.unit_m();
    if (2 * units < PathSamples::kMaxSamples || coarseness == kMaxCoarseness) return;
    const int more = std::max(1, std::ilogb(units / PathSamples::kMaxSamples) - 2);
    coarseness = static_cast<std::uint8_t>(std::min<int>(coarseness + more, kMaxCoarseness));
    samples_.MoveTo(path, coarseness);
  }
  if (coarseness > 0 && last_ < kFewSamples) --coarseness;
}

// A vehicle's place is by the centreline, so on its own path it may be a little further on or back.
// Between two samples the path is an arc. At s along a chord of length d, it lies k s (d - s) / 2
// to the left of the chord, and heads k (s - d / 2) to its right.
void Ghost::Anchor() {
  constexpr size_t kMostSkipped = 8;
  const auto along = [&] {
    return Dot(stance_.position - samples_[first_].point, samples_[first_].direction());
  };
  const double least_m = samples_.unit_m() / 1024;
  first_ = 0;
  while ((along() > samples_[first_].length_m || samples_[first_].length_m < least_m) &&
         first_ < kMostSkipped && samples_.Has(first_ + 2))
    ++first_;
  PathSample& from = samples_[first_];
  const double length_m = from.length_m;
  const double along_m = std::clamp(along(), -4 * samples_.unit_m(), length_m);
  const double on_chord_m = std::max(along_m, 0.0);
  const double bend = (double{from.curvature_per_m} + samples_[first_ + 1].curvature_per_m) / 2;
  const Vec3 right = Cross(kUp, from.direction());
  from.at_m = -along_m;
  offset_m_ =
      Dot(stance_.position - from.point, right) + bend * on_chord_m * (length_m - on_chord_m) / 2;
  slope_ = std::clamp(Dot(stance_.forward, right) - bend * (on_chord_m - length_m / 2), -0.7, 0.7);
  // Beside a kink its place may be far ahead of it. It is steered from there, straight for the
  // path.
  if (along_m < -samples_.unit_m()) offset_m_ = slope_ = 0;
}

// False if it has run out of samples.
bool Ghost::Measure(double least_m) {
  const Vehicle& vehicle = path_->driver_queries().vehicle();
  const double half_m = vehicle.length_m / 2;
  const double reaction_m = stance_.speed_mps * path_->kind().reaction_s;
  const double beyond_m = stance_.speed_mps * kBeyondS + kBeyondLengths * vehicle.length_m;
  Anchor();
  course_ = {};
  meets_hole_ = too_tight_ = false;
  crossings_.resize(0);
  Braking planned(*this, kPlannedShare, &PathSample::as_driven);
  Braking best(*this, 1, &PathSample::at_best);
  std::optional<BallisticArc> arc;
  const auto length_m = [&] {
    const double usual_m = std::max(least_m, planned.stop_m() + reaction_m + beyond_m);
    if (crossings_.empty()) return std::min(usual_m, kMaxLookAheadM);
    // It must show whether the vehicle could stand beyond a crossing.
    return std::min({std::max(usual_m, crossings_.back().leave_m + 2 * vehicle.length_m),
                     usual_m + 4 * WholeLengthM(*path_) + 50 * vehicle.width_m, kMaxLookAheadM});
  };
  bool is_whole = false;
  for (last_ = first_; !is_whole && samples_.Has(last_ + 1); ++last_) {
    PathSample& from = samples_[last_];
    PathSample& to = samples_[last_ + 1];
    to.at_m = from.at_m + from.length_m;
    from.in_air =
        (arc || from.jump || to.jump) && FliesOver(samples_, last_, stance_.speed_mps, arc);
    const double way_m = last_ == first_ ? to.at_m : from.length_m;
    planned.Pass(from, way_m);
    best.Pass(from, way_m);
    meets_hole_ = meets_hole_ || from.hole;
    too_tight_ = too_tight_ || from.too_tight;
    if (from.overlap.with_any) NoteOverlap(from);
    if (to.on_later_run && course_.turning_m == kInfinity) {
      const std::span<const Step> steps = path_->route_view().road().steps();
      course_.next_path = steps[to.step].path;
      if (course_.next_path != steps[from.step].path)
        course_.turning_m = to.road_m - path_->RoadM();
    }
    is_whole = to.at_m >= length_m() + half_m;
  }
  planned.Pass(samples_[last_ - 1], kInfinity);
  best.Pass(samples_[last_ - 1], kInfinity);
  if (course_.turning_m == kInfinity) {
    course_.next_path = 0;
  } else {
    course_.meets_own_path = course_.meets_own_path || !crossings_.empty();
  }
  course_.end_m = samples_[last_].road_m - path_->RoadM();
  const double stop_m = kPlannedShare * planned.stop_m();
  lengths_ = {length_m(), planned.stop_m() + reaction_m, stop_m, std::min(best.stop_m(), stop_m)};
  return is_whole || last_ + 1 < PathSamples::kMaxSamples;
}

void Ghost::NoteOverlap(const PathSample& sample) {
  course_.meets_own_path = course_.meets_own_path || sample.overlap.with_own_path;
  if (!sample.overlap.Crosses()) return;
  const double front_m = sample.at_m - path_->driver_queries().vehicle().length_m / 2;
  const Crossing crossing{front_m + sample.overlap.from * sample.length_m,
                          front_m + sample.overlap.to * sample.length_m + WholeLengthM(*path_)};
  const double spare_m = path_->driver_queries().vehicle().width_m;
  if (!crossings_.empty() && crossing.enter_m < crossings_.back().leave_m + spare_m) {
    crossings_.back().leave_m = crossing.leave_m;
  } else {
    crossings_.push_back(crossing);
  }
}

// A crossing begins well before the other road does, so a stop that is a little late still does.
double Ghost::CommittedM() const {
  const double leeway_m = path_->driver_queries().vehicle().width_m;
  double committed_m = 0;
  for (const Crossing& crossing : crossings_) {
    if (crossing.enter_m + leeway_m < lengths_.stop_m)
      committed_m = std::max(committed_m, crossing.leave_m);
  }
  return committed_m;
}

double Ghost::ClearOfCrossingsM(double room_m, double committed_m) const {
  const double spare_m = path_->driver_queries().vehicle().width_m / 2;
  for (const Crossing& crossing : crossings_) {
    if ((committed_m == 0 || crossing.enter_m > committed_m) && room_m > crossing.enter_m &&
        room_m < crossing.leave_m + spare_m)
      return crossing.enter_m;
  }
  return room_m;
}

// Over the distance of a stop, the mean of v^2 is about half of that at its start.
double Ghost::StraightShed() const {
  const Vehicle& vehicle = path_->driver_queries().vehicle();
  return 2 * vehicle.skill *
         BrakingLimitMps2(vehicle, {.grip = samples_[first_].grip}, Square(stance_.speed_mps) / 2);
}

// The rear axle follows an arc of curvature k. When it comes to where the front is now, d further
// on, it has moved across by k d^2 / 2. And d is about 0.7 of the vehicle's length.
double Ghost::CutInM() const {
  const double length_m = path_->driver_queries().vehicle().length_m;
  double bend = samples_[first_].curvature_per_m;
  for (size_t i = first_ + 1; i <= last_ && samples_[i - 1].at_m < length_m / 2; ++i) {
    if (std::abs(samples_[i].curvature_per_m) > std::abs(bend)) bend = samples_[i].curvature_per_m;
  }
  return std::clamp(bend * length_m, -1.0, 1.0) * length_m / 4;
}

double Ghost::SpeedToStopMps(double distance_m) const {
  if (distance_m == kInfinity) return kInfinity;
  double squared = 0;
  double shed = 0;
  for (size_t i = last_; i-- > first_;) {
    const PathSample& sample = samples_[i];
    const double from_m = i == first_ ? 0 : sample.at_m;
    const double length_m = distance_m - from_m;
    if (length_m <= 0) continue;
    if (shed == 0) shed = kPlannedShare * Shed(sample, sample.as_driven, 0);
    shed = kPlannedShare * Shed(sample, sample.as_driven, squared + shed * length_m / 2);
    squared += shed * length_m;
    distance_m = from_m;
  }
  const double lost_mps = shed / 2 * path_->kind().reaction_s;
  return std::sqrt(squared + lost_mps * lost_mps) - lost_mps;
}

double Ghost::FreeSpeedMps() const {
  const double target_mps = path_->TargetSpeedMps();
  if (!path_->Departs()) return target_mps;
  double squared = samples_[last_].squared_limit;
  for (size_t i = last_; --i > first_;) {
    const PathSample& sample = samples_[i];
    squared = std::min<double>(squared + Shed(sample, sample.as_driven, squared) * sample.length_m,
                               sample.squared_limit);
  }
  const PathSample& from = samples_[first_];
  const PathSample& to = samples_[first_ + 1];
  const double left = to.at_m < from.length_m ? to.at_m / from.length_m : 1;
  squared = std::min(squared + Shed(from, from.as_driven, squared) * to.at_m,
                     to.squared_limit + left * (from.squared_limit - to.squared_limit));
  return std::min(target_mps, std::sqrt(std::max(squared, 0.0)));
}

void Ghost::ListForksWithin(double distance_m, std::vector<KeptFork>& forks) const {
  const RouteView& route_view = path_->route_view();
  const Road& road = route_view.road();
  forks.clear();
  if (road.paths().size() == 1) return;
  forks.reserve(4);
  const double end_m = path_->RoadM() + distance_m;
  for (size_t i = 1; i <= last_ && samples_[i].road_m <= end_m; ++i) {
    const StepIndex step = samples_[i].step;
    if (samples_[i].at_junction && forks.size() < kMaxKeptForks)
      forks.push_back({road.sections()[route_view.Entry(step)].iface->id, road.PathAt({step}).id});
  }
}

// A vehicle that is off its path may join it soon or late, so the ghost is wide enough for both.
void Ghost::Draw(std::optional<double> lateral_m, bool is_narrow, Outline& outline,
                 Outline& shared) const {
  const Vehicle& vehicle = path_->driver_queries().vehicle();
  const double half_m = vehicle.length_m / 2;
  const double half_width_m = vehicle.width_m / 2;
  const double per_joining_m =
      1 / (kBeyondLengths * vehicle.length_m + kBeyondS * stance_.speed_mps);
  const double road_m = path_->RoadM();
  Stroke stroke{.to = stance_.position + stance_.forward * half_m, .half_height_m = half_width_m};
  outline.Clear();
  outline.Reserve(samples_.capacity());
  shared.Clear();
  shared.Reserve(samples_.capacity());
  const double per_tightest = 1 / samples_.tightest_per_m();
  const LanePlan& plan = path_->plan;
  const double changing_m = plan.changes() ? plan.change_m - plan.changed_m : -kInfinity;
  bool is_shared = false;
  const double spread_m = lateral_m ? 0 : std::min(std::abs(offset_m_), vehicle.width_m) / 2;
  double least_m = 1.5 * half_m;
  for (size_t i = first_ + 1; i <= last_; ++i) {
    const PathSample& before = samples_[i - 1];
    const PathSample& sample = samples_[i];
    is_shared = is_shared || before.overlap.with_any;
    if (sample.at_m < least_m) continue;
    least_m = sample.at_m + half_m / 4;
    const double joined = sample.at_m * per_joining_m;
    const double soon = std::max(0.0, 1 - 2 * joined);
    const double late = std::max(0.0, 1 - joined / 2);
    double shift_m = (lateral_m ? *lateral_m - sample.lateral_m : offset_m_ * (late + soon) / 2) +
                     slope_ * sample.at_m * Square(std::max(0.0, 1 - 1.5 * joined));
    stroke.radius_m = half_width_m;
    if (!is_narrow) {
      // In a bend, a vehicle's ends stand out from the line that its middle follows.
      const double bend =
          std::max(std::abs(before.curvature_per_m), std::abs(sample.curvature_per_m));
      stroke.radius_m += std::min(half_m * half_m * bend / 2, half_m) + spread_m * (late - soon);
      // Near full lock it may run far wide, unless the bend is a change of lane that it has
      // planned.
      if (before.too_tight || before.road_m - road_m > changing_m)
        stroke.radius_m += vehicle.length_m * std::clamp(2 * bend * per_tightest - 1.2, 0.0, 1.0);
      // It starts to cut across a look-ahead before a lane that it cannot follow.
      if (too_tight_ && sample.at_m < kBeyondLengths * vehicle.length_m)
        stroke.radius_m += half_width_m;
      // It may be anywhere from such a lane to the middle of the road.
      if (before.too_tight) {
        shift_m -= sample.lateral_m / 2;
        stroke.radius_m += std::abs(sample.lateral_m) / 2;
      }
    }
    stroke.from = std::exchange(stroke.to, sample.point + Cross(kUp, before.direction()) * shift_m);
    stroke.from_m = std::exchange(stroke.to_m, sample.at_m - half_m);
    stroke.road_m = sample.road_m - road_m;
    outline.Append(stroke);
    if (std::exchange(is_shared, false)) shared.Append(stroke);
  }
  outline.Enclose();
  shared.Enclose();
  // At the end of the road it runs straight on.
  if (outline.strokes().empty()) {
    outline.Add({stroke.to, stroke.to + stance_.forward * half_m, half_width_m, half_width_m, 0,
                 half_m, vehicle.length_m});
    shared.Add(outline.strokes()[0]);
  }
}

}  // namespace trackd
