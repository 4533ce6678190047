// One small model in each format that is easy to write by hand: the triangle (0,1,0), (8,1,0),
// (0,1,4), with Y up and in metres, called "Road" where the format has names.
#pragma once

#include <string>

namespace trackd {

std::string TriangleObj();
std::string TriangleAc3d();
std::string TrianglePly(bool binary);
std::string TriangleStl(bool binary);
std::string TriangleGltf(const std::string& buffer_uri);
std::string TriangleGltfBuffer();
std::string TriangleGlb();

// These two are in centimetres with Z up, and say so.
std::string TriangleDae();
std::string TriangleFbx();

}  // namespace trackd
