// The client library, which is CMake's trackd::client: Client and the trackd::v1 messages, Replica,
// LocalQueries, CallPatiently(), MayHaveCommitted() and uploads.
//
// Include this file, and not those that it includes: their paths may change.
#pragma once

#include "client/cpp/client.h"
#include "client/cpp/local_queries.h"
#include "client/cpp/messages.h"
#include "client/cpp/outcome.h"
#include "client/cpp/replica.h"
#include "client/cpp/retry.h"
#include "client/cpp/transfers.h"
#include "core/base/errors.h"
#include "proto/codec/refusal.h"
