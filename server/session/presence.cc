#include "server/session/presence.h"

#include <numbers>

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "proto/codec/model_codec.h"
#include "trackd/v1/watch_service.pb.h"

namespace trackd {
namespace {

// A bright hue that is the same for a name wherever it is shown.
Colour ColourOf(const std::string& name) {
  std::uint32_t hue = 0;
  for (const unsigned char byte : name) hue = (hue * 131 + byte) % 360;
  const auto channel = [&](double offset) {
    return 0.6 + 0.4 * std::cos((hue + offset) * std::numbers::pi / 180);
  };
  return {channel(0), channel(240), channel(120)};
}

}  // namespace

absl::Status PresenceBoard::Update(const std::string& author, v1::Presence presence,
                                   absl::Time now) {
  constexpr size_t kMaxIdBytes = 64;
  if (presence.id().size() > kMaxIdBytes)
    return Invalid("id has {} bytes; the most is {}", presence.id().size(), kMaxIdBytes);
  RETURN_IF_ERROR(CheckPoint("cursor", Decode(presence.cursor())));
  RETURN_IF_ERROR(CheckColour("colour", Decode(presence.colour())));
  presence.DiscardUnknownFields();
  presence.set_name(author);
  if (!presence.has_colour()) Encode(ColourOf(author), presence.mutable_colour());
  std::string message = presence.SerializeAsString();

  const absl::MutexLock lock(&mutex_);
  Expire(now);
  if (entries_.size() >= kCapacity && !entries_.contains({author, presence.id()})) {
    return Error(reason::kLimitExceeded, "{} are present already, the most; try again later",
                 kCapacity);
  }
  constexpr std::ptrdiff_t kMaxOfAuthor = 64;
  if (!entries_.contains({author, presence.id()}) &&
      std::count_if(entries_.begin(), entries_.end(),
                    [&](const auto& one) { return one.first.first == author; }) >= kMaxOfAuthor) {
    return Error(reason::kLimitExceeded,
                 "this author is present {} times, the most; leave with some", kMaxOfAuthor);
  }
  Entry& entry = entries_[{author, presence.id()}];
  if (entry.message != message) list_ = nullptr;
  entry = {std::move(message), now + kLifetime};
  next_expiry_ = std::min(next_expiry_, entry.expires);
  return absl::OkStatus();
}

void PresenceBoard::Leave(const std::string& author, const std::string& id) {
  const absl::MutexLock lock(&mutex_);
  if (entries_.erase({author, id}) > 0) list_ = nullptr;
}

void PresenceBoard::Expire(absl::Time now) {
  if (now < next_expiry_) return;
  if (std::erase_if(entries_, [&](const auto& entry) { return entry.second.expires <= now; }) > 0)
    list_ = nullptr;
  next_expiry_ = absl::InfiniteFuture();
  for (const auto& [key, entry] : entries_) next_expiry_ = std::min(next_expiry_, entry.expires);
}

std::shared_ptr<const v1::Presences> PresenceBoard::List(absl::Time now) {
  const absl::MutexLock lock(&mutex_);
  Expire(now);
  if (list_ == nullptr) {
    auto list = std::make_shared<v1::Presences>();
    for (const auto& [key, entry] : entries_)
      std::ignore = list->add_present()->ParseFromString(entry.message);
    list_ = std::move(list);
  }
  return list_;
}

}  // namespace trackd
