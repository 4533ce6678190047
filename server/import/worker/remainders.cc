#include "server/import/worker/remainders.h"

#include <zlib.h>

#include <charconv>
#include <cmath>
#include <cstring>

#include "absl/strings/ascii.h"
#include "core/base/text.h"
#include "server/import/worker/ply_body.h"
#include "server/import/worker/scanning.h"

namespace trackd {
namespace {

// It is never 0 or 1, for which Assimp would leave out a node's step or refuse a unit.
double RemainderOf(double number, double modulus) {
  if (!(std::abs(number) >= modulus)) return number;
  return std::fmod(number, modulus) + std::copysign(modulus, number);
}

void ReplaceDoubleAt(char* bytes, bool big_endian, double modulus) {
  double number = 0;
  if (big_endian) std::reverse(bytes, bytes + sizeof(number));
  std::memcpy(&number, bytes, sizeof(number));
  number = RemainderOf(number, modulus);
  std::memcpy(bytes, &number, sizeof(number));
  if (big_endian) std::reverse(bytes, bytes + sizeof(number));
}

// Whole numbers are mostly counts and indices, and single precision holds them up to 2^24.
void AppendWord(std::string_view word, bool has_ids, double modulus, std::string& text) {
  const bool whole =
      std::ranges::none_of(word, [](char c) { return c == '.' || c == 'e' || c == 'E'; });
  const double number = whole && (has_ids || word.size() < 8) ? 0 : ParseNumber(word).value_or(0);
  if (!(std::abs(number) >= (whole ? std::max(modulus, 0x1p24) : modulus))) {
    text += word;
    return;
  }
  std::array<char, 32> digits{};
  const auto remainder = static_cast<float>(RemainderOf(number, modulus));
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), remainder).ptr);
}

std::string TextWithRemainders(std::string_view content, bool fbx, double modulus) {
  const auto separates = [](char c) {
    return absl::ascii_isspace(c) || c == ',' || c == '<' || c == '>' || c == ':';
  };
  std::string text;
  text.reserve(content.size());
  while (!content.empty()) {
    std::string_view line = TakeLine(content);
    // FBX declares and connects its objects by large whole numbers, beside quoted text.
    const bool has_ids = fbx && !line.starts_with("P:") && line.find('"') != std::string_view::npos;
    while (!line.empty()) {
      const size_t length = std::ranges::find_if(line, separates) - line.begin();
      AppendWord(line.substr(0, length), has_ids, modulus, text);
      text += line.substr(length, 1);
      line.remove_prefix(std::min(line.size(), length + 1));
    }
    text += '\n';
  }
  return text;
}

Remainders ReplaceInBinaryPly(const PlyHeader& header, double modulus, std::string& content) {
  bool replaced = false;
  const bool whole = WalkPly(header, content, [&](const PlyProperty& property, size_t offset) {
    if (property.count || property.value.bytes != sizeof(double)) return;
    ReplaceDoubleAt(&content[offset], header.is_big_endian(), modulus);
    replaced = true;
  });
  return !whole ? Remainders::kFailed : replaced ? Remainders::kReplaced : Remainders::kNothingLost;
}

// Copies a binary FBX. Its arrays of vertices may be deflated, and are written out plain, so each
// record's lengths are set anew.
class FbxCopier {
 public:
  FbxCopier(std::string_view file, double modulus)
      : file_(file), modulus_(modulus), word_bytes_(FbxWordBytes(file)) {}

  std::optional<std::string> Copy() {
    CopyBytes(kFbxFirstRecord);
    while (at_ < file_.size() && Peek(0, word_bytes_) != 0) {
      if (!CopyRecord()) return std::nullopt;
    }
    CopyBytes(file_.size());
    return std::move(copy_);
  }

 private:
  std::uint64_t Peek(size_t ahead, size_t size) const {
    return at_ + ahead + size <= file_.size() ? IntegerAt(file_, at_ + ahead, size) : 0;
  }
  void CopyBytes(std::uint64_t count) {
    const std::string_view bytes = file_.substr(at_, count);
    copy_ += bytes;
    at_ += bytes.size();
  }
  void Overwrite(size_t offset, size_t size, std::uint64_t value) {
    std::memcpy(&copy_[offset], &value, size);
  }

