// What servers that share one store need beyond Store.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/store/store.h"

namespace trackd {

struct MissedCommits {
  SessionHead head;                   // The stored one.
  std::vector<LoggedCommit> commits;  // Those that lead to it, in order, without their inverses.
};

struct RefusedRequest {
  std::string author;
  std::string request_id;
  std::string digest;  // Alternatives, with spaces between. Any one identifies the content.
  absl::Status status;
};

// Thread-safe.
class Sharing {
 public:
  // In place of a session's name, it stands for the tokens.
  static constexpr const char* kTokens = "*tokens";
  // It comes before each of another server's claims.
  static constexpr const char* kClaim = "@";

  // Given the name of a session that another server has changed or deleted, kTokens, or a claim. An
  // empty name comes twice a second and after an outage, as notices can be lost. It must not block.
  using Listener = std::function<void(const std::string& name)>;

  virtual ~Sharing() = default;

  // Replaces the listener. Once this returns, the earlier one is not called any more.
  virtual void Listen(Listener listener) = 0;

  // False during an outage, in which every call fails at once.
  virtual bool Reachable() const = 0;

  // Tells the other servers which sessions the proxy sends here.
  virtual absl::Status Claim(const std::vector<std::string>& claims) = 0;

  // Of those that exist, in any order.
  virtual absl::StatusOr<std::vector<SessionHead>> Heads(const std::vector<std::string>& names) = 0;

  // What has followed `head`. OUT_OF_RANGE if that is not all kept, or is so much that it is better
  // to load the session. SESSION_MOVED if the stored session does not descend from it.
  virtual absl::StatusOr<MissedCommits> ReadSince(const SessionHead& head) = 0;

  // It changes whenever the tokens do.
  virtual absl::StatusOr<std::string> TokensVersion() = 0;

  // Runs `body` when it is this server's turn at a session, or at kTokens. Meanwhile, Append()
  // gives the other servers SESSION_MOVED. A turn is lost with its connection, or after a few
  // idle seconds, and then the calls that `body` makes of the store fail.
  virtual absl::Status TakeTurn(const std::string& name,
                                absl::FunctionRef<absl::Status()> body) = 0;

  // Returns the error to answer with: the request's, or the one that an earlier try of it got. If
  // it has an id, Append() gives it the same for `lifetime`, on every server. SESSION_MOVED unless
  // `head` is the stored one, so that no verdict rests on an old revision.
  virtual absl::Status Refuse(const SessionHead& head, const RefusedRequest& request,
                              absl::Duration lifetime) = 0;
};

}  // namespace trackd
