#include "core/optimize/line_search.h"

#include <optional>

#include "core/base/errors.h"
#include "core/optimize/line_problem.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

constexpr int kMaxRounds = 10;
constexpr int kTableRounds = 3;

class Search {
 public:
  Search(const LineTask& task, int fineness)
      : task_(task),
        corridor_(task.corridor),
        vehicle_(task.vehicle.AsDriven()),
        knots_(corridor_, task.vehicle, fineness) {
    for (size_t knot = 0; knot < knots_.size(); ++knot) {
      const Gate& gate = knots_[knot];
      const auto [least_m, most_m] = gate.BoundsM();
      variables_.push_back(
          {gate.free ? std::min(std::max(gate.start_m, least_m), most_m) : gate.start_m,
           corridor_.width_m, !gate.free});
      variables_.push_back({.value = 1, .fixed = true});
    }
  }

  size_t knot_count() const { return knots_.size(); }

  absl::StatusOr<TrialLine> Run(const ProgressCallback& on_progress) {
    TrialLine trial = Try();
    if (knots_.size() < 3) return trial;
    // Lap time has many local minima, and the line of least curvature is near the best of them.
    Objective objective =
        task_.objective == Objective::kTime ? Objective::kCurvature : task_.objective;
    frames_ = FramesOf(task_, vehicle_, knots_, trial.offsets_m());
    RETURN_IF_ERROR(Solve(objective, LimitsOf(trial, 1, kInfinity),
                          Barrier{0.1, task_.objective == Objective::kTime ? 0.1 : 1e-2},
                          PartOf(on_progress, 0, 0.2)));
    trial = Try();

    std::optional<TrialLine> best;
    double done = 0.2;
    for (int round = 0, fruitless = 0; round < kMaxRounds && fruitless < 3; ++round) {
      frames_ = FramesOf(task_, vehicle_, knots_, trial.offsets_m());
      if (round == 0 && task_.objective == Objective::kTime && FreeSpeeds())
        objective = Objective::kTime;
      // A table's detail has many local minima, so it is brought in a little at a time.
      const int table_rounds = limits_ && vehicle_.grip_table ? kTableRounds : 0;
      if (round > 0 && round <= table_rounds) {
        follows_table_ = true;
        limits_.emplace(vehicle_, fastest_mps_, round + 1);
      }
      KeepLock(round > 1 ? &trial : nullptr);
      const double last = objective == Objective::kTime ? 1e-5 : 1e-7;
      const double urgency = 1 + 0.5 * std::max(0, round - std::max(1, table_rounds));
      const bool is_close = round > std::max(1, table_rounds) && objective == Objective::kTime &&
                            trial.LeastSpareM() > -ToleranceM(corridor_);
      const double from = std::exchange(done, std::lerp(done, 1, 0.6));
      RETURN_IF_ERROR(
          Solve(objective, LimitsOf(trial, urgency, corridor_.width_m / 3),
                round == 0 ? Barrier{1e-2, 100 * last} : Barrier{is_close ? last : 2e-4, last},
                PartOf(on_progress, from, done)));
      trial = Try();
      if (round == 0) continue;
      const double spare_m = std::min(0.0, trial.LeastSpareM());
      const double gain_m = best ? spare_m - std::min(0.0, best->LeastSpareM()) : kInfinity;
      if (gain_m > 0 || (gain_m == 0 && trial.Cost() < best->Cost())) best = trial;
      if (round < table_rounds) continue;
      if (spare_m == 0) break;
      fruitless += gain_m < ToleranceM(corridor_) ? 1 : 0;
    }
    return best ? *std::move(best) : trial;
  }

 private:
  double OffsetM(size_t knot) const { return variables_[LineProblem::OffsetOf(knot)].value; }

  std::vector<double> OffsetsM() const {
    std::vector<double> offsets_m(knots_.size());
    for (size_t knot = 0; knot < knots_.size(); ++knot) offsets_m[knot] = OffsetM(knot);
    return offsets_m;
  }

  TrialLine Try() const { return {task_, knots_.Spread(OffsetsM())}; }

