// How an import's cost grows with its file, through a real server.
#include "absl/time/clock.h"
#include "client/cpp/messages.h"
#include "client/cpp/transfers.h"
#include "core/formats/track_file.h"
#include "tests/bench/bench.h"
#include "tests/e2e/support/programs.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

struct Cost {
  double ms = 0;
  double megabytes = 0;  // By which the server's peak grew.
};

// From the first byte's upload until it is durable and can be driven on, on a new server.
Cost ImportOnce(const std::string& bytes) {
  const ScratchFolder folder;
  ServerProcess server(folder / "data");
  const Client client({server.grpc()});
  v1::ImportTrackRequest request;
  request.set_session("warm");
  request.set_create_session(true);
  request.add_files()->set_content("0,0,5,5\n9,0,5,5\n");
  Must(client.Call(request));
  const double before_bytes = server.process().PeakResidentBytes();
  const absl::Time start = absl::Now();
  request.set_session("s");
  request.mutable_files(0)->set_upload_id(Must(Upload(client, "s", bytes)));
  Must(client.Call(request));
  return {absl::ToDoubleMilliseconds(absl::Now() - start),
          (server.process().PeakResidentBytes() - before_bytes) / 1e6};
}

std::string FileOf(size_t rows, const char* format) {
  Random random(1);
  return Must(ExportTrack({ClosedTrack(WindingLoop(random, rows, 5.0 * static_cast<double>(rows)))},
                          {format}))
      .bytes;
}

}  // namespace

void BenchImport(Report& report) {
  constexpr size_t kRounds = 7;
  Report::Heading("Importing 100000 rows", "10000", "ratio");
  for (const char* format : {kCenterlineCsvFormat, kStkFormat, kAssettoCorsaFormat}) {
    const std::string small = FileOf(10'000, format);
    const std::string large = FileOf(100'000, format);
    std::vector<std::pair<Cost, Cost>> rounds(kRounds);
    for (auto& round : rounds) round = {ImportOnce(large), ImportOnce(small)};
    std::ranges::sort(rounds, {},
                      [](const auto& round) { return round.first.ms / round.second.ms; });
    const auto& [ours, baseline] = rounds[kRounds / 2];
    report.Bound(std::string(format) + ", time", ours.ms, baseline.ms, "ms", 12);
    report.Bound(std::string(format) + ", peak memory", ours.megabytes, baseline.megabytes, "MB",
                 12);
  }
}

}  // namespace trackd
