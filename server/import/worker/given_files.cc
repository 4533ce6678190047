#include "server/import/worker/given_files.h"

#include <algorithm>
#include <filesystem>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/formats/base/foreign_file.h"

namespace trackd {
namespace {

// Models made on Windows name their side files with any case and either slash.
std::filesystem::path Comparable(std::string_view path) {
  std::string text = LowerCase(DecodeUri(path));
  std::replace(text.begin(), text.end(), '\\', '/');
  return std::filesystem::path(text).lexically_normal();
}

}  // namespace

GivenFiles::GivenFiles(std::vector<NamedFile> files) : files_(std::move(files)) {
  // Side files are named from the model's folder, so the model itself is in none.
  files_[0].name.erase(0, files_[0].name.find_last_of("/\\") + 1);
}

const NamedFile* GivenFiles::Find(std::string_view path) const {
  const std::filesystem::path wanted = Comparable(path);
  const NamedFile* same_name = nullptr;
  for (const NamedFile& file : files_) {
    const std::filesystem::path name = Comparable(file.name);
    if (name == wanted) return &file;
    if (name.filename() == wanted.filename() && &file != &model()) same_name = &file;
  }
  return same_name;
}

absl::StatusOr<std::string_view> GivenFiles::Needed(std::string_view path) const {
  const NamedFile* file = Find(path);
  if (file == nullptr) {
    return Error(reason::kBadFile,
                 "it needs the side file {}, which was not uploaded with it; files on the server "
                 "are never read",
                 Quote(DecodeUri(path)));
  }
  // A buffer's numbers may start like any kind of file, so only a Git LFS pointer is looked for.
  if (file->content.starts_with("version "))
    RETURN_IF_ERROR(Within("side file " + Quote(file->name), RefuseForeignFile(file->content)));
  return std::string_view(file->content);
}

}  // namespace trackd
