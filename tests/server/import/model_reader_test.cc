#include "server/import/worker/model_reader.h"

#include <zlib.h>

#include "absl/strings/str_replace.h"
#include "tests/server/import/model_checks.h"

namespace trackd {
namespace {

using Triangle = std::vector<Vec3>;

// Each corner by `format`, which takes its x, y and z.
std::string Listed(const Triangle& corners, const char* format) {
  std::string text;
  for (const Vec3& v : corners) text += fmt::format(fmt::runtime(format), v.x, v.y, v.z);
  return text;
}

std::vector<double> Coordinates(const Triangle& corners) {
  std::vector<double> numbers;
  for (const Vec3& v : corners) numbers.insert(numbers.end(), {v.x, v.y, v.z});
  return numbers;
}

std::string ObjOf(const Triangle& corners) {
  return "o Road\n" + Listed(corners, "v {} {} {}\n") + "f 1 2 3\n";
}

std::string PlyHeader(const char* format, const char* type) {
  return fmt::format(
      "ply\nformat {0} 1.0\nelement vertex 3\nproperty {1} x\nproperty {1} y\nproperty {1} z\n"
      "element face 1\nproperty list uchar uchar vertex_indices\nend_header\n",
      format, type);
}

std::string TextPlyOf(const Triangle& corners) {
  return PlyHeader("ascii", "double") + Listed(corners, "{} {} {}\n") + "3 0 1 2\n";
}

const std::string kBinaryPlyFace("\3\0\1\2", 4);

std::string StlOf(const Triangle& corners) {
  return "solid Road\nfacet normal 0 1 0\nouter loop\n" +
         Listed(corners, "vertex {:.10e} {:.10e} {:.10e}\n") + "endloop\nendfacet\nendsolid\n";
}

std::string Ac3dOf(const Triangle& corners) {
  return "AC3Db\nMATERIAL \"tar\" rgb 1 1 1 amb 1 1 1 emis 0 0 0 spec 0 0 0 shi 0 trans 0\n"
         "OBJECT world\nkids 1\nOBJECT poly\nname \"Road\"\nnumvert 3\n" +
         Listed(corners, "{} {} {}\n") +
         "numsurf 1\nSURF 0x10\nmat 0\nrefs 3\n0 0 0\n1 0 0\n2 0 0\nkids 0\n";
}

std::string DaeOf(const Triangle& corners, const char* asset = "", const char* transform = "") {
  return fmt::format(R"(<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1"><asset>{}</asset>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="a" count="9">{}</float_array>
<technique_common><accessor source="#a" count="3" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node id="n">{}<instance_geometry url="#g"/></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>
)",
                     asset, Listed(corners, "{} {} {} "), transform);
}

// The up, front and right axes, each as its number and its sign.
using FbxAxes = std::array<int, 6>;
constexpr FbxAxes kMayaAxes = {1, 1, 2, 1, 0, 1};
constexpr FbxAxes kUnrealAxes = {2, 1, 1, -1, 0, 1};  // As 3ds Max's: right-handed with Z up.
constexpr FbxAxes kLeftHandedZUp = {2, 1, 1, 1, 0, 1};

std::string FbxOf(const Triangle& corners, const FbxAxes& axes, double unit_cm,
                  const char* node_property = "") {
  std::string vertices = Listed(corners, "{},{},{},");
  vertices.pop_back();
  return fmt::format(R"(; FBX 7.4.0 project file
FBXHeaderExtension: {{
  FBXVersion: 7400
}}
GlobalSettings: {{
  Properties70: {{
    P: "UpAxis", "int", "Integer", "",{}
    P: "UpAxisSign", "int", "Integer", "",{}
    P: "FrontAxis", "int", "Integer", "",{}
    P: "FrontAxisSign", "int", "Integer", "",{}
    P: "CoordAxis", "int", "Integer", "",{}
    P: "CoordAxisSign", "int", "Integer", "",{}
    P: "UnitScaleFactor", "double", "Number", "",{}
  }}
}}
Objects: {{
  Geometry: 2000000004096, "Geometry::Strip", "Mesh" {{
    Vertices: *9 {{
      a: {}
    }}
    PolygonVertexIndex: *3 {{
      a: 0,1,-3
    }}
  }}
  Model: 2000000008192, "Model::Road", "Mesh" {{
    Properties70: {{
      {}
    }}
  }}
}}
Connections: {{
  C: "OO",2000000008192,0
  C: "OO",2000000004096,2000000008192
}}
)",
                     axes[0], axes[1], axes[2], axes[3], axes[4], axes[5], unit_cm, vertices,
                     node_property);
}

