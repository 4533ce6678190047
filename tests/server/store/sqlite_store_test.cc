#include "proto/codec/reasons.h"
#include "tests/server/store/backing.h"

namespace trackd {
namespace {

class SqliteStoreTest : public testing::Test {
 protected:
  void ExpectRefusedUntouched(const Reason& reason, std::string_view words) {
    const std::string before = ReadFile(folder / "trackd.db");
    EXPECT_TRUE(FailsWith(OpenSqliteStore(folder.path()), reason, words));
    EXPECT_TRUE(ReadFile(folder / "trackd.db") == before);
  }

  Backing backing{Engine::kSqlite};
  const ScratchFolder& folder = backing.folder;
  std::unique_ptr<Store> store = Must(backing.Open());
};

TEST_F(SqliteStoreTest, RefusesAFolderInUseANewerFormatAndWhatIsNotAStore) {
  ExpectRefusedUntouched(reason::kStoreRefused, "another trackd");
  store.reset();
  const std::string whole = ReadFile(folder / "trackd.db");
  folder.Put("trackd.db", std::string(whole).replace(8192, 64, 64, 'x'));
  ExpectRefusedUntouched(reason::kStoreDamaged, "damaged");
  folder.Put("trackd.db", whole);
  backing.Tamper("PRAGMA user_version = 3");
  ExpectRefusedUntouched(reason::kStoreRefused, "format version 3");
  backing.Tamper("PRAGMA application_id = 0");
  ExpectRefusedUntouched(reason::kStoreRefused, "not a trackd store");
  folder.Put("trackd.db", std::string(8192, 'x'));
  ExpectRefusedUntouched(reason::kStoreDamaged, "not a database");
}

}  // namespace
}  // namespace trackd
