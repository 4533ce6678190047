// Files that clients send in chunks, such as a mesh and its side files. Each waits on the server's
// disk until a request uses it.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace trackd {

struct NamedFile {
  std::string name;
  std::string content;
};

// Each upload waits in a file that has no name, so nothing is left behind however the server ends.
// upload_service.proto gives the errors. Thread-safe.
class Uploads {
 public:
  static constexpr absl::Duration kIdleLimit = absl::Minutes(15);

  Uploads(std::filesystem::path folder, std::uint64_t max_file_bytes,
          std::function<absl::Time()> clock)
      : folder_(std::move(folder)), max_file_bytes_(max_file_bytes), clock_(std::move(clock)) {}

  // Returns the new upload's id.
  absl::StatusOr<std::string> Start(const std::string& session, std::uint64_t size_bytes);

  // Returns how many bytes have been received.
  absl::StatusOr<std::uint64_t> Write(const std::string& session, const std::string& id,
                                      std::uint64_t offset, std::string_view data);

  absl::Status Finish(const std::string& session, const std::string& id, std::string_view sha256);

  // The SHA-256 of a finished upload. Empty for any other.
  std::string Checksum(const std::string& session, const std::string& id);

  // The content of a finished upload.
  absl::StatusOr<std::string> Read(const std::string& session, const std::string& id);

  absl::Status Delete(const std::string& session, const std::string& id);

  void DeleteIdle();

 private:
  struct Upload;
  struct Listing {
    std::shared_ptr<Upload> upload;
    absl::Time used;
  };

  absl::StatusOr<std::shared_ptr<Upload>> Find(const std::string& session, const std::string& id);

  const std::filesystem::path folder_;
  const std::uint64_t max_file_bytes_;
  const std::function<absl::Time()> clock_;
  absl::Mutex mutex_;
  std::map<std::string, Listing> uploads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace trackd
