// The uploaded files of one model, which are all of the disk that its reader sees.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/import/uploads.h"

namespace trackd {

class GivenFiles {
 public:
  // The model comes first.
  explicit GivenFiles(std::vector<NamedFile> files);

  const NamedFile& model() const { return files_[0]; }
  NamedFile& model() { return files_[0]; }

  // The file that a model means by `path`, or null.
  const NamedFile* Find(std::string_view path) const;

  // The content of a side file that the model cannot do without.
  absl::StatusOr<std::string_view> Needed(std::string_view path) const;

 private:
  std::vector<NamedFile> files_;
};

}  // namespace trackd
