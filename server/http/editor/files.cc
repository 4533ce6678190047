#include "server/http/editor/files.h"

#ifdef TRACKD_WEB_DIR
// The assembler copies the file in, which takes no time whatever its size.
// clang-format off
#define TRACKD_EMBED(name, file)                     \
  asm(".pushsection .rodata\n"                       \
      "trackd_" #name "_begin:\n"                    \
      ".incbin \"" TRACKD_WEB_DIR "/" file "\"\n"    \
      "trackd_" #name "_end:\n"                      \
      ".popsection");                                \
  extern "C" const char trackd_##name##_begin[], trackd_##name##_end[]
// clang-format on
#define TRACKD_EMBEDDED(name) std::string_view(trackd_##name##_begin, trackd_##name##_end)

TRACKD_EMBED(page, "index.html");
TRACKD_EMBED(script, "editor.js");
TRACKD_EMBED(style, "editor.css");
TRACKD_EMBED(icon, "icon.svg");
TRACKD_EMBED(licenses, "licenses.txt");
#endif

namespace trackd {

std::vector<EditorFile> EditorFiles() {
#ifdef TRACKD_WEB_DIR
  return {{"/index.html", "text/html; charset=utf-8", TRACKD_EMBEDDED(page)},
          {"/editor.js", "text/javascript; charset=utf-8", TRACKD_EMBEDDED(script)},
          {"/editor.css", "text/css; charset=utf-8", TRACKD_EMBEDDED(style)},
          {"/icon.svg", "image/svg+xml", TRACKD_EMBEDDED(icon)},
          {"/licenses.txt", "text/plain; charset=utf-8", TRACKD_EMBEDDED(licenses)}};
#else
  return {};
#endif
}

}  // namespace trackd
