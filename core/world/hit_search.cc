#include "core/world/hit_search.h"

#include <map>
#include <tuple>

#include "core/base/interruption.h"
#include "core/world/mesh_rays.h"
#include "core/world/triangle_index.h"

namespace trackd {

HitSearch::Found HitSearch::Place(Hit hit, const Contact& contact) const {
  hit.distance_m = contact.distance_m;
  hit.point = axes_.ToWorld(contact.point);
  hit.normal = axes_.TurnToWorld(contact.normal);
  return {hit, contact.rank()};
}

void HitSearch::Keep(const Found& found) {
  if (found.rank > limit_) return;
  if (!all_ && found.rank < limit_) {
    found_.clear();
    limit_ = found.rank;
  }
  found_.push_back(found);
}

std::optional<HitSearch::Found> HitSearch::Meet(const Body& body) const {
  CheckInterruptionSometimes();
  Hit hit{.kind = Hit::Kind::kBody, .layer = body.layer, .body = body.id};
  std::optional<Contact> best;
  std::optional<std::uint32_t> first_shield;
  for (std::uint32_t i = 0; i < body.colliders.size(); ++i) {
    const Collider& collider = body.colliders[i];
    if (collider.shield && !first_shield) first_shield = i;
    if (hit.shield && !collider.shield) continue;
    const Pose pose = PoseOf(body, collider);
    const std::optional<Contact> contact =
        collider.shape == Collider::Shape::kSphere
            ? probe_.MeetBall(axes_.ToLocal(pose.position), collider.radius_m)
            : probe_.MeetBlock(axes_.ToLocal(Axes::Of(pose)), collider.size_m / 2);
    if (contact && (!best || collider.shield != hit.shield || contact->rank() < best->rank())) {
      best = contact;
      hit.collider = i;
      hit.shield = collider.shield;
    }
  }
  if (!best) return std::nullopt;
  if (!hit.shield && first_shield) {
    hit.collider = *first_shield;
    hit.shield = true;
  }
  return Place(hit, *best);
}

std::optional<Contact> HitSearch::SearchPart(const MeshScene& scene, std::uint32_t part,
                                             const Axes& axes, double limit) const {
  CheckInterruptionSometimes();
  const Mesh& mesh = scene.mesh();
  const TriangleIndex& index = scene.triangles();
  const std::uint32_t first = index.part(part).first_triangle;
  std::optional<Contact> best;
  index.TrianglesOf(part).Walk([&](const Box& box) { return probe_.LeastRank(axes, box); }, limit,
                               [&](std::uint32_t triangle) {
                                 const auto& [a, b, c] = mesh.triangles[first + triangle];
                                 const std::optional<Contact> contact = probe_.MeetTriangle(
                                     {axes.ToLocal(mesh.Vertex(a)), axes.ToLocal(mesh.Vertex(b)),
                                      axes.ToLocal(mesh.Vertex(c))});
                                 if (!contact || contact->rank() > limit) return;
                                 best = contact;
                                 limit = contact->rank();
                               });
  return best;
}

void HitSearch::SearchMesh(const MeshScene& scene, const Axes& axes, LayerMask layers, Hit like) {
  const auto keep = [&](std::uint32_t object, const Contact& contact) {
    like.object = object;
    like.layer = scene.LayerOf(object);
    Keep(Place(like, contact));
  };
  if (ray_range_m_ && !all_) {
    const double range_m = std::clamp(limit_, 0.0, *ray_range_m_);
    if (const auto hit = CastRay(scene, axes, range_m, layers, rays_))
      keep(hit->object, hit->contact);
    return;
  }
  const auto least = [&](const Box& box) { return probe_.LeastRank(axes, box); };
  if (!scene.HasAnyOf(layers) || least(scene.reach()) == kInfinity) return;
  const TriangleIndex& index = scene.triangles();
  std::map<std::uint32_t, Contact> nearest;  // By object, which may have several parts.
  double limit = limit_;
  index.parts().Walk(least, limit, [&](std::uint32_t part) {
    const std::uint32_t object = index.part(part).object;
    if ((layers.bits & LayerMask::Of(scene.LayerOf(object)).bits) == 0) return;
    const auto known = nearest.find(object);
    const std::optional<Contact> contact = SearchPart(
        scene, part, axes, known != nearest.end() ? std::min(limit, known->second.rank()) : limit);
    if (!contact) return;
    nearest[object] = *contact;
    if (!all_) limit = contact->rank();
  });
  for (const auto& [object, contact] : nearest) keep(object, contact);
}

void HitSearch::Search(const CastScene& scene, const CastFilter& filter) {
  if (scene.bodies != nullptr && !filter.skip_bodies) {
    scene.bodies->tree().Walk([&](const Box& box) { return probe_.LeastRank(axes_, box); }, limit_,
                              [&](std::uint32_t index) {
                                const Body& body = scene.bodies->bodies()[index];
                                if (!filter.Admits(body) || body.id == target_) return;
                                if (const std::optional<Found> found = Meet(body)) Keep(*found);
                              });
  }
  if (scene.walls != nullptr && scene.walls->scene() != nullptr && filter.AdmitsWalls()) {
    SearchMesh(*scene.walls->scene(), Axes::Of(scene.track_pose).ToLocal(axes_), filter.layers,
               {.kind = Hit::Kind::kWall});
    for (auto& [hit, rank] : found_) {
      if (hit.kind == Hit::Kind::kWall) hit.wall = scene.walls->IdOf(std::exchange(hit.object, 0));
    }
  }
  if (scene.world == nullptr) return;
  for (std::uint32_t i = 0; !filter.skip_meshes && i < scene.world->meshes().size(); ++i)
    SearchMesh(*scene.world->meshes()[i], axes_, filter.layers, {.mesh = i});
  scene.world->CountRays(rays_);
}

std::optional<Hit> HitSearch::HitOn(const Body& body) const {
  const std::optional<Found> found = Meet(body);
  return found ? std::optional(found->hit) : std::nullopt;
}

std::vector<Hit> HitSearch::Hits() {
  // Ties go by what was hit, so that the order does not depend on the indexes.
  const auto key = [](const Found& found) {
    const Hit& hit = found.hit;
    return std::tie(hit.distance_m, found.rank, hit.kind, hit.mesh, hit.object, hit.wall.path,
                    hit.wall.right, hit.body);
  };
  std::sort(found_.begin(), found_.end(),
            [&](const Found& a, const Found& b) { return key(a) < key(b); });
  std::vector<Hit> hits(all_ ? found_.size() : std::min<size_t>(found_.size(), 1));
  for (size_t i = 0; i < hits.size(); ++i) hits[i] = found_[i].hit;
  return hits;
}

std::vector<Hit> HitSearch::All(const CastScene& scene, const CastFilter& filter) {
  all_ = true;
  Search(scene, filter);
  return Hits();
}

std::vector<Hit> HitSearch::Nearest(const CastScene& scene, const CastFilter& filter) {
  Search(scene, filter);
  return Hits();
}

bool HitSearch::Blocks(const CastScene& scene, const CastFilter& filter, const Hit& hit) {
  if (hit.distance_m == 0) return false;
  target_ = hit.body;
  limit_ = RankOf(hit.distance_m, kMaxShapeM);
  Search(scene, filter);
  return !found_.empty() && found_[0].hit.distance_m < hit.distance_m - kTouchM;
}

}  // namespace trackd
