// A file that holds some of the data folder's disk. Deleting from a database needs room too, so the
// file gives that up when the disk is full, whichever program has filled it.
#pragma once

#include <cstdint>
#include <filesystem>

namespace trackd {

// Not thread-safe.
class DiskReserve {
 public:
  // It holds what an earlier server left in the file.
  explicit DiskReserve(const std::filesystem::path& folder);

  // How much it should hold: 32 MB, or an eighth of a small disk.
  std::int64_t size() const { return size_; }
  std::int64_t held() const;

  // What can still be written to the disk, besides what it holds.
  std::int64_t FreeOnDisk() const;

  // Takes as much of its size as there is.
  void Take();
  void Release();

 private:
  const std::filesystem::path folder_;
  const std::filesystem::path file_;
  std::int64_t size_;
};

}  // namespace trackd
