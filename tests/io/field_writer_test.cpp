#include "io/vectors/field_writer.hpp"

#include <array>

#include "mvfield/estimator.hpp"
#include "tests/io/scratch.hpp"

namespace mvfield::io {
namespace {

using testing::HasSubstr;

class Fields : public Scratch {
 protected:
  /// Three blocks of a flat 40x8 picture, one grey level from its reference. Every vector matches
  /// equally well, so each block takes its predictor.
  static FrameFields flat_fields() {
    const std::vector<std::uint8_t> dark(320, 10);
    const std::vector<std::uint8_t> light(320, 11);
    const Estimator estimator({{40, 8}}, {}, {.backend = Backend::reference});
    const std::array<Vector, 3> predictors{{{-1, 6}, {3, -8}, {-42, 0}}};
    const Field field = estimator.estimate({.frame = estimator.prepare({{{{light.data(), 40}}}}),
                                            .reference = estimator.prepare({{{{dark.data(), 40}}}}),
                                            .predictors = predictors});
    return {5, {{4, field}}};
  }
};

TEST_F(Fields, CsvGivesVectorsInPixels) {
  const auto writer = create_field_writer(path("a.CSV"), {});
  writer->write(flat_fields());
  writer->commit();
  EXPECT_EQ(load("a.CSV"),
            "frame,ref,x,y,w,h,mvx,mvy,distortion,cost,pmvx,pmvy\n"
            "5,4,0,0,16,8,-0.25,1.5,128,136,-0.25,1.5\n"
            "5,4,16,0,16,8,0.75,-2,128,136,0.75,-2\n"
            "5,4,32,0,8,8,-10.5,0,64,72,-10.5,0\n");
}

TEST_F(Fields, NpyCountsItsRowsAfterEveryFrame) {
  constexpr std::size_t kRowBytes = 48;
  const auto writer = create_field_writer(path("a.npy"), {});
  const std::size_t header = load("a.npy.partial").size();
  EXPECT_EQ(header % 64, 0U);
  for (const std::size_t rows : {3U, 6U}) {
    writer->write(flat_fields());
    EXPECT_THAT(load("a.npy.partial"), HasSubstr(" " + std::to_string(rows) + ",)}"));
    EXPECT_EQ(load("a.npy.partial").size(), header + rows * kRowBytes);
  }
}

TEST_F(Fields, AnUnknownExtensionCreatesNothing) {
  EXPECT_THROW(create_field_writer(path("a.txt"), {}), InvalidArgument);
  EXPECT_FALSE(exists("a.txt.partial"));
}

}  // namespace
}  // namespace mvfield::io
