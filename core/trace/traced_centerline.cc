#include "core/trace/traced_centerline.h"

#include <deque>
#include <numeric>

#include "core/base/interruption.h"

namespace trackd {
namespace {

// The route of least cost wins. Costs are in radians of needless turning at junctions:
//   cost = sum of junction costs + (kOpenCost if it is no loop) - kLengthWorth * ln(length)
constexpr double kLengthWorth = 4;  // Of a centreline that is e times as long.
constexpr double kOpenCost = 7;     // So a loop beats an open road up to six times its length.
constexpr double kWidthCost = 3;    // Of going on along a road e times as wide, or as narrow.
constexpr double kDoublingBackCost = 2;

double AngleRad(const Vec3& a, const Vec3& b) {
  return std::atan2(std::abs(Cross(a, b).y), Dot(Horizontal(a), Horizontal(b)));
}

double CostOfPassing(const RoadMap& map, const Arm& in, const Arm& out) {
  CheckInterruptionSometimes();
  const RoadSegment& from = map.segments[in.segment];
  const RoadSegment& to = map.segments[out.segment];
  const auto point = [&](const Arm& arm, double share) {
    const RoadSegment& segment = map.segments[arm.segment];
    return segment.PointFrom(arm.end, share * std::min(segment.length_m / 2, 8 * map.width_m));
  };
  const std::array points = {point(in, 1),    point(in, 0.6),  point(in, 0.2),
                             point(out, 0.2), point(out, 0.6), point(out, 1)};
  double cost = kWidthCost * std::abs(std::log(to.width_m / from.width_m));
  for (size_t i = 2; i < points.size(); ++i)
    cost += AngleRad(points[i - 1] - points[i - 2], points[i] - points[i - 1]);
  return cost +
         (AngleRad(points[2] - points[1], points[4] - points[3]) > 2.2 ? kDoublingBackCost : 0);
}

// Depth first, the likeliest turning first, for a bounded number of tries from each segment.
class CenterlineSearch {
 public:
  explicit CenterlineSearch(const RoadMap& map) : map_(map), used_(map.segments.size()) {}

  void From(int segment) {
    tries_left_ = 20'000;
    arms_ = {{segment, 0}};
    used_[segment] = true;
    Extend(true, 0, map_.segments[segment].length_m);
    used_[segment] = false;
  }

  // The arm by which it enters each of its segments.
  const std::deque<Arm>& best() const { return best_; }
  bool closed() const { return closed_; }

 private:
  void Consider(bool closed, double cost, double length_m) {
    cost += (closed ? 0 : kOpenCost) - kLengthWorth * std::log(length_m);
    if (cost >= least_ && !best_.empty()) return;
    least_ = cost;
    best_ = arms_;
    closed_ = closed;
  }

  // So that merging into a road costs as much as turning off it.
  double LeastCostInto(const Arm& out) const {
    double least = kInfinity;
    for (const Arm& in : map_.junctions[map_.JunctionOf(out)]) {
      if (in != out) least = std::min(least, CostOfPassing(map_, in, out));
    }
    return least;
  }

  // It goes on ahead until it is stuck, and then on from its other end.
  void Extend(bool ahead, double cost, double length_m) {
    constexpr size_t kMaxSegments = 2000;
    --tries_left_;
    const Arm in = ahead ? arms_.back().Opposite() : arms_.front();
    std::vector<std::pair<double, Arm>> turnings;
    for (const Arm& out : map_.junctions[map_.JunctionOf(in)]) {
      if (out != in) turnings.emplace_back(CostOfPassing(map_, in, out), out);
    }
    std::ranges::sort(turnings);
    bool is_stuck = true;
    for (const auto& [own, out] : turnings) {
      const double total = cost + own - std::min(turnings[0].first, LeastCostInto(out));
      if (ahead && out == arms_.front()) Consider(true, total, length_m);
      if (used_[out.segment] || tries_left_ <= 0 || arms_.size() >= kMaxSegments) continue;
      is_stuck = false;
      used_[out.segment] = true;
      ahead ? arms_.push_back(out) : arms_.push_front(out.Opposite());
      Extend(ahead, total, length_m + map_.segments[out.segment].length_m);
      ahead ? arms_.pop_back() : arms_.pop_front();
      used_[out.segment] = false;
    }
    if (is_stuck) ahead ? Extend(false, cost, length_m) : Consider(false, cost, length_m);
  }

