#include "core/trace/road_map.h"

#include <map>
#include <numeric>
#include <set>

#include "core/base/interruption.h"
#include "core/numerics/median.h"

namespace trackd {
namespace {

// The runs of vertices between those that do not have just two links. Their ends are vertices'
// indexes.
std::vector<std::vector<int>> RunsOf(const Skeleton& skeleton) {
  const auto& links = skeleton.links();
  std::vector<std::vector<int>> runs;
  std::set<std::pair<int, int>> walked;
  const auto walk_from = [&](int start) {
    for (const int second : links[start]) {
      if (walked.contains({start, second})) continue;
      std::vector<int>& run = runs.emplace_back(std::vector{start, second});
      while (links[run.back()].size() == 2 && run.back() != start) {
        const std::set<int>& both = links[run.back()];
        run.push_back(*both.begin() != run[run.size() - 2] ? *both.begin() : *both.rbegin());
      }
      walked.emplace(run.back(), run[run.size() - 2]);
    }
  };
  for (int vertex = 0; std::cmp_less(vertex, links.size()); ++vertex) {
    if (links[vertex].size() != 2) walk_from(vertex);
  }
  for (int vertex = 0; runs.empty() && std::cmp_less(vertex, links.size()); ++vertex)
    walk_from(vertex);
  return runs;
}

RoadSegment SegmentOf(const Skeleton& skeleton, const std::vector<int>& run) {
  RoadSegment segment;
  std::vector<double> widths_m;
  for (const int index : run) {
    const SkeletonVertex& vertex = skeleton.vertices()[index];
    if (!segment.vertices.empty())
      segment.length_m += Distance(segment.vertices.back().ground.point, vertex.ground.point);
    segment.vertices.push_back(vertex);
    widths_m.push_back(vertex.width_m);
  }
  segment.width_m = Median(std::move(widths_m));
  return segment;
}

// Whether the end of a run lies in a corner of the open ground round some vertex near its start.
bool IsCornered(const Skeleton& skeleton, const std::vector<int>& run) {
  constexpr size_t kMaxVertices = 32;
  const Vec3& tip = skeleton.vertices()[run.back()].ground.point;
  std::vector<int> nearby = {run.front()};
  for (size_t i = 0; i < std::min(kMaxVertices, nearby.size()); ++i) {
    const SkeletonVertex& vertex = skeleton.vertices()[nearby[i]];
    if (Distance(vertex.ground.point, tip) < vertex.width_m) return true;
    for (const int other : skeleton.links()[nearby[i]]) {
      if (other != run[1] && std::ranges::count(nearby, other) == 0) nearby.push_back(other);
    }
  }
  return false;
}

// Takes away the dead ends that are only bays or corners, and the arms too thin to be a road.
// Returns whether there were any.
bool Prune(Skeleton& skeleton, double width_m) {
  std::vector<std::vector<int>> spurs;
  for (std::vector<int>& run : RunsOf(skeleton)) {
    if (skeleton.links()[run.front()].size() == 1) std::ranges::reverse(run);
    if (skeleton.links()[run.front()].size() < 3) continue;
    const RoadSegment segment = SegmentOf(skeleton, run);
    const bool is_dead_end = skeleton.links()[run.back()].size() == 1;
    const bool is_bay =
        is_dead_end && (segment.length_m < 1.5 * segment.vertices.front().width_m ||
                        (segment.length_m < 6 * width_m && IsCornered(skeleton, run)));
    const bool is_sliver = run.size() > 2 &&
                           skeleton.vertices()[run[run.size() / 2]].width_m < width_m / 5 &&
                           (is_dead_end || segment.length_m < 1.5 * width_m);
    if (is_bay || is_sliver) spurs.push_back(std::move(run));
  }
  for (const std::vector<int>& run : spurs) {
    for (size_t i = 1; i < run.size(); ++i) {
      skeleton.Unlink(run[i - 1], run[i]);
    }
  }
  return !spurs.empty();
}

}  // namespace

Vec3 RoadSegment::PointFrom(int end, double distance_m) const {
  const auto point = [&](size_t i) {
    return vertices[end == 0 ? i : vertices.size() - 1 - i].ground.point;
  };
  for (size_t i = 1; i < vertices.size(); ++i) {
    const double step_m = Distance(point(i - 1), point(i));
    if (distance_m < step_m) return Lerp(point(i - 1), point(i), distance_m / step_m);
    distance_m -= step_m;
  }
  return point(vertices.size() - 1);
}

std::vector<SkeletonVertex> RoadMap::Between(const Arm& from, const Arm& to) const {
  // Breadth first from `to`, so each tip learns the inner segment that leads there.
  const int start = segments[from.segment].EndVertex(from.end);
  const int goal = segments[to.segment].EndVertex(to.end);
  std::map<int, Arm> onward = {{goal, {}}};
  std::vector<int> front = {goal};
  for (size_t next = 0; next < front.size() && !onward.contains(start); ++next) {
    CheckInterruptionSometimes();
    for (int index = 0; std::cmp_less(index, inner_segments.size()); ++index) {
      const std::array tips = {inner_segments[index].EndVertex(0),
                               inner_segments[index].EndVertex(1)};
      for (const int end : {0, 1}) {
        if (tips[1 - end] == front[next] && onward.try_emplace(tips[end], Arm{index, end}).second)
          front.push_back(tips[end]);
      }
    }
  }
  std::vector<SkeletonVertex> vertices;
  for (int tip = start; tip != goal;) {
    const Arm arm = onward.at(tip);
    std::ranges::copy(inner_segments[arm.segment].VerticesFrom(arm.end),
                      std::back_inserter(vertices));
    tip = inner_segments[arm.segment].EndVertex(1 - arm.end);
  }
  return vertices;
}

RoadMap MapOf(Skeleton& skeleton) {
  RoadMap map{.width_m = skeleton.width_m()};
  for (int round = 0; round < 8 && Prune(skeleton, map.width_m);) ++round;

  std::vector<int> parents(skeleton.vertices().size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](int vertex) {
    while (parents[vertex] != vertex) vertex = parents[vertex] = parents[parents[vertex]];
    return vertex;
  };
  for (const std::vector<int>& run : RunsOf(skeleton)) {
    RoadSegment segment = SegmentOf(skeleton, run);
    const bool is_inner =
        skeleton.links()[run.front()].size() > 2 && skeleton.links()[run.back()].size() > 2;
    // Two roads that cross at a shallow angle overlap for some way, and are wider there than
    // either.
    const double widths = segment.length_m / map.width_m;
    if (is_inner && (widths < 1.5 || (widths < 8 && segment.width_m > 1.1 * map.width_m))) {
      parents[root(run.front())] = root(run.back());
      map.inner_segments.push_back(std::move(segment));
    } else {
      map.segments.push_back(std::move(segment));
    }
  }
  std::map<int, int> numbers;
  for (int index = 0; std::cmp_less(index, map.segments.size()); ++index) {
    for (const int end : {0, 1}) {
      RoadSegment& segment = map.segments[index];
      const int junction = segment.ends[end] =
          numbers.try_emplace(root(segment.EndVertex(end)), numbers.size()).first->second;
      map.junctions.resize(numbers.size());
      map.junctions[junction].push_back({index, end});
    }
  }
  return map;
}

}  // namespace trackd
