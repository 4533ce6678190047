#include "core/formats/tiled/tmx_layer_data.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <cmath>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/base/reading.h"

namespace trackd {
namespace {

using Numbers = std::vector<std::uint32_t>;
constexpr size_t kNumberBytes = 4;

// Each gives how much of `out` it filled, or nothing if `packed` is damaged or holds more.
std::optional<size_t> Inflate(std::string_view packed, std::string& out) {
  constexpr int kZlibOrGzip = MAX_WBITS + 32;
  z_stream stream{};
  if (packed.size() > std::numeric_limits<uInt>::max() ||
      inflateInit2(&stream, kZlibOrGzip) != Z_OK)
    return std::nullopt;
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  const bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  return whole ? std::optional(out.size() - stream.avail_out) : std::nullopt;
}

std::optional<size_t> Unzstd(std::string_view packed, std::string& out) {
  const size_t size = ZSTD_decompress(out.data(), out.size(), packed.data(), packed.size());
  return ZSTD_isError(size) == 0 ? std::optional(size) : std::nullopt;
}

absl::StatusOr<Numbers> FromBase64(const char* text, std::string_view compression, size_t count) {
  std::string bytes;
  if (!absl::Base64Unescape(text, &bytes)) return BadFile("its data is not valid base64");
  if (!compression.empty()) {
    if (compression != "gzip" && compression != "zlib" && compression != "zstd")
      return BadFile("compression is {}; it must be gzip, zlib or zstd", Quote(compression));
    std::string unpacked(count * kNumberBytes, '\0');
    const std::optional<size_t> size =
        compression == "zstd" ? Unzstd(bytes, unpacked) : Inflate(bytes, unpacked);
    if (!size) return BadFile("its {} data is damaged, or holds over {} tiles", compression, count);
    unpacked.resize(*size);
    bytes = std::move(unpacked);
  }
  if (bytes.size() != count * kNumberBytes)
    return BadFile("its data has {} bytes, where {} tiles take {}", bytes.size(), count,
                   count * kNumberBytes);
  Numbers numbers(count);
  for (size_t i = 0; i < bytes.size(); ++i)
    numbers[i / kNumberBytes] |= std::uint32_t{static_cast<unsigned char>(bytes[i])}
                                 << (8 * (i % kNumberBytes));
  return numbers;
}

// A whole layer, or a chunk of an infinite one.
struct Block {
  GridPlace corner;
  size_t width = 0;
  size_t count = 0;