struct FbxRecord {
  std::string name;
  std::vector<std::string> properties;
  std::vector<FbxRecord> children;

  void AppendTo(std::string& file, size_t word_bytes) const {
    const auto word = [&](size_t value) { return BytesOf<size_t>({value}).substr(0, word_bytes); };
    const size_t start = file.size();
    std::string values;
    for (const std::string& property : properties) values += property;
    file += word(0) + word(properties.size()) + word(values.size());
    file += static_cast<char>(name.size()) + name + values;
    for (const FbxRecord& child : children) child.AppendTo(file, word_bytes);
    if (!children.empty()) file.append(3 * word_bytes + 1, '\0');
    file.replace(start, word_bytes, word(file.size()));
  }

  static std::string Words(std::initializer_list<size_t> words) {
    return BytesOf(std::vector<std::uint32_t>(words.begin(), words.end()));
  }
};

// In centimetres with Y up, with its vertices deflated and its node moved along X.
std::string BinaryFbxOf(const Triangle& corners, double moved_x, size_t version = 7400) {
  using namespace std::string_literals;
  const auto text = [](const std::string& s) { return "S" + FbxRecord::Words({s.size()}) + s; };
  const auto id = [](std::int64_t value) { return "L" + BytesOf<std::int64_t>({value}); };
  const auto real = [](double value) { return "D" + BytesOf<double>({value}); };
  const std::string plain = BytesOf(Coordinates(corners));
  std::vector<Bytef> packed(256);
  uLongf size = packed.size();
  compress(packed.data(), &size, reinterpret_cast<const Bytef*>(plain.data()), plain.size());
  packed.resize(size);
  const FbxRecord geometry{
      "Geometry",
      {id(1), text("Strip\0\1Geometry"s), text("Mesh")},
      {{"Vertices", {"d" + FbxRecord::Words({9, 1, size}) + BytesOf(packed)}},
       {"PolygonVertexIndex", {"i" + FbxRecord::Words({3, 0, 12}) + BytesOf<int>({0, 1, -3})}}}};
  const FbxRecord moved{"P",
                        {text("Lcl Translation"), text("Lcl Translation"), text(""), text("A"),
                         real(moved_x), real(0), real(0)}};
  const FbxRecord model{
      "Model", {id(2), text("Road\0\1Model"s), text("Mesh")}, {{"Properties70", {}, {moved}}}};
  const size_t word_bytes = version >= 7500 ? 8 : 4;
  std::string file = "Kaydara FBX Binary  \0\x1A\0"s + FbxRecord::Words({version});
  FbxRecord{"FBXHeaderExtension", {}, {{"FBXVersion", {"I" + FbxRecord::Words({version})}}}}
      .AppendTo(file, word_bytes);
  FbxRecord{"Objects", {}, {geometry, model}}.AppendTo(file, word_bytes);
  FbxRecord{
      "Connections", {}, {{"C", {text("OO"), id(2), id(0)}}, {"C", {text("OO"), id(1), id(2)}}}}
      .AppendTo(file, word_bytes);
  return file.append(160, '\0');
}

template <typename Function>
Triangle Mapped(Triangle corners, Function function) {
  for (Vec3& corner : corners) corner = function(corner);
  return corners;
}

Triangle Times(const Triangle& corners, double factor) {
  return Mapped(corners, [&](const Vec3& v) { return v * factor; });
}

// The same place with Z up, still right-handed.
Triangle WithZUp(const Triangle& corners) {
  return Mapped(corners, [](const Vec3& v) { return Vec3{v.x, -v.z, v.y}; });
}

class Models : public ModelTest {
 protected:
  static std::vector<NamedFile> TextFilesOf(const Triangle& corners) {
    return {{"a.obj", ObjOf(corners)}, {"a.ply", TextPlyOf(corners)},
            {"a.stl", StlOf(corners)}, {"a.ac", Ac3dOf(corners)},
            {"a.dae", DaeOf(corners)}, {"a.fbx", FbxOf(corners, kMayaAxes, 100)}};
  }