  const RoadMap& map_;
  std::vector<bool> used_;
  std::deque<Arm> arms_;
  int tries_left_ = 0;
  std::deque<Arm> best_;
  double least_ = kInfinity;
  bool closed_ = false;
};

std::vector<int> SegmentsToStartFrom(const RoadMap& map, const std::optional<Vec3>& through) {
  std::vector<std::pair<double, int>> ranked;
  for (const RoadSegment& segment : map.segments) {
    double rank = through ? kInfinity : -segment.length_m * segment.width_m;
    for (size_t i = 0; through && i < segment.vertices.size(); ++i)
      rank = std::min(rank, Distance(segment.vertices[i].ground.point, *through));
    ranked.emplace_back(rank, ranked.size());
  }
  std::ranges::sort(ranked);
  std::vector<int> segments;
  for (size_t i = 0; i < std::min<size_t>(through ? 1 : 16, ranked.size()); ++i)
    segments.push_back(ranked[i].second);
  return segments;
}

// The skeleton's vertices stray into every bay and side road, so the way through them is found
// anew.
TracedCenterline Straightened(const Skeleton& skeleton, TracedCenterline centerline) {
  // A loop is cut open away from its junctions: its first segment is a long one, or the one asked
  // for.
  const size_t count = centerline.vertices.size();
  const size_t first = !centerline.closed              ? 0
                       : centerline.side_roads.empty() ? count / 2
                                                       : centerline.side_roads[0].vertex / 2;
  std::vector<int> numbers;
  std::vector<int> places(count);
  for (size_t i = 0; i < count + (centerline.closed ? 1 : 0); ++i) {
    const size_t at = (first + i) % count;
    if (numbers.empty() || numbers.back() != centerline.vertices[at].number)
      numbers.push_back(centerline.vertices[at].number);
    places[at] = static_cast<int>(numbers.size()) - 1;
  }
  centerline.vertices = skeleton.CentralPath(numbers);
  for (TracedCenterline::SideRoad& side_road : centerline.side_roads)
    side_road.vertex = std::ranges::lower_bound(centerline.vertices, places[side_road.vertex], {},
                                                &SkeletonVertex::number) -
                       centerline.vertices.begin();
  return centerline;
}

}  // namespace

TracedCenterline ChooseCenterline(const Skeleton& skeleton, const RoadMap& map,
                                  const std::optional<Vec3>& through) {
  CenterlineSearch search(map);
  for (const int segment : SegmentsToStartFrom(map, through)) search.From(segment);
  const std::deque<Arm>& arms = search.best();
  std::vector<bool> taken(map.segments.size());
  for (const Arm& arm : arms) taken[arm.segment] = true;

  TracedCenterline centerline{.closed = search.closed()};
  for (size_t i = 0; i < arms.size(); ++i) {
    std::ranges::copy(map.segments[arms[i].segment].VerticesFrom(arms[i].end),
                      std::back_inserter(centerline.vertices));
    if (i + 1 == arms.size() && !centerline.closed) break;
    const Arm in = arms[i].Opposite();
    const Arm out = arms[(i + 1) % arms.size()];
    const std::vector<SkeletonVertex> between = map.Between(in, out);
    const size_t middle = centerline.vertices.size() - 1 + between.size() / 2;
    std::ranges::copy(between, std::back_inserter(centerline.vertices));
    for (const Arm& other : map.junctions[map.JunctionOf(in)]) {
      if (other == in || other == out) continue;
      const RoadSegment& segment = map.segments[other.segment];
      centerline.side_roads.push_back(
          {middle, segment.PointFrom(other.end, std::min(segment.length_m / 2, 1.5 * map.width_m)),
           taken[other.segment]});
    }
  }
  return Straightened(skeleton, std::move(centerline));
}

}  // namespace trackd
