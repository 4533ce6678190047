// The user's own files: reading, writing and uploading them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "client/trackctl/command.h"
#include "client/trackctl/status_line.h"
#include "trackd/v1/upload_service.pb.h"

namespace trackd {

// For both, "-" is the standard stream.
absl::StatusOr<std::string> ReadLocalFile(const std::filesystem::path& path);
absl::Status WriteLocalFile(const std::filesystem::path& path, std::string_view content);

// Uploads the files of one import, showing progress on standard error. Whatever the import has not
// used up is discarded at the end.
class Uploader {
 public:
  explicit Uploader(const Invocation& call) : call_(call) {}
  Uploader(const Uploader&) = delete;
  Uploader& operator=(const Uploader&) = delete;
  ~Uploader();

  absl::Status Send(const std::string& name, std::string_view content, v1::InputFile* file);

  void Show(const std::string& step) { status_.Show(step); }

  // Call this once the import has succeeded, and before printing its result.
  void Done();

 private:
  const Invocation& call_;
  std::vector<std::string> upload_ids_;
  StatusLine status_{call_};
};

}  // namespace trackd
