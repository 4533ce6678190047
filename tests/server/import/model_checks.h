// Reads models in the test's own process, and compares their triangles with expected ones.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "server/import/worker/model_reader.h"
#include "tests/support/checks.h"

namespace trackd {

template <typename Number>
std::string BytesOf(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

class ModelTest : public testing::Test {
 protected:
  void UseFrame(std::string_view name) { options.frame = Must(FindFrame(name, "")); }

  absl::StatusOr<Model> Read(const std::string& name, const std::string& content,
                             std::vector<NamedFile> side_files = {}) {
    side_files.insert(side_files.begin(), {name, content});
    notes.clear();
    return ReadModel(std::move(side_files), options, notes);
  }

  // Three for each triangle, in the frame's own axes and unit.
  static std::vector<Vec3> CornersOf(const Model& model) {
    std::vector<Vec3> corners;
    for (const auto& triangle : model.mesh.triangles) {
      for (const std::uint32_t index : triangle)
        corners.push_back(model.frame.FromWire(model.mesh.Vertex(index)));
    }
    return corners;
  }

  static testing::AssertionResult HasCorners(const absl::StatusOr<Model>& model,
                                             const std::vector<Vec3>& expected,
                                             double tolerance = 1e-4) {
    if (!model.ok()) return testing::AssertionFailure() << model.status();
    const std::vector<Vec3> corners = CornersOf(*model);
    if (corners.size() != expected.size())
      return testing::AssertionFailure() << "it has " << corners.size() << " corners";
    for (size_t i = 0; i < corners.size(); ++i) {
      testing::AssertionResult near = Near(corners[i], expected[i], tolerance);
      if (!near) return near << " at corner " << i;
    }
    return testing::AssertionSuccess();
  }

  ModelOptions options{.frame = Must(FindFrame("gltf", "")), .max_triangles = 1'000'000};
  std::vector<std::string> notes;  // Of the last reading.
};

}  // namespace trackd
