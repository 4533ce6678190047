#include "core/formats/samples/sample_circuit.h"

#include <fmt/core.h>

#include <numbers>
#include <span>
#include <vector>

#include "core/geometry/frame.h"

namespace trackd {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr int kInterfaces = 240;
constexpr double kWidthM = 12;
constexpr double kPitWidthM = 6;
constexpr double kPitOffsetM = 12;
constexpr double kPitLimitMps = 22;
constexpr int kPitFrom =
    216;  // The pit lane runs beside the start line, and ends before the bridge.
constexpr int kPitSteps = 36;
constexpr int kBridgeFirst = 132;
constexpr int kBridgeLast = 168;

// The road passes the origin at angle 0, on the ground, and at half a turn, on the bridge.
double AngleAt(int index) { return kTurn * (index - 30) / kInterfaces; }

double GroundHeight(double x, double z) { return 5 * std::sin(x / 70) + 3 * std::sin(z / 55); }

Vec3 MiddleAt(double angle) {
  const double x = 260 * std::sin(angle);
  const double z = 105 * std::sin(2 * angle);
  const double from_bridge = std::remainder(angle - kTurn / 2, kTurn);
  return {x, GroundHeight(x, z) + 9 * std::exp(-from_bridge * from_bridge / 0.16), z};
}

Interface MainInterface(int index) {
  constexpr double kNudge = 0.01;
  const double angle = AngleAt(index);
  const Vec3 look = MiddleAt(angle + kNudge) - MiddleAt(angle - kNudge);
  // Positive in the right-hand loop, where it raises the left side.
  const double bank_rad = 0.16 * std::pow(std::sin(angle), 9);
  return {.position = MiddleAt(angle),
          .rotation = LookAlong(look) * AboutAxis(kLook, -bank_rad),
          .width_m = kWidthM,
          .nodes = {Node{}}};
}

// Peels away from the outside of the main road, and comes back in the plane of its surface.
std::vector<Interface> PitInterfaces() {
  const auto beside = [](int step) {
    const Interface main = MainInterface(kPitFrom + step);
    const double ramp = std::min(1.0, std::min(step, kPitSteps - step) / 9.0);
    return main.position + main.right() * (kPitOffsetM * ramp * ramp * (3 - 2 * ramp));
  };
  std::vector<Interface> pit;
  for (int step = 1; step < kPitSteps; ++step) {
    pit.push_back({.position = beside(step),
                   .rotation = LookAlong(beside(step + 1) - beside(step - 1),
                                         MainInterface(kPitFrom + step).up()),
                   .width_m = kPitWidthM,
                   .nodes = {Node{}}});
  }
  return pit;
}

class ObjWriter {
 public:
  // Adds an object whose vertices are `points`, in rows of `columns`.
  void AddGrid(std::string_view name, std::span<const Vec3> points, size_t columns) {
    text_ += fmt::format("o {}\n", name);
    const Frame frame = *FindFrame("gltf", "");
    for (const Vec3& point : points) {
      const Vec3 p = frame.FromWire(point);
      text_ += fmt::format("v {:.4f} {:.4f} {:.4f}\n", p.x, p.y, p.z);
    }
    for (size_t i = 0; i + columns < points.size(); ++i) {
      if (i % columns == columns - 1) continue;
      const size_t v = vertices_ + i + 1;
      text_ += fmt::format("f {} {} {} {}\n", v, v + 1, v + 1 + columns, v + columns);
    }
    vertices_ += points.size();
  }

  void AddRoad(std::string_view name, std::span<const Interface> interfaces) {
    constexpr double kVergeShare = 0.04;  // The surface reaches a little beyond the walls.
    std::vector<Vec3> points;
    for (const Interface& iface : interfaces) {
      for (const double t : {-kVergeShare, 0.5, 1 + kVergeShare})
        points.push_back(iface.PointAt(t));
    }
    AddGrid(name, points, 3);
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_ = "# The trackd sample circuit.\n";
  size_t vertices_ = 0;
};

std::vector<Interface> MainInterfaces(int first, int last) {
  std::vector<Interface> interfaces;
  for (int index = first; index <= last; ++index) interfaces.push_back(MainInterface(index));
  return interfaces;
}

std::string MakeObj(std::span<const Interface> pit) {
  ObjWriter obj;
  obj.AddRoad("road_ground", MainInterfaces(kBridgeLast, kInterfaces + kBridgeFirst));
  obj.AddRoad("road_bridge", MainInterfaces(kBridgeFirst, kBridgeLast));
  obj.AddRoad("road_pit", pit);
  constexpr double kBelowRoadM = 2.5;  // Keeps the hills under the low side of the banking.
  constexpr int kHalfColumns = 32;
  std::vector<Vec3> terrain;
  for (int row = -16; row <= 16; ++row) {
    for (int column = -kHalfColumns; column <= kHalfColumns; ++column) {
      const double x = column * 10;
      const double z = row * 10;
      terrain.push_back({x, GroundHeight(x, z) - kBelowRoadM, z});
    }
  }
  obj.AddGrid("terrain", terrain, 2 * kHalfColumns + 1);
  return obj.text();
}

void AddPath(Path path, std::span<const Interface> interfaces, Track& track) {
  path.id = track.NewPathId();
  track.PutPath(path);
  for (Interface iface : interfaces) {
    iface.id = track.NewInterfaceId();
    track.Insert(path.id, track.paths().at(path.id).last, std::move(iface));
  }
}

}  // namespace

SampleCircuit MakeSampleCircuit() {
  const std::vector<Interface> pit = PitInterfaces();
  SampleCircuit sample{.obj = MakeObj(pit)};
  AddPath({.name = "main", .closed = true}, MainInterfaces(0, kInterfaces - 1), sample.track);
  AddPath({.name = "pit",
           .speed_limit_mps = kPitLimitMps,
           .ai_avoid = true,
           .from = InterfaceId{kPitFrom + 1},
           .rejoin = InterfaceId{(kPitFrom + kPitSteps) % kInterfaces + 1}},
          pit, sample.track);
  return sample;
}

}  // namespace trackd
