#include "server/import/worker/far_coordinates.h"

#include <assimp/scene.h>

#include <limits>
#include <span>

namespace trackd {
namespace {

// The most that one step between floats is, as a share of their size.
constexpr double kFloatStep = std::numeric_limits<float>::epsilon();

Vec3 VectorOf(const aiVector3D& v) { return {v.x, v.y, v.z}; }

// Gives `rounded` its lost digits. False if `remainder` does not belong to it.
bool RestorePoint(Vec3& rounded, const Vec3& remainder, double modulus) {
  const auto restore = [&](double& a, double r) {
    const double x = r + modulus * std::round((a - r) / modulus);
    if (!(std::abs(x - a) <= 4 * kFloatStep * std::abs(a))) return false;
    a = x;
    return true;
  };
  const bool x = restore(rounded.x, remainder.x);
  const bool y = restore(rounded.y, remainder.y);
  return restore(rounded.z, remainder.z) && x && y;
}

// Also measures the mesh's vertices from `offset`. The two meshes have as many vertices.
bool RestoreMesh(const aiMesh& mesh, const aiMesh& remainders, double modulus, const Vec3& offset) {
  bool exact = true;
  for (unsigned i = 0; i < mesh.mNumVertices; ++i) {
    Vec3 vertex = VectorOf(mesh.mVertices[i]);
    exact &= RestorePoint(vertex, VectorOf(remainders.mVertices[i]), modulus);
    const auto [x, y, z] = ToFloats(vertex - offset);
    mesh.mVertices[i] = {x, y, z};
  }
  return exact;
}

// Units and quarter turns have axes of few digits, such as 0.0254 or 0, which single precision only
// comes near. Puts those digits back. False if `axis` is not like that.
bool RestoreAxis(Vec3& axis) {
  const double size = LargestCoordinate(axis);
  if (!(size > 0)) return true;
  const double per_digit = std::pow(10, 3 - std::floor(std::log10(size)));
  const Vec3 rounded = Vec3{std::round(axis.x * per_digit), std::round(axis.y * per_digit),
                            std::round(axis.z * per_digit)} /
                       per_digit;
  if (!(LargestCoordinate(rounded - axis) <= 3 * kFloatStep * size)) return false;
  axis = rounded;
  return true;
}

double ReachOf(const Box& box) {
  return std::max(LargestCoordinate(box.low), LargestCoordinate(box.high));
}

void AddCorners(const Box& box, const Affine& transform, Box& sum) {
  for (const double x : {box.low.x, box.high.x}) {
    for (const double y : {box.low.y, box.high.y}) {
      for (const double z : {box.low.z, box.high.z}) sum.Add(transform.Point({x, y, z}));
    }
  }
}

double LongestAxis(const Affine& transform) {
  return std::max({Length(transform.x), Length(transform.y), Length(transform.z)});
}

}  // namespace

std::vector<Affine> WorldTransforms(const NodeList& nodes) {
  std::vector<Affine> worlds;
  worlds.reserve(nodes.size());
  for (const ListedNode& node : nodes)
    worlds.push_back(node.parent ? worlds[*node.parent] * node.local : node.local);
  return worlds;
}

FarCoordinates::FarCoordinates(const aiScene& scene, NodeList& nodes, double metres_per_unit)
    : scene_(scene),
      nodes_(nodes),
      metres_per_unit_(metres_per_unit),
      offsets_(scene.mNumMeshes),
      exact_meshes_(scene.mNumMeshes),
      exact_origins_(nodes.size()),
      exact_axes_(nodes.size()) {
  for (const aiMesh* mesh : std::span(scene.mMeshes, scene.mNumMeshes)) {
    Box& bounds = bounds_.emplace_back(mesh->mNumVertices > 0 ? Box() : Box{{}, {}});
    for (const aiVector3D& v : std::span(mesh->mVertices, mesh->mNumVertices))
      bounds.Add(VectorOf(v));
  }
}

double FarCoordinates::ErrorM() const {
  const std::vector<Affine> worlds = WorldTransforms(nodes_);
  // The longest distance, on the way to each node, that was rounded or taken along rounded axes.
  std::vector<double> doubts(nodes_.size());
  double worst = 0;
  Box whole;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const std::optional<size_t> parent = nodes_[i].parent;
    if (parent) doubts[i] = doubts[*parent];
    if (!exact_origins_[i] || (parent && !exact_axes_[*parent])) {
      doubts[i] = std::max(doubts[i], LargestCoordinate(nodes_[i].local.origin) *
                                          (parent ? LongestAxis(worlds[*parent]) : 1));
    }
    for (const unsigned mesh : std::span(nodes_[i].node->mMeshes, nodes_[i].node->mNumMeshes)) {
      if (mesh >= bounds_.size()) continue;
      AddCorners(bounds_[mesh], worlds[i], whole);
      worst = std::max(worst, doubts[i]);
      if (!exact_meshes_[mesh] || !exact_axes_[i])
        worst = std::max(worst, ReachOf(bounds_[mesh]) * LongestAxis(worlds[i]));
    }
  }
  // A Mesh measures a model that lies around zero, such as one under a sky dome, from zero too.
  if (LargestCoordinate(whole.Centre()) * metres_per_unit_ < kMeshOriginStepM &&
      worst <= 1.01 * ReachOf(whole))
    return 0;
  const double error_m = worst * metres_per_unit_ * kFloatStep;
  return error_m >= 1e-3 && std::isfinite(error_m) ? error_m : 0;
}

double FarCoordinates::modulus() const {
  double largest = 1;
  for (const Box& bounds : bounds_) largest = std::max(largest, ReachOf(bounds));
  for (const ListedNode& node : nodes_)
    largest = std::max(largest, LargestCoordinate(node.local.origin));
  // 256 of the largest number's steps, and more than the version number in any header.
  return std::max(8.0, std::ldexp(1, std::ilogb(largest) - 15));
}

void FarCoordinates::Restore(const aiScene& remainders, const NodeList& remainder_nodes) {
  if (remainders.mNumMeshes != scene_.mNumMeshes || remainder_nodes.size() != nodes_.size()) return;
  const double m = modulus();
  for (unsigned i = 0; i < scene_.mNumMeshes; ++i) {
    if (scene_.mMeshes[i]->mNumVertices != remainders.mMeshes[i]->mNumVertices) continue;
    offsets_[i] = bounds_[i].Centre();
    exact_meshes_[i] = RestoreMesh(*scene_.mMeshes[i], *remainders.mMeshes[i], m, offsets_[i]);
  }
  for (size_t i = 0; i < nodes_.size(); ++i)
    exact_origins_[i] = RestorePoint(nodes_[i].local.origin, remainder_nodes[i].local.origin, m);
  RestoreAxes();
}

void FarCoordinates::TakeAsExact() {
  exact_meshes_.assign(exact_meshes_.size(), true);
  exact_origins_.assign(exact_origins_.size(), true);
  RestoreAxes();
}

void FarCoordinates::RestoreAxes() {
  for (size_t i = 0; i < nodes_.size(); ++i) {
    Affine restored = nodes_[i].local;
    if (!RestoreAxis(restored.x) || !RestoreAxis(restored.y) || !RestoreAxis(restored.z)) continue;
    nodes_[i].local = restored;
    exact_axes_[i] = !nodes_[i].parent || exact_axes_[*nodes_[i].parent];
  }
}

}  // namespace trackd
