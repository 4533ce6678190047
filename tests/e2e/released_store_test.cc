// A store that a release wrote must give the answers that the release itself gave about it.
#include <filesystem>
#include <map>
#include <sstream>

#include "server/store/sqlite.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/database/postgres_server.h"

namespace trackd {
namespace {

// Later releases may add keys, and a processor may round a snap differently.
void ExpectHolds(const Json& actual, const Json& recorded, const std::string& where) {
  if (recorded.is_number_float()) {
    ASSERT_TRUE(actual.is_number()) << where;
    EXPECT_NEAR(actual.get<double>(), recorded.get<double>(), 1e-6) << where;
  } else if (recorded.is_object()) {
    for (const auto& [key, value] : recorded.items()) {
      ASSERT_TRUE(actual.contains(key)) << where << " has no " << key;
      ExpectHolds(actual[key], value, fmt::format("{}.{}", where, key));
    }
  } else if (recorded.is_array()) {
    ASSERT_EQ(actual.size(), recorded.size()) << where;
    for (size_t i = 0; i < recorded.size(); ++i)
      ExpectHolds(actual[i], recorded[i], fmt::format("{}[{}]", where, i));
  } else {
    EXPECT_EQ(actual, recorded) << where;
  }
}

void DropLaterPresets(Json& vehicles) {
  for (const char* name : {"formula", "formula-student", "rally", "road"}) {
    std::erase_if(vehicles.get_ref<Json::array_t&>(),
                  [&](const Json& vehicle) { return vehicle["name"] == name; });
  }
}

class ReleasedStore : public CommandLine {
 protected:
  static constexpr std::string_view kFixture = "tests/server/session/store_2965409";

  ReleasedStore() {
    server.reset();
    std::filesystem::remove_all(folder / "data");
    std::filesystem::create_directory(folder / "data");
    Must(Must(Sqlite::Open(folder / "data/trackd.db"))
             ->Script(ReadFile(fmt::format("{}.sql", kFixture))));
  }

  // The first line has the tokens' secrets, and each other one a command with its answer.
  void ExpectRecordedAnswers() {
    std::istringstream lines(ReadFile(fmt::format("{}.jsonl", kFixture)));
    std::string line;
    std::getline(lines, line);
    const auto secrets = Json::parse(line)["secrets"].get<std::map<std::string, std::string>>();
    int asked = 0;
    for (; std::getline(lines, line); ++asked) {
      const Json record = Json::parse(line);
      const std::string command = record["command"];
      Json answer = Ctl(fmt::format("--token {} {}", secrets.at(record["token"]), command));
      if (command.starts_with("vehicle list")) DropLaterPresets(answer["vehicles"]);
      ExpectHolds(answer, record["answer"], command);
    }
    EXPECT_EQ(asked, 42);
    ExpectFailure(fmt::format("trackctl --token {} whoami", secrets.at("gone")), "token");
    ExpectFailure("trackctl session list", "needs a token");
  }
};

TEST_F(ReleasedStore, OpensWhole) {
  Restart();
  ExpectRecordedAnswers();
}

// In the release, a table's (x, y) landed at (x, 0, y) and a model's (x, y, z) at (-x, y, z).
TEST_F(ReleasedStore, ItsSessionsConvertFilesAsTheReleaseDid) {
  const std::string token(32, 'a');
  Restart({"--admin-token-file", folder.Put("token", token)});
  const auto ctl = [&](const std::string& line) { return Ctl(line, {"--token", token}); };
  folder.Put("slab.obj", "v 90 3 190\nv 110 3 190\nv 100 3 220\nf 1 2 3\n");
  folder.Put("road.csv", "x_m,y_m,width_m\n100,200,8\n130,200,8\n160,200,8\n");
  for (const char* session : {"table", "ring"}) {
    ctl(fmt::format("mesh add {} @slab.obj", session));
    ctl(fmt::format("import {} @road.csv", session));
    EXPECT_EQ(ctl(fmt::format("snap {} --at=-100,0,200 --layers default", session))["hit"], true);
    EXPECT_EQ(ctl(fmt::format("speed {} --at=115,0,200", session))["on_track"], true) << session;
  }
}

TEST_F(ReleasedStore, MovesWholeToPostgres) {
  const PostgresServer database;
  Process move(
      {"trackd", "--data", folder / "data", "--move-to", "postgresql", "--store", database.Url()});
  ASSERT_EQ(move.Wait(), 0) << move.Errors();
  server = std::make_unique<ServerProcess>(folder / "replica", Words{"--store", database.Url()});
  ExpectRecordedAnswers();
}

}  // namespace
}  // namespace trackd
