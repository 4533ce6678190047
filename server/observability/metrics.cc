#include "server/observability/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <deque>

#include "absl/synchronization/mutex.h"

namespace trackd {
namespace {

prometheus::Histogram::BucketBoundaries SecondsBuckets() {
  return {1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30};
}

}  // namespace

class Metrics::Method {
 public:
  std::string name;
  prometheus::Counter* requests;
  prometheus::Histogram* duration;
};

struct Metrics::Series {
  template <template <typename> typename Builder, typename Metric>
  prometheus::Family<Metric>& Add(Builder<Metric> builder, const char* name, const char* help) {
    return builder.Name(name).Help(help).Register(registry);
  }

  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& requests =
      Add(prometheus::BuildCounter(), "trackd_rpc_requests_total", "RPCs finished, by method.");
  prometheus::Family<prometheus::Counter>& errors =
      Add(prometheus::BuildCounter(), "trackd_rpc_errors_total",
          "RPCs failed, by method and status code.");
  prometheus::Family<prometheus::Histogram>& durations =
      Add(prometheus::BuildHistogram(), "trackd_rpc_duration_seconds",
          "Time in an RPC's handler, by method.");
  prometheus::Histogram& commits =
      Add(prometheus::BuildHistogram(), "trackd_commit_duration_seconds",
          "Time to apply a batch, make it durable and publish it.")
          .Add({}, SecondsBuckets());
  prometheus::Gauge& store_up =
      Add(prometheus::BuildGauge(), "trackd_store_up", "1 if the store answers, and else 0.")
          .Add({});
  prometheus::Gauge& store_full = Add(prometheus::BuildGauge(), "trackd_store_full",
                                      "1 if the store has no room for edits, and else 0.")
                                      .Add({});
  prometheus::Gauge& stored =
      Add(prometheus::BuildGauge(), "trackd_sessions", "Sessions in the store.").Add({});
  prometheus::Gauge& loaded =
      Add(prometheus::BuildGauge(), "trackd_sessions_loaded", "Sessions in memory.").Add({});
  prometheus::Gauge& streams = Add(prometheus::BuildGauge(), "trackd_streams",
                                   "Streaming RPCs under way, watches above all.")
                                   .Add({});
  prometheus::Counter& rays =
      Add(prometheus::BuildCounter(), "trackd_rays_total", "Rays cast against meshes.").Add({});

  prometheus::Counter& batches = Add(prometheus::BuildCounter(), "trackd_drive_batches_total",
                                     "Batches answered on Drive streams.")
                                     .Add({});
  prometheus::Counter& cars =
      Add(prometheus::BuildCounter(), "trackd_drive_cars_total", "Cars in those batches.").Add({});

  absl::Mutex mutex;
  std::deque<Method> methods ABSL_GUARDED_BY(mutex);
};

Metrics::Metrics() : series_(std::make_unique<Series>()) {}
Metrics::~Metrics() = default;

Metrics::Method& Metrics::AddMethod(const std::string& name) {
  const absl::MutexLock lock(&series_->mutex);
  return series_->methods.emplace_back(
      Method{name, &series_->requests.Add({{"method", name}}),
             &series_->durations.Add({{"method", name}}, SecondsBuckets())});
}

void Metrics::RecordCall(Method& method, absl::StatusCode code, absl::Duration took) {
  method.requests->Increment();
  method.duration->Observe(absl::ToDoubleSeconds(took));
  if (code == absl::StatusCode::kOk) return;
  series_->errors.Add({{"method", method.name}, {"code", absl::StatusCodeToString(code)}})
      .Increment();
}

void Metrics::RecordCommit(absl::Duration took) {
  series_->commits.Observe(absl::ToDoubleSeconds(took));
}
void Metrics::CountCars(int count) {
  series_->batches.Increment();
  series_->cars.Increment(count);
}
void Metrics::SetStoreUp(bool up) { series_->store_up.Set(up ? 1 : 0); }
void Metrics::SetStoreFull(bool full) { series_->store_full.Set(full ? 1 : 0); }
void Metrics::SetStoredSessions(std::uint64_t count) {
  series_->stored.Set(static_cast<double>(count));
}
void Metrics::SetLoadedSessions(std::uint64_t count) {
  series_->loaded.Set(static_cast<double>(count));
}

void Metrics::SetOpenStreams(int count) { series_->streams.Set(count); }

std::string Metrics::Render() {
  series_->rays.Increment(static_cast<double>(rays_.exchange(0)));
  return prometheus::TextSerializer().Serialize(series_->registry.Collect());
}

}  // namespace trackd
