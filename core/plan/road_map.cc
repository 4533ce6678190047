#include "core/plan/road_map.h"

#include <map>
#include <numeric>
#include <set>

#include "core/plan/median.h"

namespace trackd {
namespace {

// A wave is sent over the surface from one tile, and each stretch of its front is a post. The front
// splits where the road does, and so the posts are linked as the roads are.
struct Skeleton {
  std::vector<Post> posts;
  std::vector<std::set<int>> links;
};

Skeleton SkeletonOf(const Paving& paving, const Piece& piece, double band_m) {
  std::vector<TileIndex> rim;
  for (TileIndex tile = piece.first; tile < piece.end; ++tile) {
    if (std::ranges::count(paving[tile].neighbours, kNoTile) > 0) rim.push_back(tile);
  }
  const std::vector<double> depths_m = paving.DistancesM(piece, rim);
  const auto deepest = std::ranges::max_element(depths_m);
  const auto source = static_cast<TileIndex>(piece.first + (deepest - depths_m.begin()));
  std::vector<double> bands = paving.DistancesM(piece, {&source, 1});
  // The first band spans the road, so that the second is already in parts.
  for (double& band : bands)
    band = std::max(0.0, 1 + (band - 1.2 * *deepest - paving.tile_m()) / band_m);

  Skeleton skeleton;
  std::vector<int> post_of(piece.size(), -1);
  // The deepest, and of those the nearest to the middle of its band.
  const auto merit = [&](TileIndex at) {
    return depths_m[at] - paving.tile_m() * std::abs(std::fmod(bands[at], 1) - 0.5);
  };
  for (TileIndex seed = 0; seed < piece.size(); ++seed) {
    if (post_of[seed] >= 0 || bands[seed] == kInfinity) continue;
    const int post = post_of[seed] = static_cast<int>(skeleton.posts.size());
    skeleton.links.emplace_back();
    TileIndex best = seed;
    for (std::vector<TileIndex> pending = {seed}; !pending.empty();) {
      const TileIndex at = pending.back();
      pending.pop_back();
      if (merit(at) > merit(best)) best = at;
      for (const TileIndex neighbour : paving[piece.first + at].neighbours) {
        if (neighbour == kNoTile) continue;
        const TileIndex other = neighbour - piece.first;
        if (post_of[other] < 0 && std::floor(bands[other]) == std::floor(bands[at])) {
          post_of[other] = post;
          pending.push_back(other);
        } else if (post_of[other] >= 0 && post_of[other] != post) {
          skeleton.links[post].insert(post_of[other]);
          skeleton.links[post_of[other]].insert(post);
        }
      }
    }
    skeleton.posts.push_back(
        {paving[piece.first + best].footing, 2 * depths_m[best] + paving.tile_m()});
  }
  return skeleton;
}

// The runs of posts between those that do not have just two links. Their ends are posts' indexes.
std::vector<std::vector<int>> RunsOf(const Skeleton& skeleton) {
  const auto& links = skeleton.links;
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
  Leg leg{.ends = {run.front(), run.back()}};
  std::vector<double> widths_m;
  for (const int index : run) {
    const Post& post = skeleton.posts[index];
    if (!leg.posts.empty())
      leg.length_m += Distance(leg.posts.back().footing.point, post.footing.point);
    leg.posts.push_back(post);
    widths_m.push_back(post.width_m);
  }
  leg.width_m = Median(std::move(widths_m));
  return leg;
}

// Takes away the dead ends that are only bays or corners, and the arms too thin to be a road.
// Returns whether there were any.
bool Prune(Skeleton& skeleton, double width_m) {
  std::vector<std::vector<int>> spurs;
  for (std::vector<int>& run : RunsOf(skeleton)) {
    if (skeleton.links[run.front()].size() == 1) std::ranges::reverse(run);
    if (skeleton.links[run.front()].size() < 3) continue;
    const Leg leg = LegOf(skeleton, run);
    const bool is_dead_end = skeleton.links[run.back()].size() == 1;
    const bool is_bay = is_dead_end && leg.length_m < 1.5 * leg.posts.front().width_m;
    const bool is_sliver = run.size() > 2 &&
                           skeleton.posts[run[run.size() / 2]].width_m < width_m / 5 &&
                           (is_dead_end || leg.length_m < 1.5 * width_m);
    if (is_bay || is_sliver) spurs.push_back(std::move(run));
  }
  for (const std::vector<int>& run : spurs) {
    for (size_t i = 1; i < run.size(); ++i) {
      skeleton.links[run[i - 1]].erase(run[i]);
      skeleton.links[run[i]].erase(run[i - 1]);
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

RoadMap MapOf(const Paving& paving, const Piece& piece) {
  RoadMap map{.width_m = paving.tile_m() * Paving::kTilesInWidth};
  Skeleton skeleton = SkeletonOf(paving, piece, map.width_m / 2);
  for (int round = 0; round < 8 && Prune(skeleton, map.width_m);) ++round;

  std::vector<int> parents(skeleton.posts.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](int post) {
    while (parents[post] != post) post = parents[post] = parents[parents[post]];
    return post;
  };
  for (const std::vector<int>& run : RunsOf(skeleton)) {
    Leg leg = LegOf(skeleton, run);
    const bool is_inner =
        skeleton.links[run.front()].size() > 2 && skeleton.links[run.back()].size() > 2;
    // Two roads that cross at a shallow angle overlap for some way, and are wider there than
    // either.
    const double widths = leg.length_m / map.width_m;
    if (is_inner && (widths < 1.5 || (widths < 8 && leg.width_m > 1.1 * map.width_m))) {
      parents[root(run.front())] = root(run.back());
    } else {
      map.legs.push_back(std::move(leg));
    }
  }
  std::map<int, int> numbers;
  for (int index = 0; std::cmp_less(index, map.legs.size()); ++index) {
    for (const int end : {0, 1}) {
      int& junction = map.legs[index].ends[end];
      junction = numbers.try_emplace(root(junction), numbers.size()).first->second;
      map.junctions.resize(numbers.size());
      map.junctions[junction].push_back({index, end});
    }
  }
  return map;
}

}  // namespace trackd
