// Assimp's view of the disk: the uploaded files and nothing else.
#pragma once

#include <assimp/IOSystem.hpp>

#include <set>
#include <string>
#include <vector>

#include "server/import/uploads.h"

namespace trackd {

class GivenFiles final : public Assimp::IOSystem {
 public:
  // The model comes first.
  explicit GivenFiles(std::vector<NamedFile> files);

  const NamedFile& model() const { return files_[0]; }

  // The names that Assimp tried to open in vain.
  const std::set<std::string>& missing() const { return missing_; }

  bool Exists(const char* path) const override { return Find(path) != nullptr; }
  char getOsSeparator() const override { return '/'; }
  Assimp::IOStream* Open(const char* path, const char* mode) override;
  void Close(Assimp::IOStream* stream) override;

 private:
  const NamedFile* Find(std::string_view path) const;

  std::vector<NamedFile> files_;
  std::set<std::string> missing_;
};

}  // namespace trackd
