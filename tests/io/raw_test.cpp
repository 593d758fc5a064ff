#include "io/raw.hpp"

#include "tests/io/scratch.hpp"

namespace mvfield::io {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using Raw = Scratch;
using Pgm = Scratch;

TEST_F(Raw, ParsesFormatNames) {
  const Size size{6, 4};
  EXPECT_EQ(raw_format("6x4", "yuv420p"), (Format{size, 8, Chroma::yuv420}));
  EXPECT_EQ(raw_format("6X4", "yuv422p10le"), (Format{size, 10, Chroma::yuv422}));
  EXPECT_EQ(raw_format("6x4", "gray16"), (Format{size, 16}));
  EXPECT_EQ(raw_format("6x4", "NV12"), Format::nv12(size));
  EXPECT_EQ(raw_format("6x4", "p010le"), Format::p010(size));
  for (const char* name : {"rgb24", "yuv420p10be", "yuv420p7", "p0", "nv1210", ""}) {
    EXPECT_THROW(raw_format("6x4", name), InvalidArgument) << name;
  }
  for (const char* wrong : {"6", "6x", "0x4", "6x4x2", "6x40000", "-6x4"}) {
    EXPECT_THROW(raw_format(wrong, "gray"), InvalidArgument) << wrong;
  }
}

TEST_F(Raw, TurnsP010IntoPlanes) {
  const std::string frame = "\x40\0\x80\0\xc0\0\xc0\xff\0\x01\0\x02"s;
  const Image image = read_all(save("a.yuv", frame), {.raw = Format::p010({2, 2})}).at(0);
  BufferPool pool;
  const Image planes = planar(image, pool);
  EXPECT_EQ(planes.format, (Format{{2, 2}, 10, Chroma::yuv420}));
  EXPECT_EQ(packed(planes, 0), "\1\0\2\0\3\0\xff\3"s);
  EXPECT_EQ(packed(planes, 1), "\4\0"s);
  EXPECT_EQ(packed(planes, 2), "\x08\0"s);
}

TEST_F(Raw, NamesAWrongSizeOrDepth) {
  const std::string file = save("a.yuv", std::string(20, '\xff'));
  EXPECT_THROW(open_video(file), InvalidArgument);
  EXPECT_THAT(error_of([&] { read_all(file, {.raw = raw_format("4x2", "yuv420p")}); }),
              HasSubstr("ends inside frame 1"));
  EXPECT_THAT(error_of([&] { read_all(file, {.raw = raw_format("5x2", "gray10")}); }),
              HasSubstr("more than 10 bits"));
}

TEST_F(Pgm, ReadsImagesOfEachDepthEndToEnd) {
  const auto images =
      read_all(save("a.pgm", "P5\n# a comment\n2 1\n255\n\n P5 1 1 1023\n\3\xfeP5 2 1 1\n\0\1\n"s));
  ASSERT_EQ(images.size(), 3U);
  EXPECT_EQ(packed(images[0], 0), "\n ");
  EXPECT_EQ(images[1].format.depth, 10);
  EXPECT_EQ(packed(images[1], 0), "\xfe\3");
  EXPECT_EQ(packed(images[2], 0), "\0\xff"s);
}

TEST_F(Pgm, NamesEachFault) {
  EXPECT_THAT(error_of([&] { read_all(save("a.pgm", "P5 2 x 255\n")); }), HasSubstr("header"));
  EXPECT_THAT(error_of([&] { read_all(save("a.pgm", "P5 1 1 100\ne")); }), HasSubstr("above"));
  EXPECT_THAT(error_of([&] { read_all(save("a.pgm", "P5 2 2 255\n123")); }),
              HasSubstr("truncated"));
}

}  // namespace
}  // namespace mvfield::io
