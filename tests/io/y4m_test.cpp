#include <unistd.h>

#include <array>

#include "tests/io/scratch.hpp"

namespace mvfield::io {
namespace {

using testing::HasSubstr;
using Y4m = Scratch;

struct Variant {
  const char* tag;
  int depth;
  Chroma chroma;
  std::size_t frame_bytes;  ///< At 5x3.
};

constexpr auto kVariants = std::to_array<Variant>({
    {"", 8, Chroma::yuv420, 27},
    {" C420jpeg", 8, Chroma::yuv420, 27},
    {" C420mpeg2", 8, Chroma::yuv420, 27},
    {" C420paldv", 8, Chroma::yuv420, 27},
    {" C411", 8, Chroma::yuv411, 27},
    {" C422", 8, Chroma::yuv422, 33},
    {" C444", 8, Chroma::yuv444, 45},
    {" C444alpha", 8, Chroma::yuv444, 60},
    {" Cmono", 8, Chroma::none, 15},
    {" C420p10", 10, Chroma::yuv420, 54},
    {" C422p12", 12, Chroma::yuv422, 66},
    {" Cmono16", 16, Chroma::none, 30},
});

TEST_F(Y4m, ReadsEveryColourSpaceAtAnOddSize) {
  for (const auto& [tag, depth, chroma, bytes] : kVariants) {
    SCOPED_TRACE(tag);
    const std::string file =
        save("a.y4m", std::string("YUV4MPEG2 W5 H3 Im XNOTE=x") + tag + "\nFRAME Itii XTAG=2\n" +
                          pattern(bytes, 0) + "FRAME\n" + pattern(bytes, 1));
    const std::size_t luma = depth > 8 ? 30 : 15;
    for (const bool with_chroma : {false, true}) {
      const auto images = read_all(file, {.chroma = with_chroma});
      ASSERT_EQ(images.size(), 2U);
      const Image& last = images[1];
      EXPECT_EQ(last.format, (Format{{5, 3}, depth, with_chroma ? chroma : Chroma::none}));
      EXPECT_EQ(packed(last, 0), pattern(luma, 1));
      if (last.format.chroma == Chroma::none) continue;
      const std::string colour = packed(last, 1) + packed(last, 2);
      EXPECT_EQ(colour, pattern(bytes, 1).substr(luma, colour.size()));
    }
  }
}

TEST_F(Y4m, AlignsLargeDeepFramesWhereverTheyLieInTheFile) {
  const std::size_t bytes = std::size_t{2} * 512 * 512;
  const auto images =
      read_all(save("a.y4m", "YUV4MPEG2 W512 H512 Cmono10\nFRAME\n" + pattern(bytes, 0) +
                                 "FRAME Ip\n" + pattern(bytes, 1)));
  ASSERT_EQ(images.size(), 2U);
  for (std::size_t frame = 0; frame < 2; ++frame) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(images[frame].view.planes[0].data) % 2, 0U);
    EXPECT_TRUE(packed(images[frame], 0) == pattern(bytes, frame));
  }
}

TEST_F(Y4m, SkipsAndReadsInAPipe) {
  const std::string video =
      "YUV4MPEG2 W4 H2\nFRAME\n" + pattern(12, 0) + "FRAME\n" + pattern(12, 1);
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const Descriptor read_end(ends[0]);
  ASSERT_EQ(write(Descriptor(ends[1]).get(), video.data(), video.size()), std::ssize(video));
  const auto reader = open_video("/dev/fd/" + std::to_string(ends[0]));
  EXPECT_EQ(reader->info().frames, 0);
  EXPECT_TRUE(reader->skip());
  EXPECT_EQ(packed(reader->read().value(), 0), pattern(8, 1));
  EXPECT_FALSE(reader->read());
}

TEST_F(Y4m, NamesEachFault) {
  const std::string whole = "YUV4MPEG2 W4 H2\nFRAME\n" + pattern(12, 0);
  const std::vector<std::pair<std::string, std::string>> faults{
      {"", "is empty"},
      {"RIFF....", "does not start with YUV4MPEG2"},
      {"YUV4MPEG2 W4 H2", "ends inside its Y4M header"},
      {"YUV4MPEG2 H2\n", "no valid width"},
      {"YUV4MPEG2 W4 Hx\n", "no valid height"},
      {"YUV4MPEG2 W0 H2\n", "each side must be from 1"},
      {"YUV4MPEG2 W99999999999 H2\n", "each side must be from 1"},
      {"YUV4MPEG2 W4 H2 C420p17\n", "unknown colour space '420p17'"},
      {"YUV4MPEG2 W1 H1 Cmono10\nFRAME\n\xff\xff", "more than 10 bits"},
      {whole + "FRA", "truncated inside frame 1"},
      {whole + "FRAME\n123", "truncated inside frame 1"},
      {whole + "FRAME\n123456789", "truncated inside frame 1"},
      {whole + "xFRAME\n", "does not start with FRAME"},
  };
  for (const auto& fault : faults) {
    EXPECT_THAT(error_of([&] { read_all(save("a.y4m", fault.first), {.chroma = false}); }),
                HasSubstr(fault.second));
  }
}

TEST_F(Y4m, ReadsTheLumaOfFilesWithShortChromaRows) {
  const std::string file = save(
      "a.y4m", "YUV4MPEG2 W5 H3 C420p10\nFRAME\n" + pattern(50, 0) + "FRAME\n" + pattern(50, 1));
  EXPECT_EQ(packed(read_all(file, {.chroma = false}).at(1), 0), pattern(30, 1));
  EXPECT_THAT(error_of([&] { read_all(file); }), HasSubstr("FFmpeg 5.1"));
}

TEST_F(Y4m, WritesWhatItRead) {
  for (const auto& [tag, depth, chroma, bytes] : kVariants) {
    if (std::string(tag).empty() || std::string(tag) == " C444alpha") continue;
    const std::string video = std::string("YUV4MPEG2 W5 H3 F30000:1001 Ib A16:11") + tag +
                              " XCOLORRANGE=FULL\nFRAME\n" + pattern(bytes, 0);
    const auto reader = open_video(save("in.y4m", video));
    const auto writer = create_video(path("out.y4m"), reader->info());
    writer->write(0, reader->read().value());
    writer->commit();
    EXPECT_EQ(load("out.y4m"), video);
  }
}

}  // namespace
}  // namespace mvfield::io