  GridPlace PlaceOf(size_t index) const {
    return {corner.row + static_cast<int>(index / width),
            corner.column + static_cast<int>(index % width)};
  }
};

absl::Status AddNumber(std::string_view text, const Block& block, Numbers& numbers) {
  if (numbers.size() == block.count)
    return BadFile("its data has more than the {} tiles of its width and height", block.count);
  std::uint32_t number = 0;
  if (!absl::SimpleAtoi({text.data(), text.size()}, &number))
    return BadFile("{} is {}; it must be a tile's number", InWords(block.PlaceOf(numbers.size())),
                   Quote(ToStd(absl::StripAsciiWhitespace(ToAbsl(text)))));
  numbers.push_back(number);
  return absl::OkStatus();
}

absl::StatusOr<Numbers> Decode(const pugi::xml_node& data, const pugi::xml_node& holder,
                               const Block& block) {
  const std::string encoding = LowerCase(XmlFile::Attribute(data, "encoding").value_or(""));
  if (encoding == "base64")
    return FromBase64(holder.text().get(),
                      LowerCase(XmlFile::Attribute(data, "compression").value_or("")), block.count);
  Numbers numbers;
  if (encoding == "csv") {
    for (const auto cell : absl::StrSplit(holder.text().get(), ',', absl::SkipWhitespace()))
      RETURN_IF_ERROR(AddNumber({cell.data(), cell.size()}, block, numbers));
  } else if (encoding.empty()) {
    for (const pugi::xml_node& tile : holder.children()) {
      if (XmlFile::Is(tile, "tile"))
        RETURN_IF_ERROR(AddNumber(XmlFile::Attribute(tile, "gid").value_or("0"), block, numbers));
    }
  } else {
    return BadFile("encoding is {}; it must be csv or base64, or absent", Quote(encoding));
  }
  if (numbers.size() == block.count) return numbers;
  return BadFile("its data ends before {}, with {} of {} tiles",
                 InWords(block.PlaceOf(numbers.size())), numbers.size(), block.count);
}

absl::StatusOr<int> ReadChunkCorner(const XmlFile& file, const pugi::xml_node& element,
                                    std::string_view name) {
  const std::string_view text = XmlFile::Attribute(element, name).value_or("0");
  const double number = ParseNumber(text).value_or(kInfinity);
  if (std::abs(number) <= kMaxGridIndex && number == std::floor(number))
    return static_cast<int>(number);
  return file.ErrorAt(element, fmt::format("{} is {}; it must be a whole number within {} of 0",
                                           name, Quote(text), kMaxGridIndex));
}

absl::StatusOr<Block> ReadBlock(const XmlFile& file, const pugi::xml_node& element,
                                size_t& places) {
  Block block;
  ASSIGN_OR_RETURN(block.corner.column, ReadChunkCorner(file, element, "x"));
  ASSIGN_OR_RETURN(block.corner.row, ReadChunkCorner(file, element, "y"));
  ASSIGN_OR_RETURN(block.width, file.Index(element, "width", kMaxGridIndex));
  ASSIGN_OR_RETURN(const size_t height, file.Index(element, "height", kMaxGridIndex));
  block.count = block.width * height;
  places += block.count;
  if (block.count > kMaxLayerPlaces)
    return Error(reason::kLimitExceeded, "it is {} by {} tiles; a layer may have {} in all",
                 block.width, height, kMaxLayerPlaces);
  if (places > kMaxMapPlaces)
    return Error(reason::kLimitExceeded, "the map's layers together are over {} tiles in size",
                 kMaxMapPlaces);
  return block;
}

}  // namespace

absl::Status ForEachPlacedTile(const XmlFile& file, const pugi::xml_node& layer, size_t& places,
                               absl::FunctionRef<absl::Status(const PlacedTile&)> visit) {
  const pugi::xml_node data = XmlFile::Child(layer, "data");
  if (data.empty()) return file.ErrorAt(layer, "it has no data");
  const auto read = [&](const pugi::xml_node& sized, const pugi::xml_node& holder) -> absl::Status {
    ASSIGN_OR_RETURN(const Block block, ReadBlock(file, sized, places));
    const absl::StatusOr<Numbers> numbers = Decode(data, holder, block);
    if (!numbers.ok()) return file.ErrorAt(holder, MessageOf(numbers.status()));
    for (size_t i = 0; i < numbers->size(); ++i) {
      const std::uint32_t number = (*numbers)[i];
      const auto bit = [&](unsigned index) { return (number >> index & 1U) != 0; };
      const std::uint32_t gid = number & 0x0FFF'FFFFU;
      if (gid == 0) continue;
      RETURN_IF_ERROR(visit({block.PlaceOf(i),
                             gid,
                             {.diagonal = bit(29), .horizontal = bit(31), .vertical = bit(30)}}));
    }
    return absl::OkStatus();
  };
  // An infinite map's layer has chunks in place of these, and none if it is empty.
  if (!XmlFile::Child(data, "tile").empty() || FirstCharacter(data.text().get()) != '\0')
    return read(layer, data);
  for (const pugi::xml_node& chunk : data.children()) {
    if (XmlFile::Is(chunk, "chunk")) RETURN_IF_ERROR(read(chunk, chunk));
  }
  return absl::OkStatus();
}

}  // namespace trackd
