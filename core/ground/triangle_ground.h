// The ground as a game has it: plain triangles, with no ray tracer.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/geometry/box_tree.h"
#include "core/geometry/pose.h"
#include "core/ground/ground.h"
#include "core/ground/surface_search.h"

namespace trackd {

// Some triangles of one layer, in world space.
struct GroundPatch {
  Triangle TriangleAt(size_t index) const;

  int layer = 0;
  Vec3 origin;
  std::vector<std::array<float, 3>> vertices;  // Measured from the origin.
  std::vector<std::array<std::uint32_t, 3>> triangles;
};

// Whether the layer and every index are in range, and every vertex is in bounds.
absl::Status CheckPatch(const GroundPatch& patch);

// Gives `take` all of some ground, a patch at a time.
using PatchSource = std::function<void(absl::FunctionRef<void(const GroundPatch&)> take)>;

// Its first snap builds its index, so that a track loads quickly. Immutable and thread-safe.
class TriangleGround final : public Ground {
 public:
  // Each must pass CheckPatch(). With none, it is a ground on which every snap misses.
  explicit TriangleGround(std::vector<GroundPatch> patches) : patches_(std::move(patches)) {}

  const std::vector<GroundPatch>& patches() const { return patches_; }

  bool empty() const override { return false; }
  std::optional<SnapHit> Snap(const Vec3& point, const SnapOptions& options) const override;

 private:
  struct Member {
    std::uint32_t patch;
    std::uint32_t triangle;
  };

  void BuildIndex() const;

  std::vector<GroundPatch> patches_;
  mutable std::once_flag indexed_;
  mutable std::vector<Member> members_;  // By box of the tree.
  mutable BoxTree tree_;
};

// A ground that has moved with its track, from the pose `was` to the pose `is`.
class MovedGround final : public Ground {
 public:
  // `ground` must outlive it.
  MovedGround(const Ground& ground, const Pose& was, const Pose& is)
      : ground_(ground), was_(was), is_(is) {}

  bool empty() const override { return ground_.empty(); }
  std::optional<SnapHit> Snap(const Vec3& point, const SnapOptions& options) const override;

 private:
  const Ground& ground_;
  Pose was_;
  Pose is_;
};

}  // namespace trackd
