#include "core/optimize/corridor/clearance.h"

#include "core/base/interruption.h"
#include "core/geometry/scalar.h"
#include "core/road/line/line_curve.h"

namespace trackd {
namespace {

// The clearances of one step.
class StepClearances {
 public:
  StepClearances(const Corridor& corridor, size_t step, const NearbyWalls& walls,
                 const LineCurve& curve)
      : step_(step),
        entry_(corridor.gates[step]),
        exit_(corridor.gates[corridor.Next(step)]),
        walls_(walls),
        curve_(curve),
        near_m_(5 * ToleranceM(corridor)) {
    for (const int side : {0, 1}) {
      for (const auto& [end, gate] : {std::pair(0, &entry_), {1, &exit_}}) {
        lanes_m_[side][end] = kOutward[side] * gate->lane_m[side];
        // A curve may cross a wall that has a kerb, and a gap does not say which side it is on.
        if (entry_.kerb_m[side] > 0 || exit_.kerb_m[side] > 0) {
          lanes_m_[side][end] =
              std::min(lanes_m_[side][end], gate->ReachM(side) - gate->margin_m[side]);
        }
      }
    }
  }

  void AddTo(std::vector<Clearance>& clearances, int pieces) const {
    Probe from = ProbeAt(0);
    if (pieces == 1) return clearances.push_back(from.clearance);
    const int stride = std::min((pieces + 2) / 3, 10);
    for (int first = 0; first < pieces; first += stride) {
      clearances.push_back(from.clearance);
      const int last = std::min(first + stride, pieces);
      const Probe to = ProbeAt(static_cast<double>(last) / pieces);
      for (const int side : {0, 1}) {
        if (last - first > 1 && MayLackRoom(from, to, side))
          AddTightest(from, to, side, last - first, clearances);
      }
      from = to;
    }
  }

 private:
  struct Probe {
    Vec3 point;
    std::array<NearbyWalls::Nearest, 2> nearest;
    Clearance clearance;
  };

  static double Between(double from, double to, double share) { return from + (to - from) * share; }

  double LaneSpareM(const Vec3& point, double share, int side) const {
    if (lanes_m_[side][0] == kInfinity || lanes_m_[side][1] == kInfinity) return kInfinity;
    const double offset_m = Dot(point - Lerp(entry_.middle, exit_.middle, share),
                                DirectionOr(Lerp(entry_.right, exit_.right, share), entry_.right));
    return Between(lanes_m_[side][0], lanes_m_[side][1], share) - kOutward[side] * offset_m;
  }

  double SpareM(const Vec3& point, double share, int side, double gap_m) const {
    return std::min(gap_m - Between(entry_.margin_m[side], exit_.margin_m[side], share),
                    LaneSpareM(point, share, side));
  }

  Probe ProbeAt(double share) const {
    Probe probe{.point = curve_.At(share), .clearance = {step_, share}};
    for (const int side : {0, 1}) {
      probe.nearest[side] = walls_.Find(probe.point, side);
      probe.clearance.gap_m[side] = probe.nearest[side].gap_m;
      probe.clearance.spare_m[side] = SpareM(probe.point, share, side, probe.nearest[side].gap_m);
    }
    return probe;
  }

  // A wall that is g from two points h apart is at least sqrt(g^2 - h^2 / 4) from the chord between
  // them, and the curve keeps within h / 20 of so short a chord.
  bool MayLackRoom(const Probe& from, const Probe& to, int side) const {
    const double apart_m = Distance(from.point, to.point);
    const double gap_m = std::min(from.clearance.gap_m[side], to.clearance.gap_m[side]);
    const double hidden_m = gap_m - std::sqrt(std::max(0.0, Square(gap_m) - Square(apart_m) / 4));
    return std::min(from.clearance.spare_m[side], to.clearance.spare_m[side]) <
           hidden_m + apart_m / 20 + near_m_;
  }

  void AddTightest(const Probe& from, const Probe& to, int side, int pieces,
                   std::vector<Clearance>& clearances) const {
    Clearance tightest = from.clearance;
    double tightest_at = 0;
    for (int piece = 1; piece < pieces; ++piece) {
      const double at = static_cast<double>(piece) / pieces;
      const double share = Between(from.clearance.share, to.clearance.share, at);
      const Vec3 point = curve_.At(share);
      const double gap_m =
          walls_.FindBetween(point, side, from.nearest[side], to.nearest[side]).gap_m;
      const double spare_m = SpareM(point, share, side, gap_m);
      tightest.gap_m[side] = std::min(tightest.gap_m[side], gap_m);
      if (spare_m >= tightest.spare_m[side]) continue;
      tightest.share = share;
      tightest.spare_m[side] = spare_m;
      tightest_at = at;
    }
    if (tightest_at == 0) return;
    for (Sides Clearance::* field : {&Clearance::gap_m, &Clearance::spare_m}) {
      (tightest.*field)[1 - side] =
          Between((from.clearance.*field)[1 - side], (to.clearance.*field)[1 - side], tightest_at);
    }
    clearances.push_back(tightest);
  }

