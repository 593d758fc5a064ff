#include "io/vectors/hints.hpp"

#include "tests/io/scratch.hpp"

namespace mvfield::io {
namespace {

using testing::HasSubstr;
using Hints = Scratch;

std::string as_utf16(const std::string& ascii) {
  std::string bytes = "\xff\xfe";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

TEST_F(Hints, ReadsTheSameHintHoweverItIsSaved) {
  const std::vector<std::string> files{
      "frame,ref,x,y,w,h,mvx,mvy,distortion,cost,pmvx,pmvy\n3,2,16,32,8,4,-1.25,2,9,9,0,0\n",
      "\ufeffFrame, Ref, X, Y, W, H, MVX, MVY\r\n3, 2, 16, 32, 8, 4, \u22121.25, +2\r\n\r\n",
      "sep=;\rA title\rframe;ref;x;y;w;h;mvx;mvy;\r;;;;;;;;\r3;2;16;32;8;4;-1,25;2;",
      "\"mvy\",\"mvx\",note,x,y,width,height\n\"2\",\"-1,25\",\"a,\nb\",16.0,32,8,4\n",
      "# frame x y w h mvx mvy\n# a comment\n  3.000e+00  16 32 8 4 -1.2 2.1\n",
      "x|y|w|h|mvx|mvy\n16|32|8|4|-1.25|2\nx|y|w|h|mvx|mvy\n",
      "Table of mvx and mvy\nTake 2\nx,y,w,h,mvx,mvy\n16,32,8,4,-1.250,2\n",
      "# hints: mvx in pixels\nx;y;w;h;mvx;mvy\n# mvx is to the right\n16;32;8;4;-1,250;2\n",
      "# mvx and mvy in pixels\n# x y w h mvx mvy\n16 32 8 4 -1.25 2\n",
      as_utf16("x\ty\tw\th\tmvx\tmvy\r\n16\t32\t8\t4\t-1.25\t2\r\n"),
  };
  for (const std::string& bytes : files) {
    SCOPED_TRACE(bytes);
    const HintFile file(save("hints.csv", bytes));
    const auto hints = file.find(3, 2);
    ASSERT_EQ(hints.size(), 1U);
    EXPECT_EQ(hints[0].area, (Rect{16, 32, 8, 4}));
    EXPECT_EQ(hints[0].vector, (Vector{-5, 8}));
  }
}

TEST_F(Hints, GoToTheirOwnPair) {
  const HintFile file(save("hints.csv", "frame,ref,mvx,mvy\n1,0,1,0\n1,2,2,0\n1,0,1e9,0\n"));
  ASSERT_EQ(file.find(1, 0).size(), 2U);
  EXPECT_EQ(file.find(1, 0)[0].area, (Rect{0, 0, kMaxPictureSide, kMaxPictureSide}));
  EXPECT_GT(file.find(1, 0)[1].vector.x, 4 * kMaxRange);
  EXPECT_EQ(file.find(1, 2).size(), 1U);
  EXPECT_TRUE(file.find(2, 1).empty());
}

TEST_F(Hints, NamesEachFault) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"", "no header line"},
      {"1,0,0,0,16,16,2,3\n", "no header line"},
      {"mvx,other\n", "no column 'mvy'"},
      {"mvx,mvy,mvx\n", "two columns named 'mvx'"},
      {"x,y,mvx,mvy\n", "only some of the columns"},
      {"mvx,mvy\n\n1,two\n", "has 'two' for mvy"},
      {"mvx,mvy\n1,nan\n", "has 'nan' for mvy"},
      {"mvx,mvy\n1\n", "line 2"},
      {"mvx,mvy\n1,5,2\n", "has 3 cells"},
      {"frame,mvx,mvy\n1.5,0,0\n", "a whole number"},
      {"frame,mvx,mvy\n\"1,000\",0,0\n", "thousands"},
      {"mvx,mvy\n\"-1,024\",0\n", "thousands"},
      {"mvx\tmvy\n1,024\t0\n", "thousands"},
      {"\"two\r\nlines\"\nmvx,mvy,note\n1,1,\"a\nb\"\nx,1\n", "line 6"},
      {"mvx,mvy\nx,1\nmvx,mvy\n1,1\n", "line 2"},
      {"frame;mvx;mvy\n1.000;0;0\n", "thousands"},
      {"x,y,w,h,mvx,mvy\n0,0,0,8,0,0\n", "a whole number from 1"},
  };
  for (const auto& fault : faults) {
    EXPECT_THAT(error_of([&] { return HintFile(save("hints.csv", fault.first)); }),
                HasSubstr(fault.second));
  }
}

}  // namespace
}  // namespace mvfield::io
