// What an edit costs on PostgreSQL, against SQLite on the same disk.
#include <span>
#include <thread>

#include "tests/bench/bench.h"
#include "tests/bench/nudger.h"
#include "tests/e2e/support/programs.h"
#include "tests/support/checks.h"
#include "tests/support/database/postgres_server.h"

namespace trackd {
namespace {

constexpr size_t kRoundEdits = 200;
constexpr size_t kEditedInterfaces = 2000;

// Shares a round's edits between editors who work side by side.
double MoveTogether(std::span<Nudger> nudgers) {
  std::vector<std::jthread> threads;
  for (Nudger& nudger : nudgers) {
    threads.emplace_back([&] {
      for (size_t i = 0; i < kRoundEdits / nudgers.size(); ++i) nudger.Move();
    });
  }
  return kRoundEdits;
}

std::vector<Nudger> Editors(const Client& client) {
  std::vector<Nudger> nudgers;
  nudgers.reserve(4);
  for (size_t i = 0; i < 4; ++i) nudgers.emplace_back(client, kEditedInterfaces + i);
  return nudgers;
}

}  // namespace

void BenchPostgres(Report& report) {
  const PostgresServer database;
  const ScratchFolder folder;
  const ServerProcess alone(folder / "alone");
  const ServerProcess first(folder / "first", {"--store", database.Url()});
  const ServerProcess second(folder / "second", {"--store", database.Url()});
  const Client sqlite({alone.grpc()});
  const Client postgres({first.grpc()});
  const Client other({second.grpc()});
  std::vector<Nudger> on_sqlite = Editors(sqlite);
  std::vector<Nudger> on_postgres = Editors(postgres);

  Report::Heading("Moving an interface on PostgreSQL", "SQLite");
  for (const size_t count : {1, 4}) {
    report.Compare(
        fmt::format("{} editing, each a session", count), kRoundEdits, Report::kNoTarget,
        [&] { return MoveTogether({on_postgres.data(), count}); },
        [&] { return MoveTogether({on_sqlite.data(), count}); });
  }
  const auto move_and_ask = [](Nudger& nudger, const Client& reader) {
    v1::GetSpeedRequest query;
    query.set_session(nudger.session());
    query.mutable_position();
    std::uint64_t revision = Must(nudger.client().Call(query)).revision();
    for (size_t i = 0; i < kRoundEdits; ++i) {
      nudger.Move();
      query.set_min_revision(++revision);
      Must(reader.Call(query));
    }
    return kRoundEdits;
  };
  report.Compare(
      "until a query sees it, on another replica", kRoundEdits, Report::kNoTarget,
      [&] { return move_and_ask(on_postgres[0], other); },
      [&] { return move_and_ask(on_sqlite[0], sqlite); });
}

}  // namespace trackd
