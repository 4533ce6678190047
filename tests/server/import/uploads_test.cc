#include "server/import/uploads.h"

#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

namespace trackd {
namespace {

class Uploading : public testing::Test {
 protected:
  ScratchFolder folder;
  absl::Time now = absl::UnixEpoch();
  Uploads uploads{folder.path(), 10, [this] { return now; }};
};

TEST_F(Uploading, ResumesAndIsUsableOnlyOnceItsChecksumHolds) {
  const std::string id = Must(uploads.Start("s", 6));
  EXPECT_EQ(Must(uploads.Write("s", id, 0, "abc")), 3U);
  EXPECT_EQ(Must(uploads.Write("s", id, 0, "")), 3U);
  EXPECT_TRUE(FailsWith(uploads.Write("s", id, 4, "e"), reason::kUploadOutOfStep, "go on from 3"));
  EXPECT_TRUE(
      FailsWith(uploads.Write("s", id, 3, "defg"), reason::kInvalidValue, "size_bytes was 6"));
  EXPECT_TRUE(FailsWith(uploads.Finish("s", id, Sha256::Of("abc")), reason::kUploadOutOfStep,
                        "only 3 of 6"));
  Must(uploads.Write("s", id, 2, "cdeX"));
  EXPECT_TRUE(FailsWith(uploads.Finish("s", id, Sha256::Of("abcdef")), reason::kChecksumMismatch));
  EXPECT_TRUE(FailsWith(uploads.Read("s", id), reason::kUploadOutOfStep, "not finished"));
  Must(uploads.Write("s", id, 5, "f"));
  Must(uploads.Finish("s", id, Sha256::Of("abcdef")));
  EXPECT_TRUE(FailsWith(uploads.Write("s", id, 0, "z"), reason::kUploadOutOfStep, "finished"));
  EXPECT_TRUE(FailsWith(uploads.Read("other", id), reason::kUnknownUpload));
  EXPECT_EQ(Must(uploads.Read("s", id)), "abcdef");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(Uploading, IsBoundedAndIdleOnesExpire) {
  EXPECT_TRUE(FailsWith(uploads.Start("s", 11), reason::kLimitExceeded, "--max-upload-mb"));
  const std::string busy = Must(uploads.Start("s", 10));
  std::string idle;
  for (int i = 0; i < 7; ++i) idle = Must(uploads.Start("s", 10));
  EXPECT_TRUE(FailsWith(uploads.Start("s", 1), reason::kLimitExceeded, "8 uploads are waiting"));
  now += Uploads::kIdleLimit;
  Must(uploads.Write("s", busy, 0, "a"));
  now += absl::Seconds(1);
  uploads.DeleteIdle();
  EXPECT_TRUE(FailsWith(uploads.Write("s", idle, 0, "a"), reason::kUnknownUpload, "expired"));
  EXPECT_EQ(Must(uploads.Write("s", busy, 1, "b")), 2U);
}

}  // namespace
}  // namespace trackd
