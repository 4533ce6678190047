#include "core/formats/gltf/glb.h"

#include <algorithm>

#include "core/formats/base/bytes.h"

namespace trackd::gltf {
namespace {

constexpr std::string_view kGlbMark = "glTF";
constexpr size_t kFileHeaderBytes = 12;
constexpr size_t kChunkHeaderBytes = 8;

size_t PaddedSize(size_t size) { return (size + 3) / 4 * 4; }

std::string_view TakeChunk(std::string_view& chunks) {
  if (chunks.size() < kChunkHeaderBytes) return {};
  const size_t length = NumberAt<std::uint32_t>(chunks, 0);
  const std::string_view chunk = chunks.substr(kChunkHeaderBytes, length);
  chunks.remove_prefix(std::min(chunks.size(), kChunkHeaderBytes + PaddedSize(length)));
  return chunk;
}

}  // namespace

std::optional<Glb> UnpackGlb(std::string_view file) {
  if (!file.starts_with(kGlbMark)) return std::nullopt;
  if (file.size() < kFileHeaderBytes) return Glb{.truncated = true};
  Glb glb{.version = NumberAt<std::uint32_t>(file, 4),
          .truncated = NumberAt<std::uint32_t>(file, 8) > file.size()};
  file.remove_prefix(kFileHeaderBytes);
  glb.json = TakeChunk(file);
  glb.binary = TakeChunk(file);
  return glb;
}

std::string PackGlb(std::string json, std::string_view binary) {
  json.resize(PaddedSize(json.size()), ' ');
  const size_t size = kFileHeaderBytes + 2 * kChunkHeaderBytes + json.size() + binary.size();
  std::string file(kGlbMark);
  AppendAs<std::uint32_t>(file, 2, size, json.size());
  file.append("JSON").append(json);
  AppendAs<std::uint32_t>(file, binary.size());
  file.append("BIN", 4).append(binary);
  return file;
}

}  // namespace trackd::gltf
