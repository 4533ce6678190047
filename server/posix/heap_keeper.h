// Keeps the server's resident memory close to what it is using.
#pragma once

#include <cstddef>

namespace trackd {

// Gives freed memory back to the system. Left alone, glibc keeps all that an import once needed,
// which is twice the size of the track that it made.
class HeapKeeper {
 public:
  HeapKeeper();

  // Call it about once a second. It locks the heaps only if they have grown much, or now and then.
  void Tick();

 private:
  size_t resident_bytes_ = 0;  // When it last gave memory back.
  int ticks_since_ = 0;
};

}  // namespace trackd
