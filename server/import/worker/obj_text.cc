#include "server/import/worker/obj_text.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "server/import/worker/scanning.h"

namespace trackd {
namespace {

// Whether `line` is a statement of this one-letter kind.
bool IsStatement(std::string_view line, char kind) {
  return line.size() > 1 && line[0] == kind && absl::ascii_isspace(line[1]);
}

// Appends a "v" line without its colour or comment. False if it does not have three numbers.
bool AppendVertex(std::string_view line, std::string& text) {
  std::string_view rest = line.substr(1, line.find('#') - 1);
  const auto append = [&](std::string_view word) {
    text += ' ';
    if (!word.empty() && (absl::ascii_isdigit(word[0]) || word[0] == '-')) {
      text += word;
      return true;
    }
    const std::optional<double> number = ParseDecimal(word);  // Such as ".5".
    if (number) text += fmt::format("{}", *number);
    return number.has_value();
  };
  text += 'v';
  for (int i = 0; i < 3; ++i) {
    if (!append(TakeWord(rest))) return false;
  }
  // A fourth number that comes alone is a weight, which divides the others.
  if (const std::string_view fourth = TakeWord(rest); !fourth.empty() && TakeWord(rest).empty())
    append(fourth);
  return true;
}

}  // namespace

absl::Status TidyObj(std::string& content) {
  std::string text;
  text.reserve(content.size() + 1);
  bool continues = false;  // The line before ended in a backslash.
  std::string_view rest = content;
  for (size_t number = 1; !rest.empty(); ++number) {
    std::string_view line = TakeLine(rest);
    // Assimp would join the next line to a comment that ends in a folder's backslash.
    if (line.starts_with('#')) line = "#";
    if (continues || line.ends_with('\\')) {
      text.append(continues ? " " : "").append(line);
    } else if (!IsStatement(line, 'v')) {
      text += IsStatement(line, 'f') ? line.substr(0, line.find('#')) : line;
    } else if (!AppendVertex(line, text)) {
      return Error(reason::kBadFile, "line {} is {}; a vertex needs three numbers", number,
                   Quote(line));
    }
    text += '\n';
    continues = line.ends_with('\\');
  }
  content = std::move(text);
  return absl::OkStatus();
}

absl::Status CheckObjIndices(std::string_view content) {
  double total = 0;
  for (std::string_view rest = content; !rest.empty();) total += IsStatement(TakeLine(rest), 'v');
  double before = 0;  // A negative index counts back from the face.
  for (size_t number = 1; !content.empty(); ++number) {
    std::string_view line = TakeLine(content);
    before += IsStatement(line, 'v');
    if (!IsStatement(line, 'f')) continue;
    for (line.remove_prefix(1); !line.empty();) {
      const std::string_view corner = TakeWord(line);
      const double index = ParseNumber(corner.substr(0, corner.find('/'))).value_or(1);
      if (index == 0 || index > total || -index > before) {
        return Error(reason::kBadFile,
                     "the face on line {} has the vertex index {}, but the vertices are numbered "
                     "from 1 to {}; export it again",
                     number, index, total);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace trackd
