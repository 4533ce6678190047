#include "core/formats/base/writing.h"
#include "core/geometry/triangle.h"
#include "core/road/line/line_curve.h"

namespace trackd {
namespace {

constexpr double kShareOfWidth = 0.005;

// The walls of a path, in plan, and a search for their nearest point.
class PlanWall {
 public:
  PlanWall(std::vector<Vec3> points, bool closed) : points_(std::move(points)) {
    points_.push_back(closed ? points_.front() : points_.back());
    std::vector<Box> boxes(points_.size() - 1);
    for (size_t i = 0; i < boxes.size(); ++i) {
      boxes[i].Add(points_[i]);
      boxes[i].Add(points_[i + 1]);
    }
    tree_ = BoxTree(boxes);
  }

  // The distance, and the index of the point that the nearest piece starts at.
  std::pair<double, size_t> Nearest(const Vec3& point) const {
    BoxTree::Search search(tree_, point);
    std::pair<double, size_t> best{kInfinity, 0};
    tree_.Visit(search, [&](std::uint32_t i) {
      best = std::min<std::pair<double, size_t>>(
          best, {std::sqrt(SquaredDistanceToSegment(points_[i], points_[i + 1], point)), i});
      search.Narrow(static_cast<float>(best.first));
    });
    return best;
  }

 private:
  std::vector<Vec3> points_;
  BoxTree tree_;
};

class RowMaker {
 public:
  RowMaker(const Road& road, std::uint32_t path, int line, bool banked)
      : road_(road),
        route_view_(RouteThrough(road, path)),
        path_(road.paths()[path]),
        line_(line),
        banked_(banked) {
    made_.places = PlacesAlong(road, path, kInfinity);
  }

  EdgeRows Run(double longest_closing_m) {
    // Rows in one step of a coarse loop would skew its neighbours', so all its steps get them.
    const Step& last = road_.steps()[path_.end_step - 1];
    if (path_.path->closed && last.length_m > longest_closing_m)
      made_.places = PlacesAlong(road_, last.path, longest_closing_m);
    constexpr int kMaxRounds = 12;
    for (int round = 1;; ++round) {
      Measure();
      std::vector<bool> coarse = Judge();
      if (path_.path->closed &&
          Distance(made_.rows.back().point, made_.rows.front().point) > longest_closing_m)
        coarse.back() = true;
      const bool enough = made_.rows.size() > 16 * size_t{path_.end - path_.first} + 256;
      if (round == kMaxRounds || enough || std::ranges::count(coarse, true) == 0)
        return std::move(made_);
      Grade(coarse);
      Halve(coarse);
    }
  }

 private:
  // `side` is -1 for the left wall and 1 for the right.
  Vec3 Corner(Slot slot, double side) const {
    return Horizontal(road_.middles()[slot] + road_.sections()[slot].half * side);
  }

  bool Folds(StepIndex index, double side) const {
    if (index == kNone) return false;
    const Step& step = road_.steps()[index];
    return Dot(Corner(step.to, side) - Corner(step.from, side),
               road_.middles()[step.to] - road_.middles()[step.from]) < 0;
  }

  // How many times `out` it is from `point` to the wall, in plan: to the piece of it that is
  // nearest along the road, or else to abreast of the row's own.
  double Reach(const Place& place, const Vec3& point, const Vec3& out, double side) const {
    const Vec3 own = Horizontal(road_.MiddleAt(place) + road_.HalfAt(place) * side) - point;
    const double abreast = std::max(0.0, Dot(own, out) / std::max(SquaredLength(out), 1e-6));
    if (Length(own - out * abreast) < 1e-6) return abreast;
    std::pair<double, double> best{kInfinity, abreast};
    const auto cross = [&](StepIndex step, double gap_m) {
      const Vec3 from = Corner(road_.steps()[step].from, side) - point;
      const Vec3 to = Corner(road_.steps()[step].to, side) - point;
      const double before = Cross(out, from).y;
      const double after = Cross(out, to).y;
      if (before * after <= 0 && before != after && !Folds(step, side)) {
        const double reach =
            Dot(Lerp(from, to, before / (before - after)), out) / SquaredLength(out);
        if (reach > -1e-6 && reach < 1.5 * road_.WidthM(step))
          best = std::min(best, {gap_m, std::max(0.0, reach)});
      }
      return gap_m < std::min(best.first, road_.WidthM(step));
    };
    cross(place.step, 0);
    for (const bool forwards : {true, false}) route_view_.Walk(place, forwards, cross);
    return best.second;
  }

  void Measure() {
    std::vector<CenterlineRow>& rows = made_.rows;
    rows.clear();
    for (const Place& place : made_.places) {
      const Step& step = road_.steps()[place.step];
      const Vec3 up =
          Lerp(road_.sections()[step.from].up, road_.sections()[step.to].up, place.share);
      rows.push_back({LineCurve(route_view_, place.step, line_).AtShare(place.share), 1, 1,
                      banked_ ? DirectionOr(up, kUp) : kUp});
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      const Vec3 right = Horizontal(InterfaceOfRow(rows, i, path_.path->closed).right());
      rows[i].right_m = Reach(made_.places[i], Horizontal(rows[i].point), right, 1);
      rows[i].left_m = std::max(Reach(made_.places[i], Horizontal(rows[i].point), -right, -1),
                                1e-6 - rows[i].right_m);
    }
  }