  const Triangle near = {{1, 2, 3}, {9, 2, 3}, {1, 2, 7}};
  const Triangle far = {
      {600000.01, 2.5, -412345.678}, {600000.52, 2.5, -412345.678}, {600000.52, 2.5, -412344.123}};
};

TEST_F(Models, AnAc3dMeshGoesByItsFirstTexture) {
  const std::string textured = absl::StrReplaceAll(
      Ac3dOf(near), {{"numvert",
                      "texture \"curb.png\" base\ntexture \"shadow.png\" tiled\n"
                      "texture empty_texture_no_mapping skids\nnumvert"}});
  const MeshObject object = Must(Read("a.acc", textured)).mesh.objects.at(0);
  EXPECT_EQ(object.mesh_name, "curb.png");
  EXPECT_EQ(object.material_name, "tar");
}

TEST_F(Models, ABinaryPlysDataMayStartWithAnyByte) {
  for (const char* line_end : {"\n", "\r\n"}) {
    const std::string header =
        absl::StrReplaceAll(PlyHeader("binary_little_endian", "float"), {{"\n", line_end}});
    for (int byte = 0; byte < 256; ++byte) {
      std::string vertices = BytesOf<float>({1, 2, 3, 9, 2, 3, 1, 2, 7});
      vertices[0] = vertices[1] = static_cast<char>(byte);  // Together under 0.008.
      std::string file = header;
      ASSERT_TRUE(HasCorners(Read("a.ply", file.append(vertices + kBinaryPlyFace)), near, 0.008))
          << byte;
    }
  }
}

TEST_F(Models, APlysOtherElementsAndCommentsAreSteppedOver) {
  const auto header = [](const char* format) {
    return absl::StrReplaceAll(
        PlyHeader(format, "float"),
        {{"element vertex", "element camera 2\nproperty float zoom\nelement vertex"},
         {"property float y", "comment Height\nproperty float y"},
         {"end_header", "element edge 1\nproperty uchar vertex1\nend_header"}});
  };
  const std::string floats = BytesOf<float>({5, 5, 1, 2, 3, 9, 2, 3, 1, 2, 7});
  EXPECT_TRUE(HasCorners(
      Read("a.ply", header("binary_little_endian") + floats + kBinaryPlyFace + "\1"), near));
  EXPECT_TRUE(
      HasCorners(Read("a.ply", header("ascii") + "5\n5\n1 2 3\n9 2 3\n1 2 7\n3 0 1 2\n1\n"), near));
}

TEST_F(Models, FarCoordinatesKeepTheirMillimetresInEveryFormat) {
  std::vector<NamedFile> files = TextFilesOf(far);
  const std::string doubles = BytesOf(Coordinates(far));
  std::string reversed = doubles;
  for (auto at = reversed.begin(); at != reversed.end(); at += 8) std::reverse(at, at + 8);
  files.insert(
      files.end(),
      {{"little.ply", PlyHeader("binary_little_endian", "double") + doubles + kBinaryPlyFace},
       {"big.ply", PlyHeader("binary_big_endian", "double") + reversed + kBinaryPlyFace},
       {"inches.dae",
        DaeOf(WithZUp(Times(far, 1 / 0.0254)), R"(<unit meter="0.0254"/><up_axis>Z_UP</up_axis>)")},
       {"inches.fbx", FbxOf(WithZUp(Times(far, 1 / 0.0254)), kUnrealAxes, 2.54)},
       {"turned.fbx", FbxOf(WithZUp(far), kMayaAxes, 100,
                            R"(P: "Lcl Rotation", "Lcl Rotation", "", "A",-90,0,0)")},
       {"binary.fbx", BinaryFbxOf(Times(far, 100), 0)},
       {"wide.fbx", BinaryFbxOf(Times(far, 100), 0, 7500)}});
  for (const auto& [name, content] : files) {
    EXPECT_TRUE(HasCorners(Read(name, content), far, 1e-3)) << name;
    EXPECT_EQ(notes, std::vector<std::string>()) << name;
  }
}

