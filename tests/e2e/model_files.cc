#include "tests/e2e/model_files.h"

#include <array>
#include <cstdint>

namespace trackd {
namespace {

template <typename T>
std::string Bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string Word(size_t value) { return Bytes(static_cast<std::uint32_t>(value)); }

}  // namespace

std::string TriangleGltfBuffer() { return Bytes(std::array<float, 9>{0, 1, 0, 8, 1, 0, 0, 1, 4}); }

std::string TriangleObj() { return "o Road\nv 0 1 0\nv 8 1 0\nv 0 1 4\nf 1 2 3\n"; }

std::string TriangleAc3d() {
  return "AC3Db\nMATERIAL \"tar\" rgb 1 1 1 amb 1 1 1 emis 0 0 0 spec 0 0 0 shi 0 trans 0\nOBJECT "
         "world\nkids 1\n"
         "OBJECT poly\nname \"Road\"\nloc 0 1 0\nnumvert 3\n0 0 0\n8 0 0\n0 0 4\nnumsurf 1\nSURF "
         "0x30\nmat 0\n"
         "refs 3\n0 0 0\n1 0 0\n2 0 0\nkids 0\n";
}

std::string TrianglePly(bool binary) {
  return std::string("ply\nformat ") + (binary ? "binary_little_endian" : "ascii") +
         " 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
         "element face 1\nproperty list uchar int vertex_indices\nend_header\n" +
         (binary ? TriangleGltfBuffer() + "\3" + Word(0) + Word(1) + Word(2)
                 : "0 1 0\n8 1 0\n0 1 4\n3 0 1 2\n");
}

std::string TriangleStl(bool binary) {
  if (binary)
    return std::string(80, ' ') + Word(1) + std::string(12, '\0') + TriangleGltfBuffer() +
           std::string(2, '\0');
  return "solid Road\nfacet normal 0 1 0\nouter loop\nvertex 0 1 0\nvertex 8 1 0\nvertex 0 1 "
         "4\nendloop\nendfacet\nendsolid Road\n";
}

std::string TriangleGltf(const std::string& buffer_uri) {
  return R"({"asset":{"version":"2.0"},"scene":0,"scenes":[{"nodes":[0]}],
    "nodes":[{"name":"Group","children":[1]},{"name":"Road","mesh":0}],"materials":[{"name":"Tarmac"}],
    "meshes":[{"name":"Strip","primitives":[{"attributes":{"POSITION":0},"material":0}]}],
    "accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3"}],
    "bufferViews":[{"buffer":0,"byteLength":36}],"buffers":[{"byteLength":36)" +
         (buffer_uri.empty() ? "" : R"(,"uri":")" + buffer_uri + '"') + "}]}";
}

std::string TriangleGlb() {
  std::string json = TriangleGltf("");
  json.resize((json.size() + 3) / 4 * 4, ' ');
  const std::string chunks =
      Word(json.size()) + "JSON" + json + Word(36) + std::string("BIN\0", 4) + TriangleGltfBuffer();
  return "glTF" + Word(2) + Word(12 + chunks.size()) + chunks;
}

std::string TriangleDae() {
  return R"(<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="a" count="9">0 0 100 800 0 100 0 -400 100</float_array>
<technique_common><accessor source="#a" count="3" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node id="n" name="Road"><instance_geometry url="#g"/></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene>
</COLLADA>
)";
}

std::string TriangleFbx() {
  return R"(; FBX 7.4.0 project file
FBXHeaderExtension: {
  FBXHeaderVersion: 1003
  FBXVersion: 7400
}
GlobalSettings: {
  Version: 1000
  Properties70: {
    P: "UpAxis", "int", "Integer", "",2
    P: "UpAxisSign", "int", "Integer", "",1
    P: "FrontAxis", "int", "Integer", "",1
    P: "FrontAxisSign", "int", "Integer", "",-1
    P: "CoordAxis", "int", "Integer", "",0
    P: "CoordAxisSign", "int", "Integer", "",1
    P: "UnitScaleFactor", "double", "Number", "",1
  }
}
Objects: {
  Geometry: 1, "Geometry::Strip", "Mesh" {
    Vertices: *9 {
      a: 0,0,100,800,0,100,0,-400,100
    }
    PolygonVertexIndex: *3 {
      a: 0,1,-3
    }
  }
  Model: 2, "Model::Road", "Mesh" {
    Version: 232
  }
}
Connections: {
  C: "OO",2,0
  C: "OO",1,2
}
)";
}

}  // namespace trackd
