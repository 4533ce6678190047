#include "core/optimize/line_search.h"

#include <optional>

#include "core/base/errors.h"
#include "core/optimize/line_problem.h"

namespace trackd {
namespace {

class Search {
 public:
  Search(const Road& road, const LineTask& task)
      : road_(road),
        task_(task),
        corridor_(task.corridor),
        // The envelope sees no curvature within a vehicle's length, but a short loop needs knots
        // too.
        knots_(corridor_, std::min({0.6 * task.vehicle.length_m, corridor_.width_m / 2,
                                    corridor_.length_m / 16})) {
    for (size_t knot = 0; knot < knots_.size(); ++knot) {
      const Gate& gate = knots_[knot];
      variables_.push_back(
          {gate.free ? std::clamp(gate.start_m, gate.bound_m[0], gate.bound_m[1]) : gate.start_m,
           corridor_.width_m, !gate.free});
      variables_.push_back({.value = 1, .fixed = true});
    }
  }

  absl::StatusOr<TrialLine> Run(const ProgressCallback& on_progress) {
    TrialLine trial = Try();
    if (knots_.size() < 3) return trial;
    // Lap time has many local minima, and the line of least curvature is near the best of them.
    Objective objective =
        task_.objective == Objective::kTime ? Objective::kCurvature : task_.objective;
    RETURN_IF_ERROR(
        Solve(objective, LimitsOf(trial, 1, kInfinity), {0.1, 1e-2}, PartOf(on_progress, 0, 0.2)));
    trial = Try();
    if (task_.objective == Objective::kTime && !trial.Stall()) {
      objective = Objective::kTime;
      FreeSpeeds(trial);
    }

    constexpr int kMaxRounds = 10;
    const double last = objective == Objective::kTime ? 1e-5 : 1e-7;
    std::optional<TrialLine> best;
    double done = 0.2;
    for (int round = 0, fruitless = 0; round < kMaxRounds && fruitless < 3; ++round) {
      const double from = std::exchange(done, std::lerp(done, 1, 0.6));
      RETURN_IF_ERROR(
          Solve(objective, LimitsOf(trial, 1 + 0.5 * std::max(0, round - 1), corridor_.width_m / 3),
                round == 0 ? Barrier{1e-2, 100 * last} : Barrier{1e-3, last},
                PartOf(on_progress, from, done)));
      trial = Try();
      if (round > 0 && trial.LeastSpareM() >= 0) return trial;
      const double gain_m = best ? trial.LeastSpareM() - best->LeastSpareM() : kInfinity;
      fruitless += gain_m < ToleranceM(corridor_) ? 1 : 0;
      if (gain_m > 0) best = trial;
    }
    return *std::move(best);
  }

 private:
  double OffsetM(size_t knot) const { return variables_[LineProblem::OffsetOf(knot)].value; }
  size_t After(size_t knot) const { return knots_.Wrapped(static_cast<std::ptrdiff_t>(knot) + 1); }

  TrialLine Try() const {
    std::vector<double> offsets_m;
    offsets_m.reserve(knots_.size());
    for (size_t knot = 0; knot < knots_.size(); ++knot) offsets_m.push_back(OffsetM(knot));
    return {road_, task_, knots_.Spread(offsets_m)};
  }

  void FreeSpeeds(const TrialLine& trial) {
    std::vector<double> limits_mps(knots_.size(), task_.vehicle.top_speed_mps);
    for (size_t gate = 0; gate < corridor_.gates.size(); ++gate) {
      const auto [knot, share] = knots_.Locate(gate);
      double& limit_mps = limits_mps[share < 0.5 ? knot : After(knot)];
      limit_mps = std::min(limit_mps, corridor_.gates[gate].limit_mps);
    }
    for (size_t knot = 0; knot < knots_.size(); ++knot) {
      const int at = LineProblem::SpeedOf(knot);
      const double most = Square(limits_mps[knot]);
      const double squared = std::min(most, Square(trial.Lap()[knots_.GateOf(knot)].speed_mps));
      variables_[at] = {0.9 * squared, squared};
      speed_limits_.push_back({{at, at}, {1 / most, 0}, 1});
      speed_limits_.push_back({{at, at}, {-1 / squared, 0}, -0.01});
    }
  }

  // How far the line moves sideways for each metre that it moves along a gate.
  double Leverage(const Gate& gate, size_t knot) const {
    const size_t from =
        knots_.Wrapped(static_cast<std::ptrdiff_t>(knot) - (After(knot) == knot ? 1 : 0));
    const Vec3 chord =
        knots_[After(from)].At(OffsetM(After(from))) - knots_[from].At(OffsetM(from));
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
    for (const Clearance& one : trial.clearances()) {
      if (!corridor_.Moves(one.step)) continue;
      // It aims a little wide, as the curve will bend a little otherwise, if there is room to.
      const double extra_m = std::min(
          ToleranceM(corridor_), (one.spare_m[0] + one.spare_m[1]) / 2 - ToleranceM(corridor_) / 4);
      const Knots::Between at = knots_.Locate(one.step, one.share);
      for (const int side : {0, 1}) note(at, side, one.spare_m[side] - extra_m);
    }
    for (size_t i = 0; i < corridor_.gates.size(); ++i) {
      const Gate& gate = corridor_.gates[i];
      const Knots::Between at = knots_.Locate(i);
      if (!gate.free || knots_.GateOf(at.knot) == i) continue;
      for (const int side : {0, 1})
        note(
            at, side,
            kOutward[side] * (gate.bound_m[side] - trial.offsets_m()[i]) * Leverage(gate, at.knot));
    }
    return rooms;
  }

  // Where the line lacks room, it is sent `urgency` times as far as it seems to need. A wall that
  // is beyond `reach_m` is left out.
  std::vector<LinearLimit> LimitsOf(const TrialLine& trial, double urgency, double reach_m) const {
    std::vector<LinearLimit> limits = speed_limits_;
    const std::vector<Rooms> rooms = RoomsOf(trial);
    for (size_t knot = 0; knot < knots_.size(); ++knot) {
      const size_t next = After(knot);
      const std::array at = {LineProblem::OffsetOf(knot), LineProblem::OffsetOf(next)};
      for (const int side : {0, 1}) {
        const double outward = kOutward[side] / corridor_.width_m;
        if (knots_[knot].free)
          limits.push_back({{at[0], at[0]}, {outward, 0}, outward * knots_[knot].bound_m[side]});
        for (const auto [spare_m, share] : rooms[knot][side]) {
          const double from = knots_[knot].free ? (1 - share) * Leverage(knots_[knot], knot) : 0;
          const double to = knots_[next].free ? share * Leverage(knots_[next], knot) : 0;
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
    return SolveChain(LineProblem(knots_, task_.vehicle, objective, variables_), limits, barrier,
                      on_progress, variables_);
  }

  const Road& road_;
  const LineTask& task_;
  const Corridor& corridor_;
  Knots knots_;
  std::vector<ChainVariable> variables_;
  std::vector<LinearLimit> speed_limits_;
};

}  // namespace

absl::StatusOr<TrialLine> SearchLine(const Road& road, const LineTask& task,
                                     const ProgressCallback& on_progress) {
  return Search(road, task).Run(on_progress);
}

}  // namespace trackd
