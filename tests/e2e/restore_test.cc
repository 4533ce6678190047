// `trackd --restore`, into either engine.
#include <map>
#include <optional>

#include "proto/codec/reasons.h"
#include "tests/e2e/support/operated.h"
#include "tests/support/database/postgres_server.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

std::map<std::string, std::string> ContentsOfFolder(const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    files[entry.path().filename()] = ReadFile(entry.path());
  return files;
}

// The parameter says whether the destination is PostgreSQL. The source is session "s" in SQLite.
class RestoreInto : public Operated, public testing::WithParamInterface<bool> {
 protected:
  RestoreInto() {
    Import(SquareTrack());
    if (GetParam()) destination = {"--store", database.emplace().Url()};
  }

  std::string RunOnDestination(const std::string& flags) {
    return Run("trackd --data @new " + flags, destination);
  }

  std::optional<PostgresServer> database;
  Words destination;
};

INSTANTIATE_TEST_SUITE_P(, RestoreInto, testing::Bool(),
                         [](const auto& test) { return test.param ? "Postgres" : "Sqlite"; });

TEST_P(RestoreInto, AKilledServersDatabaseComesBackWithItsLogAndIsLeftAsItWas) {
  Restart();  // So that the main file has a store of its own, which is out of date.
  Must(AddMesh({{"ground.obj", PlaneObj(2)}}));
  Ctl("session copy s later");
  const std::string before = Export("later");
  server.reset();
  const auto files = ContentsOfFolder(folder / "data");
  ASSERT_FALSE(files.at("trackd.db-wal").empty());
  std::filesystem::create_symlink(folder / "data/trackd.db", folder / "link.db");

  Serve("unused");
  EXPECT_TRUE(Has(RunOnDestination("--restore @link.db --no-tokens"), "Restored 2 sessions"));
  EXPECT_TRUE(ContentsOfFolder(folder / "data") == files);
  Serve("new", destination);
  EXPECT_TRUE(Export("later") == before);
}

TEST_P(RestoreInto, NoTokenWorksUntilAnAdminConfirmsIt) {
  const Minted root = Mint("", "root --role admin");
  const Minted ann = Mint(root.secret, "ann --role editor");
  const Minted leaver = Mint(root.secret, "leaver --role admin");
  As(root.secret, "backup @backup.db");
  As(root.secret, "token revoke " + leaver.id);

  const std::string output = RunOnDestination("--restore @backup.db");
  for (const char* words : {"3 tokens", "--admin-token-file", "trackctl token confirm"})
    EXPECT_TRUE(Has(output, words));
  Process reopen({"trackd", "--data", folder / "new", "--no-tokens"},
                 {database ? "TRACKD_STORE=" + database->Url() : ""});
  EXPECT_EQ(reopen.Wait(), 1);
  EXPECT_TRUE(Has(reopen.Errors(), "holds tokens"));

  Serve("new", destination);
  EXPECT_TRUE(Has(server->process().AwaitError("tokens_unconfirmed"), "--admin-token-file"));
  EXPECT_TRUE(FailsWith(GetAs(""), reason::kBadToken));
  for (const Minted& token : {root, ann, leaver})
    EXPECT_TRUE(FailsWith(GetAs(token.secret), reason::kBadToken, "token confirm " + token.id));
  ExpectFailure("trackctl token confirm --all --token " + leaver.secret, "not confirmed");

  Serve("new", WithAdminFile(destination));
  EXPECT_TRUE(Has(Run("trackctl token list --token", {kAdminSecret}), "unconfirmed"));
  As(kAdminSecret, "token confirm " + root.id);
  Serve("new", destination);
  Must(GetAs(root.secret));
  EXPECT_TRUE(FailsWith(GetAs(ann.secret), reason::kBadToken));
  // An admin who is not confirmed is no way in.
  ExpectFailure("trackctl token revoke " + root.id + " --token " + root.secret, "the last");
  ExpectFailure("trackctl token confirm nobody --token " + root.secret, "does not exist");
  As(root.secret, "token revoke " + leaver.id);
  As(root.secret, "token confirm --all");
  Must(GetAs(ann.secret));
  EXPECT_TRUE(FailsWith(GetAs(leaver.secret), reason::kBadToken, "revoked"));
}

TEST_P(RestoreInto, ABackupFromBeforeTheFirstTokenComesUpClosedUnlessTheOperatorOpensIt) {
  Ctl("backup @backup.db");
  EXPECT_TRUE(Has(RunOnDestination("--restore @backup.db"), "--no-tokens"));
  Serve("new", WithAdminFile(destination));
  Must(GetAs(kAdminSecret));
  Serve("new", destination);
  EXPECT_TRUE(FailsWith(GetAs(""), reason::kBadToken, "restored"));
  server->process().AwaitError("tokens_unconfirmed");

  Serve("unused");
  RunOnDestination("--no-tokens");
  Serve("new", destination);
  Must(GetAs(""));
}

using RestoreFiles = Operated;

TEST_F(RestoreFiles, ARunningServersFileIsRefusedAndAMissingLogIsNamed) {
  Import(SquareTrack());
  ExpectFailure("trackd --data @new --restore @data/trackd.db", "a running trackd");
  std::filesystem::copy(folder / "data/trackd.db", folder / "alone.db");
  EXPECT_TRUE(Has(Run("trackd --data @alone --restore @alone.db"), "No -wal file"));
  Ctl("backup @backup.db");
  EXPECT_FALSE(Has(Run("trackd --data @whole --restore @backup.db"), "-wal"));
  Serve("unused");
  EXPECT_TRUE(Has(Run("trackd --data @new --restore @data"), "Restored 1 session "));
}

TEST_F(RestoreFiles, AMoveTakesAKilledServersLogAndKeepsItsTokensWorking) {
  Import(SquareTrack());
  const Minted root = Mint("", "root --role admin");
  const std::string epoch = Must(GetAs(root.secret)).session().epoch();
  Serve("unused");
  ASSERT_FALSE(ReadFile(folder / "data/trackd.db-wal").empty());
  const PostgresServer database;
  Run("trackd --data @data --move-to postgresql --store " + database.Url());
  Serve("new", {"--store", database.Url()});
  EXPECT_EQ(Must(GetAs(root.secret)).session().epoch(), epoch);
  EXPECT_EQ(Must(GetAs(root.secret)).interface_count(), 4U);
}

}  // namespace
}  // namespace trackd