  // False if the vehicle stalls on a slope, so that there is no lap time to lower.
  bool FreeSpeeds() {
    std::vector<double> limits_mps(knots_.size(), vehicle_.top_speed_mps);
    for (size_t gate = 0; gate < corridor_.gates.size(); ++gate) {
      const auto [knot, share] = knots_.Locate(gate);
      double& limit_mps = limits_mps[share < 0.5 ? knot : knots_.After(knot)];
      limit_mps = std::min(limit_mps, corridor_.gates[gate].limit_mps);
    }
    const std::vector<double> speeds_mps = RoughSpeedsMps(vehicle_, knots_, frames_, limits_mps);
    const auto [slowest_mps, fastest_mps] = std::ranges::minmax(speeds_mps);
    if (!(slowest_mps > 1.1 * kCrawlMps)) return false;
    fastest_mps_ = std::min(vehicle_.top_speed_mps, 1.3 * fastest_mps);
    limits_.emplace(vehicle_, fastest_mps_, 1);
    for (size_t knot = 0; knot < knots_.size(); ++knot) {
      const int at = LineProblem::SpeedOf(knot);
      const double squared = Square(speeds_mps[knot]);
      variables_[at] = {.value = 0.9 * squared, .scale = squared, .positive = true};
      speed_limits_.push_back({at, {1 / Square(limits_mps[knot]), 0}, 1});
    }
    return true;
  }

  // Most lines come nowhere near the lock, and are spared its constraints. The curve between knots
  // may bend more than they do, and `trial`, if there is one, says by how much.
  void KeepLock(const TrialLine* trial) {
    constexpr double kAim = 0.97;
    const double radius_m = 1 / (kAim * MostCurvaturePerM(vehicle_));
    const auto share_at = [&](size_t knot) {
      return knots_[knot].steers ? std::abs(frames_[knot].curvature_per_m) * radius_m : 0;
    };
    std::vector<double> excesses(knots_.size(), 1);
    bool is_near = false;
    for (size_t step = 0; trial != nullptr && step < corridor_.steps.size(); ++step) {
      const double share = trial->LockShares()[step];
      if (share <= 0.98) continue;
      const size_t knot = knots_.Locate(step).knot;
      for (const size_t at : {knot, knots_.After(knot)})
        excesses[at] = std::max(excesses[at], std::min(share / kAim, 1.2));
      is_near = true;
    }
    for (size_t knot = 0; knot < knots_.size(); ++knot) is_near = is_near || share_at(knot) > 0.7;
    if (!is_near && least_radii_m_.empty()) return;
    least_radii_m_.resize(knots_.size());
    for (size_t knot = 0; knot < knots_.size(); ++knot) {
      if (!knots_[knot].steers) continue;
      double& own_m = least_radii_m_[knot];
      own_m = std::max(own_m, radius_m);
      if (excesses[knot] > 1)
        own_m = std::max(own_m, excesses[knot] * radius_m / std::clamp(share_at(knot), 0.7, 1.0));
    }
  }

  // How far the line moves sideways for each metre that it moves along a gate.
  double Leverage(const Gate& gate, size_t knot) const {
    const size_t to = knots_.After(knot);
    const size_t from = to == knot ? knots_.Before(knot) : knot;
    const Vec3 chord = knots_[to].At(OffsetM(to)) - knots_[from].At(OffsetM(from));
    return std::max(0.2, Length(Cross(gate.right, DirectionOr(chord, gate.Forward()))));
  }

  // The line may move `spare_m` further towards one side, at one place.
  struct Room {
    double spare_m = kInfinity;
    double share = 0;
  };

  // The tightest places of each span: by side, and by which third of it they are in.
  using Rooms = std::array<std::array<Room, 3>, 2>;

