#include "server/posix/heap_keeper.h"

#include <malloc.h>
#include <unistd.h>

#include <fstream>

namespace trackd {
namespace {

size_t ResidentBytes() {
  size_t all_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

HeapKeeper::HeapKeeper() {
  // malloc_trim() does not reach the top of a thread's heap, where up to 64 MB would stay. Setting
  // that limit fixes the other as well, which must let each commit use the last one's arrays again.
  mallopt(M_TRIM_THRESHOLD, 2 << 20);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
}

void HeapKeeper::Tick() {
  constexpr size_t kMuchBytes = 16 << 20;
  constexpr int kMostTicks = 30;
  if (++ticks_since_ < kMostTicks && ResidentBytes() < resident_bytes_ + kMuchBytes) return;
  malloc_trim(0);
  resident_bytes_ = ResidentBytes();
  ticks_since_ = 0;
}

}  // namespace trackd
