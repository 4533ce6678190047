#include "server/store/disk_reserve.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <limits>

#include "server/posix/descriptor.h"

namespace trackd {
namespace {

constexpr std::uintmax_t kLargestReserve = 32 << 20;

// A file system that does not say how large it is counts as having no end.
std::filesystem::space_info SpaceOf(const std::filesystem::path& folder) {
  constexpr std::uintmax_t kNoEnd = std::numeric_limits<std::int64_t>::max() / 2;
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(folder, error);
  if (error || space.capacity == 0 || space.available > kNoEnd) return {kNoEnd, kNoEnd, kNoEnd};
  return space;
}

}  // namespace

DiskReserve::DiskReserve(const std::filesystem::path& folder)
    : folder_(folder),
      file_(folder / "trackd.reserve"),
      size_(static_cast<std::int64_t>(std::min(kLargestReserve, SpaceOf(folder).capacity / 8))) {}

std::int64_t DiskReserve::held() const {
  struct stat file{};
  return stat(file_.c_str(), &file) == 0 ? file.st_size : 0;
}

std::int64_t DiskReserve::FreeOnDisk() const {
  const std::filesystem::space_info space = SpaceOf(folder_);
  // Root may also use the blocks that the file system keeps for it.
  return static_cast<std::int64_t>(geteuid() == 0 ? space.free : space.available);
}

void DiskReserve::Take() {
  const std::int64_t missing = std::min(size_ - held(), FreeOnDisk());
  if (missing <= 0) return;
  const Descriptor file(open(file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  // If this fails, the file is shorter than it should be, and the next call tries again.
  if (file.valid()) posix_fallocate(file.get(), held(), missing);
}

void DiskReserve::Release() {
  std::error_code ignored;
  std::filesystem::resize_file(file_, 0, ignored);
}

}  // namespace trackd
