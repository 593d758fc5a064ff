#include "io/video/raw_names.hpp"
#include "tests/io/scratch.hpp"

namespace mvfield::io {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using Raw = Scratch;
using Pgm = Scratch;

TEST_F(Raw, ParsesFormatNames) {
  const Size size{6, 4};
  const auto format = [&](const char* name) { return raw_layout(size, name).value().format; };
  EXPECT_EQ(format("yuv420p"), (Format{size, 8, Chroma::yuv420}));
  EXPECT_EQ(format("yuv422p10le"), (Format{size, 10, Chroma::yuv422}));
  EXPECT_EQ(format("gray16"), (Format{size, 16}));
  EXPECT_EQ(format("NV12"), Format::nv12(size));
  EXPECT_EQ(format("p010le"), Format::p010(size));
  for (const char* name : {"rgb24", "yuv420p10be", "yuv420p7", "p0", "nv1210", ""}) {
    EXPECT_FALSE(raw_layout(size, name)) << name;
  }
}

TEST_F(Raw, ParsesSizes) {
  EXPECT_EQ(parse_size("6X4"), (Size{6, 4}));
  for (const char* wrong : {"6", "6x", "0x4", "6x4x2", "6x40000", "-6x4"}) {
    EXPECT_THROW(parse_size(wrong), InvalidArgument) << wrong;
  }
}

TEST_F(Raw, FindsThePixelFormatInAName) {
  for (const std::string name : {"rgb24", "yuv420p10be", "uyvy422", "gbrp12le", "p010be", "bgra"}) {
    EXPECT_EQ(clues_in("a_6x4_" + name + ".raw").pixel_format, name);
  }
  EXPECT_EQ(clues_in("rgb_cube_rgb2yuv_gray_table_6x4.yuv").pixel_format, "");
  EXPECT_TRUE(is_raw("a.gray") && is_raw("a.NV12") && !is_raw("a_nv12.mkv"));
}

TEST_F(Raw, TurnsP010IntoPlanes) {
  const std::string frame = "\x40\0\x80\0\xc0\0\xc0\xff\0\x01\0\x02"s;
  const Image image = read_all(save("a_2x2.p010", frame)).at(0);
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
  EXPECT_THAT(error_of([&] { read_all(file, {.size = Size{4, 2}}); }),
              HasSubstr("ends inside frame 1"));
  EXPECT_THAT(error_of([&] { read_all(file, {.size = Size{5, 2}, .pixel_format = "gray10"}); }),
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
