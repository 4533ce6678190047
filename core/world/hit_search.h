// The inside of a shape cast: it narrows meshes, walls and bodies down to the few triangles and
// colliders that the shape may touch, and tests those exactly.
#pragma once

#include <optional>
#include <vector>

#include "core/world/cast.h"
#include "core/world/probe.h"

namespace trackd {

// Takes one probe through a scene's indexes, and gathers what it meets. Not thread-safe.
class HitSearch {
 public:
  // `probe` must outlive it, and `axes` places that in the world. With `ray_range_m`, the probe is
  // a ray of that range, and Embree may stand in for it.
  HitSearch(const Probe& probe, const Axes& axes, std::optional<double> ray_range_m)
      : probe_(probe), axes_(axes), ray_range_m_(ray_range_m) {}

  // One hit for the whole body, on its shield if it has one.
  std::optional<Hit> HitOn(const Body& body) const;

  // Every hit, nearest first, or only the first of them. Call just one of these, once.
  std::vector<Hit> All(const CastScene& scene, const CastFilter& filter);
  std::vector<Hit> Nearest(const CastScene& scene, const CastFilter& filter);

  // Whether something other than its own body is met before `hit`.
  bool Blocks(const CastScene& scene, const CastFilter& filter, const Hit& hit);

 private:
  struct Found {
    Hit hit;
    double rank = 0;
  };

  std::optional<Found> Meet(const Body& body) const;
  Found Place(Hit hit, const Contact& contact) const;
  void Keep(const Found& found);
  std::vector<Hit> Hits();

  void Search(const CastScene& scene, const CastFilter& filter);
  // `axes` places the probe in the mesh's space, and `like` has what all its hits have in common.
  void SearchMesh(const MeshScene& scene, const Axes& axes, LayerMask layers, Hit like);
  std::optional<Contact> SearchPart(const MeshScene& scene, std::uint32_t part, const Axes& axes,
                                    double limit) const;

  const Probe& probe_;
  Axes axes_;
  std::optional<double> ray_range_m_;
  bool all_ = false;
  BodyId target_ = kNoBody;
  double limit_ = kInfinity;  // No higher rank is of interest.
  std::uint64_t rays_ = 0;
  std::vector<Found> found_;
};

}  // namespace trackd
