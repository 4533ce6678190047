// Finding out what became of a write whose answer did not come.
#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace trackd {

class Client;

// Whether a write that ended in this error may have been committed all the same, or may yet be.
// CancelWrite settles that, and so does sending the request again with the same id.
bool MayHaveCommitted(const absl::Status& status);

// Whether a call ended with no verdict from the server: it lost its connection, or IsGivenUp().
bool IsCutOff(const absl::Status& status);

// Whether the caller itself ended a call, by a Canceller or a timeout.
bool IsGivenUp(const absl::Status& status);

// The same error, marked so that MayHaveCommitted() is false.
absl::Status NotCommitted(absl::Status status);

// The same error with `advice` after its message, marked so that MayHaveCommitted() is true.
absl::Status LeftOpen(const absl::Status& status, std::string_view advice);

struct WriteId {
  std::string session;
  std::string request_id;
};

// Takes a response in binary form, and says whether that could be parsed.
using ResponseTaker = absl::FunctionRef<bool(const std::string&)>;

// Cancels a write that ended in `failure`, and says which came first. If the commit did, it gives
// the write's response to `take`, and is OK. If not, the error is `failure`, with the reason
// WRITE_CANCELLED unless the server gave it one. If the server cannot say, the error passes
// MayHaveCommitted().
absl::Status SettleWrite(const Client& client, const WriteId& write, const absl::Status& failure,
                         ResponseTaker take);

}  // namespace trackd
