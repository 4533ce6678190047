// What an editor draws a session from: laps, triangles and their layers.
#include "core/formats/samples/sample_circuit.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class Drawing : public CommandLine {
 protected:
  template <typename Request, typename Response>
  absl::StatusOr<std::vector<Response>> Parts(const std::string& text) {
    std::vector<Response> parts;
    RETURN_IF_ERROR(
        client->Call(Make<Request>(text), [&](const Response& part) { parts.push_back(part); }));
    return parts;
  }
  auto Laps(const std::string& text = "") {
    return Parts<v1::GetLapsRequest, v1::GetLapsResponse>(text);
  }
  auto Triangles(const std::string& text) {
    return Parts<v1::GetTrianglesRequest, v1::GetTrianglesResponse>(text);
  }
};

TEST_F(Drawing, ALapTakesTheOptimisersTime) {
  Import(MakeSampleCircuit().track);
  for (const std::string vehicle : {"gt", "kart"}) {
    const double lap_s = Ctl("optimize s --line 1 --vehicle " + vehicle).at("lap_time_s");
    const Json laps = Ctl("laps s --line 1 --vehicle " + vehicle).at("laps");
    EXPECT_EQ(laps.size(), 2U);
    EXPECT_NEAR(laps.at(0).at("time_s"), lap_s, 5e-4 * lap_s) << vehicle;
  }
}

TEST_F(Drawing, LapsAreInWorldSpaceAndNameTheirInterfaces) {
  Must(Call<v1::CreateSessionRequest>());
  const std::vector<v1::GetLapsResponse> empty = Must(Laps());
  ASSERT_EQ(empty.size(), 1U);
  EXPECT_TRUE(empty[0].laps().empty());
  EXPECT_FALSE(empty[0].epoch().empty());
  EXPECT_TRUE(FailsWith(Laps("vehicle: 'bus'"), reason::kUnknownVehicle));
  EXPECT_TRUE(FailsWith(Laps("line: 4294967295"), reason::kInvalidValue, "line"));

  Import(SquareTrack());
  Ctl("pose s --at=5,6,7 --look=1,0,0");
  const v1::Lap lap = Must(Laps("min_revision: 2")).at(0).laps(0);
  ASSERT_EQ(lap.points_size(), 3 * lap.interface_ids_size());
  std::vector<std::uint64_t> passed;
  for (int i = 0; i < lap.interface_ids_size(); ++i) {
    if (i > 0 && lap.interface_ids(i) == passed.back()) continue;
    passed.push_back(lap.interface_ids(i));
    const auto got =
        Must(Call<v1::GetInterfaceRequest>(fmt::format("interface_id: {}", passed.back())));
    EXPECT_TRUE(Near({lap.points(3 * i), lap.points(3 * i + 1), lap.points(3 * i + 2)},
                     Decode(got.interface().position())));
  }
  EXPECT_EQ(passed, (std::vector<std::uint64_t>{1, 2, 3, 4, 1}));
  Ctl("node set s 2 0 --max-speed 0");
  EXPECT_FALSE(Must(Laps()).at(0).laps(0).has_time_s());
  EXPECT_TRUE(Has(Run("trackctl laps s"), "stops"));
}

