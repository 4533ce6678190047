// What an edit costs through a real server, and how soon watchers have it.
#include <grpcpp/grpcpp.h>

#include <latch>
#include <thread>

#include "absl/time/clock.h"
#include "proto/codec/model_codec.h"
#include "server/store/sqlite.h"
#include "tests/bench/bench.h"
#include "tests/bench/edit_kinds_bench.h"
#include "tests/bench/nudger.h"
#include "tests/e2e/support/programs.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"
#include "trackd/v1/drive_service.grpc.pb.h"

namespace trackd {
namespace {

constexpr size_t kEditsInRound = 200;

// The least that a durable edit can cost: an RPC that does nothing, and a commit of one small row.
class Floor : public v1::DriveService::Service {
 public:
  explicit Floor(const std::string& database) : database_(Must(Sqlite::Open(database))) {
    Must(database_->Script(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE log (data BLOB)"));
    int port = 0;
    server_ = grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                  .RegisterService(this)
                  .BuildAndStart();
    client_ = std::make_unique<Client>(ClientOptions{fmt::format("127.0.0.1:{}", port)});
  }

  grpc::Status GetSpeed(grpc::ServerContext* /*context*/, const v1::GetSpeedRequest* /*request*/,
                        v1::GetSpeedResponse* /*response*/) override {
    return grpc::Status::OK;
  }

  double Round() {
    const std::string row(128, 'x');
    for (size_t i = 0; i < kEditsInRound; ++i) {
      Must(client_->Call(v1::GetSpeedRequest()));
      Must(database_->Run("INSERT INTO log VALUES (?)", {Sqlite::Blob{row}}));
    }
    return kEditsInRound;
  }

 private:
  std::unique_ptr<Sqlite> database_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<Client> client_;
};

// Returns how many of its moves the speed query that came next saw.
double MoveAndAsk(Nudger& nudger) {
  double seen = 0;
  v1::GetSpeedRequest query;
  query.set_session(nudger.session());
  for (size_t i = 0; i < kEditsInRound; ++i) {
    Encode(nudger.Move(), query.mutable_position());
    seen += Must(nudger.client().Call(query)).distance_m() == 0 ? 1 : 0;
  }
  return seen;
}

// Each watcher has a connection of its own. An edit is sent once all have the one before.
void TimeWatchers(const std::string& address, Nudger& nudger, int watchers) {
  constexpr int kEdits = 300;
  std::atomic<std::int64_t> sent_ns = 0;
  std::atomic<int> received = 0;
  std::latch ready(watchers);
  std::vector<std::vector<double>> delays_ms(watchers);
  std::vector<Canceller> cancellers(watchers);
  std::vector<std::jthread> threads;
  threads.reserve(watchers);
  for (int i = 0; i < watchers; ++i) {
    threads.emplace_back([&, i] {
      v1::WatchRequest request;
      request.set_session(nudger.session());
      const auto note = [&](const v1::WatchResponse& message) {
        if (message.has_presences()) ready.count_down();
        if (!message.has_change()) return;
        delays_ms[i].push_back(static_cast<double>(absl::GetCurrentTimeNanos() - sent_ns) / 1e6);
        if (++received == watchers) received.notify_one();
      };
      const absl::Status end = Client({address}).Call(request, note, &cancellers[i]);
      if (!absl::IsCancelled(end)) Must(end);
    });
  }
  ready.wait();
  for (int edit = 0; edit < kEdits; ++edit) {
    received = 0;
    sent_ns = absl::GetCurrentTimeNanos();
    nudger.Move();
    for (int so_far = received; so_far < watchers; so_far = received) received.wait(so_far);
  }
  for (Canceller& canceller : cancellers) canceller.Cancel();
  threads.clear();
  std::vector<double> all;
  for (const std::vector<double>& own : delays_ms) all.insert(all.end(), own.begin(), own.end());
  std::sort(all.begin(), all.end());
  fmt::print("  {:<50}{:>11.2f} ms{:>11.2f} ms\n", fmt::format("{} watching", watchers),
             all[all.size() / 2], all[all.size() * 99 / 100]);
}

}  // namespace

void BenchEdits(Report& report) {
  const ScratchFolder folder;
  const ServerProcess server(folder / "data");
  const Client client({server.grpc()});
  Floor floor(folder / "floor.db");
  Nudger small(client, 2000);
  Nudger large(client, 100'000);

  Report::Heading("Moving an interface, until a speed query sees it", "baseline");
  report.Compare(
      "2000 interfaces, against empty RPC + bare commit", kEditsInRound, 1.0 / 3,
      [&] { return MoveAndAsk(small); }, [&] { return floor.Round(); });
  report.Compare(
      "100000 interfaces, against 2000", kEditsInRound, 1.0 / 15, [&] { return MoveAndAsk(large); },
      [&] { return MoveAndAsk(small); });
  CompareKindsOfEdit(report, client);

  fmt::print("\n{:<52}{:>14}{:>14}\n", "From sending an edit until a watcher has it", "p50", "p99");
  for (const int watchers : {1, 32, 256}) TimeWatchers(server.grpc(), small, watchers);
}

}  // namespace trackd