  // A record is its end's offset, its properties' count and length, its name's length, its name,
  // its properties, and then its children with a record of zeros after them.
  bool CopyRecord() {
    const size_t head_bytes = 3 * word_bytes_ + 1;
    const std::uint64_t end = Peek(0, word_bytes_);
    const std::uint64_t properties = Peek(word_bytes_, word_bytes_);
    const size_t name_bytes = Peek(3 * word_bytes_, 1);
    if (end > file_.size() || end < at_ + head_bytes + name_bytes) return false;
    const bool vertices = file_.substr(at_ + head_bytes, name_bytes) == "Vertices";
    const size_t start = copy_.size();
    CopyBytes(head_bytes + name_bytes);
    const size_t first_property = copy_.size();
    for (std::uint64_t i = 0; i < properties; ++i) {
      if (at_ >= end || !CopyProperty(vertices)) return false;
    }
    Overwrite(start + 2 * word_bytes_, word_bytes_, copy_.size() - first_property);
    while (at_ + head_bytes < end) {
      if (!CopyRecord()) return false;
    }
    if (at_ > end) return false;
    CopyBytes(end - at_);
    Overwrite(start, word_bytes_, copy_.size());
    return true;
  }

  // A property is a letter for its type, and then its value.
  bool CopyProperty(bool vertices) {
    const char type = file_[at_];
    CopyBytes(1);
    if (type == 'd' && vertices) return CopyVertices();
    if (type == 'S' || type == 'R') CopyBytes(4 + Peek(0, 4));
    if (absl::ascii_islower(type)) CopyBytes(kArrayHeadBytes + Peek(8, 4));
    if (type == 'C' || type == 'Y') CopyBytes(type == 'C' ? 1 : 2);
    if (type == 'I' || type == 'F') CopyBytes(4);
    if (type == 'L' || type == 'D') CopyBytes(8);
    if (type == 'D') ReplaceDoubleAt(&copy_[copy_.size() - sizeof(double)], false, modulus_);
    return true;
  }

  // An array is its count, whether it is deflated, its length, and its bytes.
  bool CopyVertices() {
    if (at_ + kArrayHeadBytes > file_.size()) return false;
    uLongf length = Peek(0, 4) * sizeof(double);
    const bool deflated = Peek(4, 4) != 0;
    const std::string_view stored = file_.substr(at_ + kArrayHeadBytes, Peek(8, 4));
    constexpr size_t kMostDeflation = 1032;
    if (length > stored.size() * kMostDeflation) return false;
    CopyBytes(kArrayHeadBytes);
    at_ += stored.size();
    const size_t first = copy_.size();
    Overwrite(first - 8, 4, 0);
    Overwrite(first - 4, 4, length);
    if (!deflated) copy_ += stored;
    copy_.resize(first + length);
    if (deflated &&
        uncompress(reinterpret_cast<Bytef*>(&copy_[first]), &length,
                   reinterpret_cast<const Bytef*>(stored.data()), stored.size()) != Z_OK)
      return false;
    for (size_t at = first; at < copy_.size(); at += sizeof(double))
      ReplaceDoubleAt(&copy_[at], false, modulus_);
    return true;
  }

  static constexpr size_t kArrayHeadBytes = 12;

  const std::string_view file_;
  const double modulus_;
  const size_t word_bytes_;
  size_t at_ = 0;
  std::string copy_;
};

}  // namespace

Remainders ReplaceWithRemainders(std::string_view extension, double modulus, std::string& content) {
  if (extension == "gltf" || extension == "glb") return Remainders::kFailed;
  if (extension == "stl" && IsBinaryStl(content)) return Remainders::kNothingLost;
  if (extension == "fbx" && IsBinaryFbx(content)) {
    std::optional<std::string> copy = FbxCopier(content, modulus).Copy();
    if (!copy) return Remainders::kFailed;
    content = *std::move(copy);
    return Remainders::kReplaced;
  }
  if (extension == "ply") {
    const absl::StatusOr<PlyHeader> header = ReadPlyHeader(content);
    if (!header.ok()) return Remainders::kFailed;
    if (header->is_binary()) return ReplaceInBinaryPly(*header, modulus, content);
  }
  content = TextWithRemainders(content, extension == "fbx", modulus);
  return Remainders::kReplaced;
}

}  // namespace trackd
