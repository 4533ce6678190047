#include "core/trace/traced_centerline.h"

#include <deque>
#include <numeric>

#include "core/base/interruption.h"

namespace trackd {
namespace {

// Costs are in radians of needless turning.
constexpr double kLengthWorth = 4;  // Of a trail that is e times as long.
constexpr double kOpenCost = 7;     // So a loop beats an open road up to six times its length.
constexpr double kWidthCost = 3;    // Of going on along a road e times as wide, or as narrow.
constexpr double kDoublingBackCost = 2;

double AngleRad(const Vec3& a, const Vec3& b) {
  return std::atan2(std::abs(Cross(a, b).y), Dot(Horizontal(a), Horizontal(b)));
}

double CostOfPassing(const RoadMap& map, const Arm& in, const Arm& out) {
  CheckInterruptionSometimes();
  const Leg& from = map.legs[in.leg];
  const Leg& to = map.legs[out.leg];
  const auto point = [&](const Arm& arm, double share) {
    const Leg& leg = map.legs[arm.leg];
    return leg.PointFrom(arm.end, share * std::min(leg.length_m / 2, 8 * map.width_m));
  };
  const std::array points = {point(in, 1),    point(in, 0.6),  point(in, 0.2),
                             point(out, 0.2), point(out, 0.6), point(out, 1)};
  double cost = kWidthCost * std::abs(std::log(to.width_m / from.width_m));
  for (size_t i = 2; i < points.size(); ++i)
    cost += AngleRad(points[i - 1] - points[i - 2], points[i] - points[i - 1]);
  return cost +
         (AngleRad(points[2] - points[1], points[4] - points[3]) > 2.2 ? kDoublingBackCost : 0);
}

// Depth first, the likeliest turning first, for a bounded number of tries from each leg.
class CenterlineSearch {
 public:
  explicit CenterlineSearch(const RoadMap& map) : map_(map), used_(map.legs.size()) {}

  void From(int leg) {
    tries_left_ = 20'000;
    arms_ = {{leg, 0}};
    used_[leg] = true;
    Extend(true, 0, map_.legs[leg].length_m);
    used_[leg] = false;
  }

  // The arm by which it enters each of its legs.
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
    constexpr size_t kMaxLegs = 2000;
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
      if (used_[out.leg] || tries_left_ <= 0 || arms_.size() >= kMaxLegs) continue;
      is_stuck = false;
      used_[out.leg] = true;
      ahead ? arms_.push_back(out) : arms_.push_front(out.Opposite());
      Extend(ahead, total, length_m + map_.legs[out.leg].length_m);
      ahead ? arms_.pop_back() : arms_.pop_front();
      used_[out.leg] = false;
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

std::vector<int> LegsToStartFrom(const RoadMap& map, const std::optional<Vec3>& through) {
  std::vector<std::pair<double, int>> ranked;
  for (const Leg& leg : map.legs) {
    double rank = through ? kInfinity : -leg.length_m * leg.width_m;
    for (size_t i = 0; through && i < leg.posts.size(); ++i)
      rank = std::min(rank, Distance(leg.posts[i].footing.point, *through));
    ranked.emplace_back(rank, ranked.size());
  }
  std::ranges::sort(ranked);
  std::vector<int> legs;
  for (size_t i = 0; i < std::min<size_t>(through ? 1 : 16, ranked.size()); ++i)
    legs.push_back(ranked[i].second);
  return legs;
}

// The skeleton's posts stray into every bay and side road, so the way through them is found anew.
TracedCenterline Straightened(const Skeleton& skeleton, TracedCenterline centerline) {
  // A loop is cut open away from its junctions: its first leg is a long one, or the one asked for.
  const size_t count = centerline.posts.size();
  const size_t first = !centerline.closed          ? 0
                       : centerline.mouths.empty() ? count / 2
                                                   : centerline.mouths[0].post / 2;
  std::vector<int> numbers;
  std::vector<int> places(count);
  for (size_t i = 0; i < count + (centerline.closed ? 1 : 0); ++i) {
    const size_t at = (first + i) % count;
    if (numbers.empty() || numbers.back() != centerline.posts[at].number)
      numbers.push_back(centerline.posts[at].number);
    places[at] = static_cast<int>(numbers.size()) - 1;
  }
  centerline.posts = skeleton.Thread(numbers);
  for (TracedCenterline::Mouth& mouth : centerline.mouths)
    mouth.post = std::ranges::lower_bound(centerline.posts, places[mouth.post], {}, &Post::number) -
                 centerline.posts.begin();
  return centerline;
}

}  // namespace

TracedCenterline ChooseCenterline(const Skeleton& skeleton, const RoadMap& map,
                                  const std::optional<Vec3>& through) {
  CenterlineSearch search(map);
  for (const int leg : LegsToStartFrom(map, through)) search.From(leg);
  const std::deque<Arm>& arms = search.best();
  std::vector<bool> taken(map.legs.size());
  for (const Arm& arm : arms) taken[arm.leg] = true;

  TracedCenterline centerline{.closed = search.closed()};
  for (size_t i = 0; i < arms.size(); ++i) {
    std::ranges::copy(map.legs[arms[i].leg].PostsFrom(arms[i].end),
                      std::back_inserter(centerline.posts));
    if (i + 1 == arms.size() && !centerline.closed) break;
    const Arm in = arms[i].Opposite();
    const Arm out = arms[(i + 1) % arms.size()];
    const std::vector<Post> between = map.Between(in, out);
    const size_t middle = centerline.posts.size() - 1 + between.size() / 2;
    std::ranges::copy(between, std::back_inserter(centerline.posts));
    for (const Arm& other : map.junctions[map.JunctionOf(in)]) {
      if (other == in || other == out) continue;
      const Leg& leg = map.legs[other.leg];
      centerline.mouths.push_back(
          {middle, leg.PointFrom(other.end, std::min(leg.length_m / 2, 1.5 * map.width_m)),
           taken[other.leg]});
    }
  }
  return Straightened(skeleton, std::move(centerline));
}

}  // namespace trackd
