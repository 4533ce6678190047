// What /metrics reports. No label has a value that comes from a user.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace trackd {

// Thread-safe.
class Metrics {
 public:
  class Method;

  Metrics();
  ~Metrics();

  // Registers an RPC's series. Keep the result: it lives as long as this object.
  Method& AddMethod(const std::string& name);
  void RecordCall(Method& method, absl::StatusCode code, absl::Duration took);

  void RecordCommit(absl::Duration took);
  void CountCars(int count);  // One batch of a Drive stream.
  void SetStoreUp(bool up);
  void SetStoreFull(bool full);
  void SetStoredSessions(std::uint64_t count);
  void SetLoadedSessions(std::uint64_t count);
  void SetOpenStreams(int count);
  std::atomic<std::uint64_t>& rays() { return rays_; }

  // In Prometheus's text format.
  std::string Render();

 private:
  struct Series;

  std::unique_ptr<Series> series_;
  std::atomic<std::uint64_t> rays_ = 0;  // Those cast since the last Render().
};

}  // namespace trackd
