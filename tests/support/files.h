// Scratch folders, and the real circuits that live outside the project.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace trackd {

// A new, empty folder that goes with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ / name; }

  // Writes a file in the folder and returns its path.
  std::string Put(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

std::string ReadFile(const std::filesystem::path& path);

// The files in and below `folder` that have one of these extensions, in order.
std::vector<std::filesystem::path> FilesIn(const std::filesystem::path& folder,
                                           const std::vector<std::string>& extensions);

// A path in the folder that TRACKD_TEST_DATA names, or empty if that is not set.
std::string RealData(std::string_view name = "");

}  // namespace trackd

#define SKIP_WITHOUT_REAL_DATA() \
  if (RealData().empty()) GTEST_SKIP() << "TRACKD_TEST_DATA is not set"
