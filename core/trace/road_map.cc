#include "core/trace/road_map.h"

#include <map>
#include <numeric>
#include <set>

#include "core/base/interruption.h"
#include "core/numerics/median.h"

namespace trackd {
namespace {

// The runs of posts between those that do not have just two links. Their ends are posts' indexes.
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
  for (int post = 0; std::cmp_less(post, links.size()); ++post) {
    if (links[post].size() != 2) walk_from(post);
  }
  for (int post = 0; runs.empty() && std::cmp_less(post, links.size()); ++post) walk_from(post);
  return runs;
}

Leg LegOf(const Skeleton& skeleton, const std::vector<int>& run) {
  Leg leg;
  std::vector<double> widths_m;
  for (const int index : run) {
    const Post& post = skeleton.posts()[index];
    if (!leg.posts.empty())
      leg.length_m += Distance(leg.posts.back().footing.point, post.footing.point);
    leg.posts.push_back(post);
    widths_m.push_back(post.width_m);
  }
  leg.width_m = Median(std::move(widths_m));
  return leg;
}

// Whether the end of a run lies in a corner of the open ground round some post near its start.
bool IsCornered(const Skeleton& skeleton, const std::vector<int>& run) {
  constexpr size_t kMaxPosts = 32;
  const Vec3& tip = skeleton.posts()[run.back()].footing.point;
  std::vector<int> near = {run.front()};
  for (size_t i = 0; i < std::min(kMaxPosts, near.size()); ++i) {
    const Post& post = skeleton.posts()[near[i]];
    if (Distance(post.footing.point, tip) < post.width_m) return true;
    for (const int other : skeleton.links()[near[i]]) {
      if (other != run[1] && std::ranges::count(near, other) == 0) near.push_back(other);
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
    const Leg leg = LegOf(skeleton, run);
    const bool is_dead_end = skeleton.links()[run.back()].size() == 1;
    const bool is_bay = is_dead_end && (leg.length_m < 1.5 * leg.posts.front().width_m ||
                                        (leg.length_m < 6 * width_m && IsCornered(skeleton, run)));
    const bool is_sliver = run.size() > 2 &&
                           skeleton.posts()[run[run.size() / 2]].width_m < width_m / 5 &&
                           (is_dead_end || leg.length_m < 1.5 * width_m);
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

Vec3 Leg::PointFrom(int end, double distance_m) const {
  const auto point = [&](size_t i) {
    return posts[end == 0 ? i : posts.size() - 1 - i].footing.point;
  };
  for (size_t i = 1; i < posts.size(); ++i) {
    const double step_m = Distance(point(i - 1), point(i));
    if (distance_m < step_m) return Lerp(point(i - 1), point(i), distance_m / step_m);
    distance_m -= step_m;
  }
  return point(posts.size() - 1);
}

std::vector<Post> RoadMap::Between(const Arm& from, const Arm& to) const {
  // Breadth first from `to`, so each tip learns the inner leg that leads there.
  const int start = legs[from.leg].Tip(from.end);
  const int goal = legs[to.leg].Tip(to.end);
  std::map<int, Arm> onward = {{goal, {}}};
  std::vector<int> front = {goal};
  for (size_t next = 0; next < front.size() && !onward.contains(start); ++next) {
    CheckInterruptionSometimes();
    for (int index = 0; std::cmp_less(index, inner_legs.size()); ++index) {
      const std::array tips = {inner_legs[index].Tip(0), inner_legs[index].Tip(1)};
      for (const int end : {0, 1}) {
        if (tips[1 - end] == front[next] && onward.try_emplace(tips[end], Arm{index, end}).second)
          front.push_back(tips[end]);
      }
    }
  }
  std::vector<Post> posts;
  for (int tip = start; tip != goal;) {
    const Arm arm = onward.at(tip);
    std::ranges::copy(inner_legs[arm.leg].PostsFrom(arm.end), std::back_inserter(posts));
    tip = inner_legs[arm.leg].Tip(1 - arm.end);
  }
  return posts;
}

RoadMap MapOf(Skeleton& skeleton) {
  RoadMap map{.width_m = skeleton.width_m()};
  for (int round = 0; round < 8 && Prune(skeleton, map.width_m);) ++round;

  std::vector<int> parents(skeleton.posts().size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](int post) {
    while (parents[post] != post) post = parents[post] = parents[parents[post]];
    return post;
  };
  for (const std::vector<int>& run : RunsOf(skeleton)) {
    Leg leg = LegOf(skeleton, run);
    const bool is_inner =
        skeleton.links()[run.front()].size() > 2 && skeleton.links()[run.back()].size() > 2;
    // Two roads that cross at a shallow angle overlap for some way, and are wider there than
    // either.
    const double widths = leg.length_m / map.width_m;
    if (is_inner && (widths < 1.5 || (widths < 8 && leg.width_m > 1.1 * map.width_m))) {
      parents[root(run.front())] = root(run.back());
      map.inner_legs.push_back(std::move(leg));
    } else {
      map.legs.push_back(std::move(leg));
    }
  }
  std::map<int, int> numbers;
  for (int index = 0; std::cmp_less(index, map.legs.size()); ++index) {
    for (const int end : {0, 1}) {
      Leg& leg = map.legs[index];
      const int junction = leg.ends[end] =
          numbers.try_emplace(root(leg.Tip(end)), numbers.size()).first->second;
      map.junctions.resize(numbers.size());
      map.junctions[junction].push_back({index, end});
    }
  }
  return map;
}

}  // namespace trackd