  std::vector<Rooms> RoomsOf(const TrialLine& trial) const {
    std::vector<Rooms> rooms(knots_.size());
    const auto note = [&](const Knots::Between& at, int side, double spare_m) {
      Room& room = rooms[at.knot][side][std::min(2, static_cast<int>(3 * at.share))];
      if (spare_m < room.spare_m) room = {spare_m, at.share};
    };
    for (const Clearance& one : trial.Clearances()) {
      if (!corridor_.Moves(one.step)) continue;
      // It aims a little wide, as the curve will bend a little otherwise, if there is room to.
      const double extra_m = std::min(
          ToleranceM(corridor_), (one.spare_m[0] + one.spare_m[1]) / 2 - ToleranceM(corridor_) / 4);
      const Knots::Between at = knots_.Locate(one.step, one.share);
      // Beside a fixed knot, that would take a kink.
      const double freedom = (knots_[at.knot].free ? 1 - at.share : 0) +
                             (knots_[knots_.After(at.knot)].free ? at.share : 0);
      for (const int side : {0, 1})
        note(at, side, one.spare_m[side] - std::min(extra_m, extra_m * Square(freedom)));
    }
    for (size_t i = 0; i < corridor_.gates.size(); ++i) {
      const Gate& gate = corridor_.gates[i];
      const Knots::Between at = knots_.Locate(i);
      if (!gate.free || knots_.GateOf(at.knot) == i) continue;
      for (const int side : {0, 1})
        note(at, side,
             kOutward[side] * (gate.BoundsM()[side] - trial.offsets_m()[i]) *
                 Leverage(gate, at.knot));
    }
    return rooms;
  }

  // Where the line lacks room, it is sent `urgency` times as far as it seems to need. A wall that
  // is beyond `reach_m` is left out.
  std::vector<LinearLimit> LimitsOf(const TrialLine& trial, double urgency, double reach_m) const {
    std::vector<LinearLimit> limits = speed_limits_;
    const std::vector<Rooms> rooms = RoomsOf(trial);
    for (size_t knot = 0; knot < knots_.size(); ++knot) {
      const size_t next = knots_.After(knot);
      const int at = LineProblem::OffsetOf(knot);
      const double own = knots_[knot].free ? Leverage(knots_[knot], knot) : 0;
      const double other = knots_[next].free && next != knot ? Leverage(knots_[next], knot) : 0;
      for (const int side : {0, 1}) {
        const double outward = kOutward[side] / corridor_.width_m;
        if (knots_[knot].free)
          limits.push_back({at, {outward, 0}, outward * knots_[knot].BoundsM()[side]});
        for (const auto [spare_m, share] : rooms[knot][side]) {
          const double from = (1 - share) * own;
          const double to = share * other;
          // Beside a fixed knot, only a wild swing would gain anything.
          if (spare_m >= reach_m || from + to < 0.1) continue;
          limits.push_back({at,
                            {outward * from, outward * to},
                            outward * (from * OffsetM(knot) + to * OffsetM(next)) +
                                spare_m * (spare_m < 0 ? urgency : 1) / corridor_.width_m});
        }
      }
    }
    return limits;
  }

  absl::Status Solve(Objective objective, std::span<const LinearLimit> limits,
                     const Barrier& barrier, const ProgressCallback& on_progress) {
    const LineProblem problem({knots_, frames_, objective, vehicle_, limits_ ? &*limits_ : nullptr,
                               least_radii_m_, task_.exit_worth, follows_table_},
                              variables_);
    return SolveChain(problem, limits, barrier, on_progress, variables_);
  }

  const LineTask& task_;
  const Corridor& corridor_;
  Vehicle vehicle_;  // As it is driven.
  Knots knots_;
  std::vector<KnotFrame> frames_;
  std::optional<SmoothLimits> limits_;
  double fastest_mps_ = 0;
  bool follows_table_ = false;
  std::vector<double> least_radii_m_;
  std::vector<ChainVariable> variables_;
  std::vector<LinearLimit> speed_limits_;
};

}  // namespace

absl::StatusOr<TrialLine> SearchLine(const LineTask& task, const ProgressCallback& on_progress) {
  // The curve between knots ripples a little. That costs next to nothing if grip is shared by an
  // ellipse, but a table's exponent may be near 1.
  const bool has_table = task.vehicle.grip_table && task.objective == Objective::kTime;
  Search coarse(task, has_table ? 2 : 1);
  ASSIGN_OR_RETURN(TrialLine line, coarse.Run(on_progress));
  if (line.Fits()) return line;
  // Where there is barely room, the line may need more freedom.
  Search fine(task, 3);
  if (fine.knot_count() == coarse.knot_count()) return line;
  ASSIGN_OR_RETURN(TrialLine other, fine.Run(PartOf(on_progress, 1, 1)));
  return other.LeastSpareM() > line.LeastSpareM() ? other : line;
}

}  // namespace trackd
