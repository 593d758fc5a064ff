#include "io/video/video.hpp"

#include "tests/io/scratch.hpp"

namespace mvfield::io {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class Mask : public Scratch {
 protected:
  /// The masks of a three-frame 2x1 video, with # for an ignored sample.
  std::vector<std::string> masks(const std::string& mask_file, int skipped = 0) const {
    const std::string video =
        save("video.y4m", "YUV4MPEG2 W2 H1 Cmono\nFRAME\nabFRAME\ncdFRAME\nef");
    const auto reader = with_mask(open_video(video), save("mask", mask_file));
    for (; skipped > 0; --skipped) reader->skip();
    std::vector<std::string> drawn;
    for (const Image& image : read_all(*reader)) {
      for (char& sample : drawn.emplace_back(packed(image.view.mask, {2, 1}))) {
        sample = sample == 0 ? '.' : '#';
      }
    }
    return drawn;
  }
};

TEST_F(Mask, AnImageMasksEveryFrameFromHalfScale) {
  EXPECT_THAT(masks("P5 2 1 255\n\x7f\x80"), ElementsAre(".#", ".#", ".#"));
  EXPECT_THAT(masks("P5 2 1 1023\n\2\0\1\xff"s), ElementsAre("#.", "#.", "#."));
}

TEST_F(Mask, AVideoMasksFrameByFrame) {
  const std::string video = "YUV4MPEG2 W2 H1 Cmono\nFRAME\n\1\1FRAME\n\xff\1FRAME\n\1\xff";
  EXPECT_THAT(masks(video), ElementsAre("..", "#.", ".#"));
  EXPECT_THAT(masks(video, 2), ElementsAre(".#"));
}

TEST_F(Mask, TransparencyDecidesWhereThereIsAny) {
  const std::string planes = "YUV4MPEG2 W2 H1 C444alpha\nFRAME\n\xff\1uuvv";
  EXPECT_EQ(masks(planes + "\xff\1").at(0), ".#");
  EXPECT_EQ(masks(planes + "\xff\xff").at(0), "#.");
}

TEST_F(Mask, MustFitTheVideo) {
  EXPECT_THAT(error_of([&] { masks("P5 1 1 255\nx"); }), HasSubstr("is 1x1, but frame 0 is 2x1"));
  EXPECT_THAT(error_of([&] { masks("P5 2 1 255\nxxP5 2 1 255\nxx"); }),
              HasSubstr("ends before frame 2"));
}

}  // namespace
}  // namespace mvfield::io