TEST_F(Models, AFarNodeKeepsItsMillimetres) {
  const Triangle moved = Mapped(near, [](const Vec3& v) { return v + Vec3{600000.53, 0, 0}; });
  for (const auto& [name, content] : std::vector<NamedFile>{
           {"a.dae", DaeOf(near, "", "<translate>600000.53 0 0</translate>")},
           {"a.fbx", FbxOf(Times(near, 100), kMayaAxes, 1,
                           R"(P: "Lcl Translation", "Lcl Translation", "", "A",60000053,0,0)")},
           {"binary.fbx", BinaryFbxOf(Times(near, 100), 60000053)}}) {
    EXPECT_TRUE(HasCorners(Read(name, content), moved, 1e-3)) << name;
    EXPECT_EQ(notes, std::vector<std::string>()) << name;
  }
}

TEST_F(Models, MillimetresThatCannotBeKeptAreReported) {
  Must(Read("a.dae", DaeOf(far, "", "<rotate>0 1 0 10</rotate>")));
  // A float's step is 2^-23 of 600 km.
  ASSERT_EQ(notes.size(), 1);
  EXPECT_TRUE(Has(notes[0], "72 mm off"));
  // Stored vertices lie 100 km from the middle, where floats are 2^-7 m apart.
  Must(Read("a.obj", ObjOf({{-100000, 0, 0}, {100000, 0, 0}, {0, 0, 5}})));
  ASSERT_EQ(notes.size(), 1);
  EXPECT_TRUE(Has(notes[0], "200 km across, so its outermost vertices may be 8 mm off"));
}

TEST_F(Models, ATurnedModelThatLiesAroundZeroGetsNoWarning) {
  Must(Read("a.dae", DaeOf({{-9000, 0, -9000}, {9000, 0, -9000}, {0, 0, 9000}}, "",
                           "<rotate>0 1 0 10</rotate>")));
  EXPECT_EQ(notes, std::vector<std::string>());
}

TEST_F(Models, MapCoordinatesMoveTheOriginOnlyIfTheyMay) {
  UseFrame("ros");
  const Triangle utm = {{691000.125, 5334000.521, 3}, {691009, 5334000, 3}, {691000, 5334007, 3}};
  EXPECT_TRUE(FailsWith(Read("a.obj", ObjOf(utm)), reason::kBadFile, "from the session's origin"));
  options.may_move_origin = true;
  EXPECT_TRUE(HasCorners(Read("a.obj", ObjOf(utm)), utm, 1e-3));
}

TEST_F(Models, AScaleBringsAModelInMillimetresWithinBounds) {
  const Triangle metres = {{0, 0, 0}, {3000.001, 0, 0}, {0, 0, 20}};
  options.may_move_origin = true;
  EXPECT_TRUE(FailsWith(Read("a.obj", ObjOf(Times(metres, 1000))), reason::kBadFile, "scale"));
  options.scale = 0.001;
  EXPECT_TRUE(HasCorners(Read("a.obj", ObjOf(Times(metres, 1000))), metres, 2e-4));
}

// Assimp 5.2 leaves an FBX scene's root alone, and later versions turn it.
TEST_F(Models, AFileThatDeclaresItsAxesLandsWhereEachProgramShowsIt) {
  const Triangle z_up_cm = Times(WithZUp(near), 100);
  const std::vector<NamedFile> files = {
      {"y_up.fbx", FbxOf(near, kMayaAxes, 100)},
      {"z_up.fbx", FbxOf(z_up_cm, kUnrealAxes, 1)},
      {"left.fbx", FbxOf(Mapped(z_up_cm, [](const Vec3& v) { return Vec3{v.x, -v.y, v.z}; }),
                         kLeftHandedZUp, 1)},
      {"z_up.dae", DaeOf(z_up_cm, R"(<unit meter="0.01"/><up_axis>Z_UP</up_axis>)")}};
  // The first corner, which is (1, 2, 3) m with Y up.
  const std::vector<std::pair<const char*, Vec3>> shown = {{"gltf", {1, 2, 3}},
                                                           {"godot", {1, 2, 3}},
                                                           {"unity", {-1, 2, 3}},
                                                           {"blender", {1, -3, 2}},
                                                           {"unreal", {100, 300, 200}}};
  for (const auto& [frame, corner] : shown) {
    UseFrame(frame);
    for (const auto& [name, content] : files)
      EXPECT_TRUE(Near(CornersOf(Must(Read(name, content)))[0], corner, 1e-3)) << frame << name;
  }
}

