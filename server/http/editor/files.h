// The editor's files, which are part of the program.
#pragma once

#include <string_view>
#include <vector>

namespace trackd {

struct EditorFile {
  std::string_view path;  // As in a URL.
  std::string_view content_type;
  std::string_view content;
};

// None if the program was built without the editor.
std::vector<EditorFile> EditorFiles();

}  // namespace trackd