  size_t step_;
  const Gate& entry_;
  const Gate& exit_;
  const NearbyWalls& walls_;
  const LineCurve& curve_;
  double near_m_;
  std::array<std::array<double, 2>, 2> lanes_m_{};  // Outwards, by side and then by end.
};

}  // namespace

void NearbyWalls::MoveTo(size_t step) {
  const Gate& entry = corridor_.gates[step];
  const Gate& exit = corridor_.gates[corridor_.Next(step)];
  const Vec3 along = DirectionOr(exit.middle - entry.middle, entry.Forward());
  // An interface may stand upright on a hill, so a long step's own slope counts.
  const bool is_long = corridor_.StepM(step) > entry.width_m / 4;
  const Vec3 up = DirectionOr(entry.up + exit.up, entry.up);
  origin_ = entry.middle;
  right_ = DirectionOr(Cross(up, along), entry.right);
  look_ = is_long ? along : Cross(right_, up);

  const size_t count = corridor_.steps.size();
  const auto wrapped = [&](size_t at) { return at < count ? at : at - count; };
  const auto steps_within_reach = [&](bool ahead) {
    const size_t most = corridor_.loop ? count / 2 : ahead ? count - 1 - step : step;
    size_t gone = 0;
    for (double left_m = 1.5 * std::max(entry.width_m, exit.width_m); gone < most && left_m > 0;) {
      ++gone;
      left_m -= corridor_.StepM(wrapped(ahead ? step + gone : step + count - gone));
    }
    return gone;
  };
  const size_t behind = steps_within_reach(false);
  const size_t total = behind + 1 + steps_within_reach(true);
  for (const int side : {0, 1}) {
    const auto flat = [&](size_t gate) {
      const Vec3 point = corridor_.gates[gate].Wall(side) - origin_;
      return std::pair(Dot(point, right_), Dot(point, look_));
    };
    walls_[side].clear();
    size_t at = wrapped(step + count - behind);
    std::pair from = flat(at);
    for (size_t i = 0; i < total; ++i, at = wrapped(at + 1)) {
      const std::pair to = flat(corridor_.Next(at));
      const double x = to.first - from.first;
      const double z = to.second - from.second;
      if (corridor_.IsOwn(at))
        walls_[side].push_back({from.first, from.second, x, z, 1 / (x * x + z * z + 1e-18)});
      from = to;
    }
  }
}

NearbyWalls::Nearest NearbyWalls::FindBetween(const Vec3& point, int side, const Nearest& a,
                                              const Nearest& b) const {
  return Find(point, side, std::max<size_t>(std::min(a.segment, b.segment), 1) - 1,
              std::min(std::max(a.segment, b.segment) + 2, walls_[side].size()));
}

NearbyWalls::Nearest NearbyWalls::Find(const Vec3& point, int side, size_t first,
                                       size_t end) const {
  const double point_x = Dot(point - origin_, right_);
  const double point_z = Dot(point - origin_, look_);
  double least = kInfinity;
  size_t nearest = first;
  for (size_t i = first; i < end; ++i) {
    const Segment& wall = walls_[side][i];
    double x = point_x - wall.x;
    double z = point_z - wall.z;
    const double share =
        std::clamp((x * wall.along_x + z * wall.along_z) * wall.per_square, 0.0, 1.0);
    x -= share * wall.along_x;
    z -= share * wall.along_z;
    const double squared = x * x + z * z;
    nearest = squared < least ? i : nearest;
    least = std::min(least, squared);
  }
  return {std::sqrt(least), nearest};
}

std::vector<Clearance> ClearancesOf(const RouteView& route_view, int line, const Corridor& corridor,
                                    double margin_m) {
  const double spacing_m = std::max(margin_m / 4, corridor.width_m / 100);
  std::vector<Clearance> clearances;
  clearances.reserve(std::min(4 * corridor.steps.size(), size_t{1} << 16));
  double last_m = -kInfinity;
  double gathered_m = -kInfinity;
  NearbyWalls walls(corridor);
  for (size_t step = 0; step < corridor.steps.size(); ++step) {
    const Gate& entry = corridor.gates[step];
    const Gate& exit = corridor.gates[corridor.Next(step)];
    if (!corridor.IsOwn(step) || !(corridor.Moves(step) || (entry.chosen && exit.chosen))) continue;
    if (entry.station_m + corridor.StepM(step) - last_m < spacing_m && !entry.HasLane()) continue;
    CheckInterruptionSometimes();
    last_m = entry.station_m;
    const LineCurve curve(route_view, corridor.steps[step], line);
    // Short steps share their walls.
    if (entry.station_m + corridor.StepM(step) - gathered_m > entry.width_m / 4) {
      walls.MoveTo(step);
      gathered_m = entry.station_m;
    }
    const double pieces = std::clamp(std::ceil(curve.ChordM() / spacing_m), 1.0, 256.0);
    StepClearances(corridor, step, walls, curve).AddTo(clearances, static_cast<int>(pieces));
  }
  return clearances;
}

}  // namespace trackd
