// The part of SqlStore that keeps tokens.
#include "core/base/errors.h"
#include "proto/codec/reasons.h"
#include "server/store/sharing.h"
#include "server/store/sql_store.h"

namespace trackd {

absl::Status SqlStore::ChangeTokens(const char* sql, Sql::Values values) {
  return Transact(Access::kCommit, [&](Sql& db) {
    RETURN_IF_ERROR(Announce(db, Sharing::kTokens));
    return db.Run(sql, values);
  });
}

absl::Status SqlStore::PutToken(const StoredToken& token) {
  return ChangeTokens("INSERT INTO tokens VALUES (?, ?, ?, 0)",
                      {token.id, token.hash, Sql::Blob{token.info}});
}

absl::Status SqlStore::ConfirmToken(const std::string& id) {
  return ChangeTokens("UPDATE tokens SET unconfirmed = 0 WHERE id = ?", {id});
}

absl::Status SqlStore::DeleteToken(const std::string& id) {
  return ChangeTokens("DELETE FROM tokens WHERE id = ?", {id});
}

absl::StatusOr<std::vector<StoredToken>> SqlStore::ListTokens() {
  return Get(Access::kLookUp, [](Sql& db) {
    return db.Rows("SELECT id, hash, info, unconfirmed FROM tokens ORDER BY id", {},
                   [](const Sql::Row& row) {
                     return StoredToken{std::string(row.Bytes(0)), std::string(row.Bytes(1)),
                                        std::string(row.Bytes(2)), row.Integer(3) != 0};
                   });
  });
}

absl::StatusOr<bool> SqlStore::WasRestored() {
  return Get(Access::kLookUp, [](Sql& db) { return db.Integer("SELECT 1 FROM restored"); });
}

absl::Status SqlStore::AllowNoTokens() {
  return Transact(Access::kCommit, [](Sql& db) -> absl::Status {
    ASSIGN_OR_RETURN(const std::int64_t tokens, db.Integer("SELECT count(*) FROM tokens"));
    if (tokens == 0) return db.Run("DELETE FROM restored");
    return Error(reason::kStoreRefused,
                 "the store holds tokens, so it cannot be open to all; start trackd with "
                 "--admin-token-file, and confirm or revoke them");
  });
}

}  // namespace trackd