TEST_F(Models, ALeftTurnInAnFbxStaysALeftTurnInEveryFrame) {
  // Seen from above a right-handed scene with Z up: 10 m along +X, and then 5 m to the left.
  const std::string file = FbxOf({{0, 0, 0}, {1000, 0, 0}, {1000, 500, 0}}, kUnrealAxes, 1);
  for (const char* frame : {"unreal", "unity", "gltf", "godot", "blender", "ros"}) {
    UseFrame(frame);
    const Mesh mesh = Must(Read("a.fbx", file)).mesh;
    const Vec3 ahead = (mesh.Vertex(1) - mesh.Vertex(0)) / 10;
    EXPECT_NEAR(Dot(mesh.Vertex(2) - mesh.Vertex(1), Cross(kUp, ahead)), -5, 1e-4) << frame;
  }
}

TEST_F(Models, TextIsReadHoweverAnEditorSavedIt) {
  for (const auto& [name, content] : TextFilesOf(near)) {
    std::string utf16 = "\xFF\xFE";
    for (const char c : content) utf16 += {c, '\0'};
    for (const std::string& saved :
         {absl::StrReplaceAll(content, {{"\n", "\r"}}),
          absl::StrReplaceAll(content, {{"\n", " \r\n"}}), "\xEF\xBB\xBF" + content, utf16})
      EXPECT_TRUE(HasCorners(Read(name, saved), near)) << name << saved;
  }
  for (const auto& [name, content] :
       {NamedFile{"a.obj", ObjOf(near)}, {"a.ply", TextPlyOf(near)}}) {
    for (const std::string& saved : {absl::StrReplaceAll(content, {{"\n", "\n\n\t"}}),
                                     absl::StrReplaceAll(content, {{" ", "\xC2\xA0"}})})
      EXPECT_TRUE(HasCorners(Read(name, saved), near)) << name << saved;
  }
}

TEST_F(Models, NoObjVertexIsPassedOver) {
  EXPECT_TRUE(HasCorners(
      Read("a.obj",
           "# C:\\\nv 1 2 3 1 0 0 1\n v .9e1 2 3 # 4 5\nv 2 4 14 2\nv 0 0 0\nf 1 2 \\\n 3 \n"),
      near));
  for (const std::string line : {"v 9 2", "v 9 n/a 3"}) {
    EXPECT_TRUE(FailsWith(Read("a.obj", "v 1 2 3\n" + line + "\nv 1 2 7\nv 0 0 0\nf 1 2 3\n"),
                          reason::kBadFile, "line 2"));
  }
}

TEST_F(Models, ABadIndexIsNamed) {
  const auto with = [](const std::string& text, const char* from, const char* to) {
    return absl::StrReplaceAll(text, {{from, to}});
  };
  for (const auto& [name, content] :
       std::vector<NamedFile>{{"a.obj", with(ObjOf(near), "f 1 2 3", "f 1 2 17")},
                              {"a.ply", with(TextPlyOf(near), "3 0 1 2", "4 0 1 2 17")},
                              {"a.ac", with(Ac3dOf(near), "\n2 0 0", "\n17 0 0")}})
    EXPECT_TRUE(FailsWith(Read(name, content), reason::kBadFile, "index 17")) << name;
  EXPECT_TRUE(
      FailsWith(Read("a.dae", with(DaeOf(near), "0 1 2<", "0 1 17<")), reason::kBadFile, "index"));
  EXPECT_TRUE(FailsWith(Read("a.fbx", with(FbxOf(near, kMayaAxes, 1), "0,1,-3", "0,17,-3")),
                        reason::kBadFile, "index"));
}

TEST_F(Models, AFileThatIsNoModelIsRefusedForWhatItIs) {
  for (const std::string extension : {"fbx", "obj", "glb", "gltf", "dae", "ply", "stl", "ac"}) {
    EXPECT_TRUE(
        FailsWith(Read("a." + extension,
                       "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n"),
                  reason::kBadFile, "Git LFS pointer"));
  }
  EXPECT_TRUE(FailsWith(Read("map.yaml", "image: map.pgm\nresolution: 0.05\norigin: [0, 0, 0]\n"),
                        reason::kBadFile, "ROS occupancy map"));
}

}  // namespace
}  // namespace trackd
