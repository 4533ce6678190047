#include "server/access/tokens.h"

#include <openssl/crypto.h>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"
#include "server/store/sharing.h"
#include "trackd/v1/admin_service.pb.h"

namespace trackd {
namespace {

// A secret is this prefix, its id, and 256 random bits. Nobody can guess that many, so a plain hash
// protects it as well as a slow one would.
constexpr std::string_view kPrefix = "trackd_";
constexpr size_t kIdLength = 12;
constexpr const char* kConfiguredId = "configured";

constexpr size_t kMaxTokens = 10'000;
constexpr int kMaxSessions = 100;

const char* NameOf(Role role) {
  constexpr std::array kNames = {"viewer", "bot", "editor", "admin"};
  return kNames.at(static_cast<size_t>(role) - 1);
}

bool ManagesTokens(const Caller& caller) {
  return caller.role == Role::kAdmin && caller.sessions.empty();
}

absl::Status CheckAuthor(std::string_view field, std::string_view name) {
  constexpr size_t kMaxBytes = 64;
  if (!name.empty() && ToUtf8(name, kMaxBytes) == name &&
      std::none_of(name.begin(), name.end(), absl::ascii_iscntrl))
    return absl::OkStatus();
  return Invalid("{} is {}; it must be 1 to {} bytes of printable UTF-8", field, Quote(name),
                 kMaxBytes);
}

absl::StatusOr<Caller> CallerOf(const v1::Token& token) {
  RETURN_IF_ERROR(CheckAuthor("name", token.name()));
  if (token.role() < v1::ROLE_VIEWER || token.role() > v1::ROLE_ADMIN)
    return Invalid("role must be viewer, bot, editor or admin");
  if (token.sessions().size() > kMaxSessions)
    return Invalid("sessions has {} names; the most is {}", token.sessions().size(), kMaxSessions);
  for (const std::string& session : token.sessions()) {
    if (!IsPlainName(session))
      return Invalid("sessions has {}; each must be {}", Quote(session), kPlainNameRule);
  }
  Caller caller{token.name(),
                token.id(),
                static_cast<Role>(token.role()),
                {token.sessions().begin(), token.sessions().end()}};
  std::sort(caller.sessions.begin(), caller.sessions.end());
  return caller;
}

}  // namespace

bool Caller::MayUse(const std::string& session) const {
  return sessions.empty() || std::binary_search(sessions.begin(), sessions.end(), session);
}

absl::Status Caller::CheckRole(Role least) const {
  if (role >= least) return absl::OkStatus();
  return Error(reason::kRoleTooLow,
               "this needs the role {}, and the token's is {}; ask an admin for another",
               NameOf(least), NameOf(role));
}

absl::Status Caller::CheckScope(const std::string& session) const {
  if (MayUse(session)) return absl::OkStatus();
  return Error(reason::kOutOfScope, "the token is not for session {}; ask an admin for another",
               Quote(session));
}

absl::Status Caller::CheckUnscoped() const {
  if (sessions.empty()) return absl::OkStatus();
  return Error(reason::kOutOfScope,
               "this concerns the whole server, and the token is limited to some sessions");
}

absl::StatusOr<std::unique_ptr<Tokens>> Tokens::Load(Store& store,
                                                     const std::string& admin_secret) {
  std::unique_ptr<Tokens> tokens(new Tokens(store));
  const absl::MutexLock changing(&tokens->change_mutex_);
  RETURN_IF_ERROR(tokens->Reload());
  if (admin_secret.empty()) return tokens;
  constexpr size_t kLeastBytes = 32;
  if (admin_secret.size() < kLeastBytes ||
      !std::all_of(admin_secret.begin(), admin_secret.end(), absl::ascii_isgraph)) {
    return Invalid(
        "the admin token must be at least {} printable characters; `openssl rand -hex 32` makes "
        "one",
        kLeastBytes);
  }
  const absl::MutexLock lock(&tokens->mutex_);
  tokens->entries_[kConfiguredId] = {{"admin", kConfiguredId}, Sha256::Of(admin_secret)};
  tokens->required_ = true;
  return tokens;
}

absl::StatusOr<Tokens::Entry> Tokens::EntryOf(const StoredToken& token) {
  v1::Token info;
  const absl::StatusOr<Caller> caller =
      info.ParseFromString(token.info) ? CallerOf(info) : absl::DataLossError("");
  if (!caller.ok())
    return Error(reason::kStoreDamaged, "the stored token {} is damaged", Quote(token.id));
  return Entry{*caller, token.hash, token.info, token.unconfirmed};
}

absl::Status Tokens::Reload() {
  std::optional<std::string> version;
  if (Sharing* sharing = store_.sharing()) {
    ASSIGN_OR_RETURN(version, sharing->TokensVersion());
    if (version == version_) return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const std::vector<StoredToken> stored, store_.ListTokens());
  ASSIGN_OR_RETURN(const bool restored, store_.WasRestored());
  std::map<std::string, Entry, std::less<>> entries;
  for (const StoredToken& token : stored) {
    ASSIGN_OR_RETURN(entries[token.id], EntryOf(token));
  }
  // The list is of this version only if that has lasted until now.
  if (version) {
    ASSIGN_OR_RETURN(const std::string still, store_.sharing()->TokensVersion());
    version_ = still == version ? version : std::nullopt;
  }
  const absl::MutexLock lock(&mutex_);
  entries.insert(entries_.extract(kConfiguredId));
  entries_.swap(entries);
  restored_ = restored;
  required_ = required_ || restored || !entries_.empty();
  return absl::OkStatus();
}

absl::Status Tokens::Refresh() {
  if (store_.sharing() == nullptr) return absl::OkStatus();
  // All who wait for one refresh share the next, so a flood of bad tokens takes one connection.
  const std::uint64_t begun = refreshes_;
  const absl::MutexLock changing(&change_mutex_);
  if (refreshes_ == begun) {
    ++refreshes_;
    refreshed_ = Reload();
  }
  return refreshed_;
}

absl::Status Tokens::Change(absl::FunctionRef<absl::Status()> body) {
  const absl::MutexLock changing(&change_mutex_);
  Sharing* sharing = store_.sharing();
  if (sharing == nullptr) return body();
  return sharing->TakeTurn(Sharing::kTokens, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(change_mutex_) {
    RETURN_IF_ERROR(Reload());
    version_.reset();
    return body();
  });
}

bool Tokens::Required() const {
  const absl::ReaderMutexLock lock(&mutex_);
  return required_;
}

bool Tokens::AwaitAdmin() const {
  const bool has_admin = HasAdminBesides("");
  const absl::ReaderMutexLock lock(&mutex_);
  const auto unconfirmed = [](const auto& entry) { return entry.second.unconfirmed; };
  return restored_ && (!has_admin || std::any_of(entries_.begin(), entries_.end(), unconfirmed));
}

absl::StatusOr<Caller> Tokens::Identify(std::string_view bearer, std::string_view own_name) const {
  if (!Required()) {
    Caller caller{own_name.empty() ? "anonymous" : DecodeUri(own_name)};
    RETURN_IF_ERROR(CheckAuthor("the header trackd-author", caller.author));
    return caller;
  }
  if (bearer.empty()) {
    const absl::ReaderMutexLock lock(&mutex_);
    return Error(reason::kBadToken, "this server needs a token{}",
                 restored_ && entries_.empty()
                     ? ", as its store has been restored; its log tells an admin what to do"
                     : "; set TRACKD_TOKEN, or send \"authorization: Bearer TOKEN\"");
  }
  const std::string hash = Sha256::Of(bearer);
  const absl::ReaderMutexLock lock(&mutex_);
  std::string_view unconfirmed;
  for (const std::string_view id :
       {bearer.substr(std::min(bearer.size(), kPrefix.size()), kIdLength),
        std::string_view(kConfiguredId)}) {
    const auto found = entries_.find(id);
    if (found == entries_.end() || found->second.hash.size() != hash.size()) continue;
    if (CRYPTO_memcmp(found->second.hash.data(), hash.data(), hash.size()) != 0) continue;
    if (!found->second.unconfirmed) return found->second.caller;
    unconfirmed = id;
  }
  if (!unconfirmed.empty()) {
    return Error(reason::kBadToken,
                 "the store has been restored, and the token is not confirmed yet; ask an admin to "
                 "run `trackctl token confirm {}`, with the token of trackd's --admin-token-file",
                 unconfirmed);
  }
  return Error(reason::kBadToken,
               "the token is unknown or has been revoked; ask an admin for another");
}

bool Tokens::StillHolds(const Caller& caller) const {
  const absl::ReaderMutexLock lock(&mutex_);
  if (caller.token_id.empty()) return !required_;
  const auto found = entries_.find(caller.token_id);
  return found != entries_.end() && !found->second.unconfirmed;
}

absl::Status Tokens::CheckStored(const std::string& id) const {
  const absl::ReaderMutexLock lock(&mutex_);
  if (id != kConfiguredId && entries_.contains(id)) return absl::OkStatus();
  return Error(reason::kUnknownToken, "token {} does not exist; list the tokens for their ids",
               Quote(id));
}

bool Tokens::HasAdminBesides(const std::string& id) const {
  const absl::ReaderMutexLock lock(&mutex_);
  return std::any_of(entries_.begin(), entries_.end(), [&](const auto& entry) {
    return entry.first != id && !entry.second.unconfirmed && ManagesTokens(entry.second.caller);
  });
}

absl::StatusOr<std::string> Tokens::Create(v1::Token& token) {
  token.clear_unconfirmed();
  token.set_id(RandomToken().substr(0, kIdLength));
  ASSIGN_OR_RETURN(const Caller caller, CallerOf(token));
  std::string secret = std::string(kPrefix) + token.id() + RandomToken() + RandomToken();
  const StoredToken stored{token.id(), Sha256::Of(secret), token.SerializeAsString()};
  RETURN_IF_ERROR(Change([&] {
    if (!ManagesTokens(caller) && !HasAdminBesides("")) {
      return Error(
          reason::kAdminNeeded,
          "the first token must be an admin's for all sessions, or nobody could manage the server");
    }
    {
      const absl::ReaderMutexLock lock(&mutex_);
      if (entries_.size() >= kMaxTokens)
        return Error(reason::kLimitExceeded, "there are {} tokens, the most; revoke some",
                     kMaxTokens);
    }
    RETURN_IF_ERROR(store_.PutToken(stored));
    const absl::MutexLock lock(&mutex_);
    entries_[stored.id] = {caller, stored.hash, stored.info};
    required_ = true;
    return absl::OkStatus();
  }));
  return secret;
}

absl::Status Tokens::Revoke(const std::string& id) {
  return Change([&] {
    RETURN_IF_ERROR(CheckStored(id));
    if (!HasAdminBesides(id))
      return Error(reason::kAdminNeeded,
                   "token {} is the last that can manage tokens; create another first", id);
    RETURN_IF_ERROR(store_.DeleteToken(id));
    const absl::MutexLock lock(&mutex_);
    entries_.erase(id);
    return absl::OkStatus();
  });
}

absl::Status Tokens::Confirm(const std::string& id) {
  return Change([&] {
    RETURN_IF_ERROR(CheckStored(id));
    RETURN_IF_ERROR(store_.ConfirmToken(id));
    const absl::MutexLock lock(&mutex_);
    entries_.at(id).unconfirmed = false;
    return absl::OkStatus();
  });
}

std::vector<v1::Token> Tokens::List() const {
  std::vector<v1::Token> tokens;
  const absl::ReaderMutexLock lock(&mutex_);
  for (const auto& [id, entry] : entries_) {
    if (id == kConfiguredId) continue;
    std::ignore = tokens.emplace_back().ParseFromString(entry.info);
    tokens.back().set_unconfirmed(entry.unconfirmed);
  }
  return tokens;
}

}  // namespace trackd