  // For each row, whether the wall from it to the next cuts a corner.
  std::vector<bool> Judge() {
    std::vector<bool> coarse(made_.rows.size());
    made_.strays_m = 0;
    for (const double side : {-1.0, 1.0}) {
      std::vector<Vec3> points;
      points.reserve(made_.rows.size());
      for (size_t i = 0; i < made_.rows.size(); ++i)
        points.push_back(
            Horizontal(InterfaceOfRow(made_.rows, i, path_.path->closed).PointAt((1 + side) / 2)));
      JudgeMiddles(points, side, coarse);
      const PlanWall wall(std::move(points), path_.path->closed);
      for (Slot slot = path_.first; slot < path_.end; ++slot) {
        const Section& section = road_.sections()[slot];
        if (Folds(section.in, side) || Folds(section.out, side)) continue;
        const auto [off_m, row] = wall.Nearest(Corner(slot, side));
        made_.strays_m = std::max(made_.strays_m, off_m);
        // No row can reach the corners of an open end that is skewed.
        const bool is_end = !path_.path->closed && (slot == path_.first || slot + 1 == path_.end);
        if (!is_end && off_m > kShareOfWidth * section.iface->width_m) coarse[row] = true;
      }
    }
    return coarse;
  }

  // Where rows fan across each other, a piece of the new wall may cut a corner that another
  // reaches.
  void JudgeMiddles(const std::vector<Vec3>& points, double side, std::vector<bool>& coarse) const {
    std::vector<Vec3> corners;
    for (Slot slot = path_.first; slot < path_.end; ++slot) corners.push_back(Corner(slot, side));
    const PlanWall wall(std::move(corners), path_.path->closed);
    for (size_t i = 0; i + (path_.path->closed ? 0 : 1) < points.size(); ++i) {
      const auto [off_m, index] =
          wall.Nearest(Lerp(points[i], points[(i + 1) % points.size()], 0.5));
      const Section& section = road_.sections()[path_.first + index];
      if (off_m > kShareOfWidth * section.iface->width_m && !Folds(section.in, side) &&
          !Folds(section.out, side))
        coarse[i] = true;
    }
  }

  // A row is square to the chord between its neighbours, so one long piece beside it sets its
  // direction, however short the other gets.
  void Grade(std::vector<bool>& coarse) const {
    const size_t count = coarse.size();
    const auto length_m = [&](size_t i) {
      return Distance(made_.rows[i].point, made_.rows[(i + 1) % count].point);
    };
    const std::vector<bool> marked = coarse;
    for (size_t i = 0; i < count; ++i) {
      for (const size_t other : {(i + 1) % count, (i + count - 1) % count}) {
        if (marked[i] && length_m(other) > 1.5 * length_m(i)) coarse[other] = true;
      }
    }
  }

  void Halve(const std::vector<bool>& coarse) {
    std::vector<Place> places;
    for (size_t i = 0; i < coarse.size(); ++i) {
      const Place& place = places.emplace_back(made_.places[i]);
      const bool last = i + 1 == coarse.size();
      const double end =
          !last && made_.places[i + 1].step == place.step ? made_.places[i + 1].share : 1;
      if (coarse[i] && (!last || path_.path->closed))
        places.push_back({place.step, (place.share + end) / 2});
    }
    made_.places = std::move(places);
  }

  const Road& road_;
  RouteView route_view_;
  const PathLayout& path_;
  int line_;
  bool banked_;
  EdgeRows made_;
};

}  // namespace

EdgeRows RowsOf(const Road& road, std::uint32_t path, int line, bool banked,
                double longest_closing_m) {
  // A row's distances cannot be negative, so the line must keep between the walls.
  std::optional<Track> without_kerbs;
  bool left_kerbs = false;
  for (Slot slot = road.paths()[path].first; slot < road.paths()[path].end; ++slot) {
    if (!road.sections()[slot].iface->stored_edges) continue;
    Interface iface = *road.sections()[slot].iface;
    left_kerbs = left_kerbs || std::abs(iface.MatchingT(line) - 0.5) > 0.5;
    iface.SetEdges(kNoEdges);
    for (Node& node : iface.nodes) node.t = std::clamp(node.t, 0.0, 1.0);
    if (!without_kerbs) without_kerbs = road.track();
    without_kerbs->Replace(std::move(iface));
  }
  if (!without_kerbs) return RowMaker(road, path, line, banked).Run(longest_closing_m);
  EdgeRows rows = RowsOf(Road(*std::move(without_kerbs)), path, line, banked, longest_closing_m);
  rows.left_kerbs = left_kerbs;
  return rows;
}

}  // namespace trackd