TEST_F(Drawing, ALongLapComesInPartsThatJoinUp) {
  Random random(1);
  Import(ClosedTrack(WindingLoop(random, 30'000, 30'000)));
  const std::vector<v1::GetLapsResponse> parts = Must(Laps());
  EXPECT_GT(parts.size(), 1U);
  v1::Lap whole;
  for (const v1::GetLapsResponse& part : parts) {
    EXPECT_LT(part.ByteSizeLong(), 1'100'000U);
    EXPECT_EQ(part.revision(), 1U);
    ASSERT_EQ(part.laps_size(), 1);
    whole.MergeFrom(part.laps(0));
  }
  EXPECT_TRUE(std::is_sorted(whole.distance_m().begin(), whole.distance_m().end()));
  EXPECT_EQ(std::set(whole.interface_ids().begin(), whole.interface_ids().end()).size(), 30'000U);
  const Json joined = Ctl("laps s").at("laps");
  EXPECT_EQ(joined.size(), 1U);
  EXPECT_EQ(joined.at(0).at("speed_mps").size(), static_cast<size_t>(whole.speed_mps_size()));
}

TEST_F(Drawing, TrianglesComeByLayerInPartsOfAMegabyteAndExportAsTheyCame) {
  // No vertex is shared, which makes the largest parts.
  std::string obj = "o road\n";
  for (int i = 0; i < 30'000; ++i)
    obj += fmt::format("v {0} 2 0\nv {0}.5 2 0\nv {0} 2 1\nf -3 -2 -1\n", 1000 + i);
  const v1::Mesh added = Must(AddMesh({{"m.obj", obj + PlaneObj(1)}},
                                      "frame: 'unity' layers { layer: 'road' glob: 'road' }"))
                             .mesh();
  EXPECT_TRUE(FailsWith(Triangles("mesh: 'other'"), reason::kUnknownMesh));
  std::vector<std::uint32_t> layers;
  int corners = 0;
  Box bounds;
  for (const v1::GetTrianglesResponse& part : Must(Triangles("mesh: 'm.obj'"))) {
    EXPECT_LE(part.ByteSizeLong(), 1'000'000U);
    EXPECT_EQ(part.revision(), 1U);
    layers.push_back(part.layer());
    corners += part.corners_size();
    for (const std::uint32_t corner : part.corners()) {
      const int at = 3 * static_cast<int>(corner);
      ASSERT_LT(at, part.vertices_size());
      bounds.Add(Decode(part.origin()) +
                 Vec3{part.vertices(at), part.vertices(at + 1), part.vertices(at + 2)});
    }
  }
  EXPECT_EQ(layers, (std::vector<std::uint32_t>{0, 1, 1}));
  EXPECT_EQ(corners, 3 * 30'002);
  EXPECT_TRUE(Near(bounds.low, {-100, 1, -100}, 1e-3));
  EXPECT_TRUE(Near(bounds.high, {30'999.5, 2, 100}, 1e-3));

  EXPECT_EQ(Ctl("mesh export s m.obj @out.obj").at("triangle_count"), 30'002);
  const Json again = Ctl("mesh add t @out.obj --layer road=road").at("mesh");
  EXPECT_EQ(again.at("triangle_count"), added.triangle_count());
  const Json hit = Ctl("snap t --at=30999.1,5,0.1");
  EXPECT_EQ(hit.at("layer"), "road");
  EXPECT_NEAR(hit.at("position").at("y"), 2, 1e-5);
  // A change of handedness turns the corners round, so that faces keep their sides.
  EXPECT_TRUE(Has(Run("trackctl mesh export s m.obj - --frame unity"), "\nf 1 2 3\n"));
  EXPECT_TRUE(Has(ReadFile(folder / "out.obj"), "\nf 1 3 2\n"));
  ExpectFailure("trackctl mesh export s other -", "does not exist");
}

TEST_F(Drawing, NewLayerRulesReachSnapsAndTheTracerAndAreUndoneAndKept) {
  Must(AddMesh({{"m.obj", MakeSampleCircuit().obj}}));
  ExpectFailure("trackctl mesh layers s m.obj", "--clear");
  ExpectFailure("trackctl mesh layers s other --clear", "does not exist");
  Ctl("mesh layers s m.obj --layer road=road_*");
  EXPECT_TRUE(Has(Run("trackctl log s"), "changed the layers of mesh \"m.obj\""));
  EXPECT_EQ(Snap({}).layer(), "road");
  EXPECT_EQ(Must(Triangles("mesh: 'm.obj'")).size(), 2U);
  Ctl("undo s");
  EXPECT_EQ(Snap({}).layer(), "default");
  Ctl("redo s");
  EXPECT_EQ(Ctl("trace s --layers road").at("closed"), true);
  Restart();
  EXPECT_TRUE(Snap({}, "options { layers: 'road' }").hit());
  Ctl("mesh layers s m.obj --clear");
  EXPECT_FALSE(Snap({}, "options { layers: 'road' }").hit());
}

}  // namespace
}  // namespace trackd
