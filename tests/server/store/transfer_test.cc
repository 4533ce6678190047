#include "server/store/postgres/transfer.h"

#include "proto/codec/reasons.h"
#include "tests/server/store/backing.h"

namespace trackd {
namespace {

// Every value with its type, by what the file itself lists, so that a forgotten table shows.
std::string Dump(const std::string& folder) {
  const std::unique_ptr<Sqlite> db = Must(Sqlite::Open(folder + "/trackd.db"));
  std::string dump;
  for (const std::string& table :
       Must(db->Texts("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE "
                      "'sqlite%' ORDER BY 1"))) {
    std::string select = "SELECT ''";
    for (const std::string& column :
         Must(db->Texts("SELECT name FROM pragma_table_info(?)", {table})))
      select += fmt::format(" || ' ' || quote({})", column);
    const auto rows = Must(db->Texts(fmt::format("{} FROM {} ORDER BY 1", select, table).c_str()));
    EXPECT_FALSE(rows.empty()) << table;
    for (const std::string& row : rows) dump += fmt::format("{}{}\n", table, row);
  }
  return dump;
}

class Transfer : public testing::Test {
 protected:
  Transfer() {
    std::filesystem::create_directory(first);
    const std::unique_ptr<Sqlite> db = Must(Sqlite::Open(first + "/trackd.db"));
    Must(db->Script(ReadFile("tests/server/session/store_v2.sql")));
  }

  Backing backing{Engine::kPostgres};
  const PostgresUrl url = Must(PostgresUrl::Parse(backing.database->Url()));
  const std::string first = backing.folder / "first";
  const std::string second = backing.folder / "second";
};

TEST_F(Transfer, ARoundTripKeepsEveryValueAndLeavesNoTwoStoresWithOneEpoch) {
  const std::string before = Dump(first);
  const auto epoch_of = [](const std::unique_ptr<Store>& store) {
    return Must(store->List("", 1)).at(0).epoch;
  };
  Must(MoveToPostgres(first, url));
  Must(MoveToSqlite(url, second));
  EXPECT_EQ(Dump(second), before);
  const std::string epoch = epoch_of(Must(OpenSqliteStore(second)));
  EXPECT_NE(epoch_of(Must(OpenSqliteStore(first))), epoch);
  const std::unique_ptr<Store> left = Must(backing.Open("server"));
  EXPECT_NE(epoch_of(left), epoch);
  Must(left->Create(Head(0, "new"), {{""}}));  // Its id must be none of the moved ones.
}

TEST_F(Transfer, RefusesAStoreThatIsMissingInUseOrInTheWay) {
  const Reason& refused = reason::kStoreRefused;
  EXPECT_TRUE(FailsWith(MoveToPostgres(second, url), refused, "holds no store"));
  EXPECT_TRUE(FailsWith(MoveToSqlite(url, second), refused, "holds no trackd store"));
  {
    const std::unique_ptr<Store> server = Must(OpenSqliteStore(first));
    EXPECT_TRUE(FailsWith(MoveToPostgres(first, url), refused, "another trackd"));
  }
  {
    const std::unique_ptr<Store> server = Must(backing.Open("server"));
    EXPECT_TRUE(FailsWith(MoveToPostgres(first, url), refused, "another trackd"));
    EXPECT_TRUE(FailsWith(MoveToSqlite(url, second), refused, "another trackd"));
  }
  Must(MoveToPostgres(first, url));
  EXPECT_TRUE(FailsWith(MoveToPostgres(first, url), refused, "holds a store already"));
  EXPECT_TRUE(FailsWith(MoveToSqlite(url, first), refused, "holds a store already"));
  backing.Tamper("UPDATE records SET crc = 0");
  EXPECT_TRUE(FailsWith(MoveToSqlite(url, second), reason::kStoreDamaged));
  EXPECT_TRUE(std::filesystem::is_empty(second));
}

}  // namespace
}  // namespace trackd
