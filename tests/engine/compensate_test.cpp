#include <cmath>

#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

constexpr int kUntouched = 7;

/// A block's share of a sample along one axis. In an overlap it is a straight line from 0 to 1.
double share_along(int offset, int block, int step, int index, int count) {
  const int overlap = block - step;
  const auto rise = [&](int i) { return std::floor(64 * (i + 0.5) / overlap + 0.5) / 64; };
  if (index > 0 && offset < overlap) return rise(offset);
  return index + 1 < count && offset >= step ? 1 - rise(offset - step) : 1;
}

/// The prediction, sample by sample from the oracle.
Samples expected_plane(const Case& c, const Field& field, const std::vector<Image>& images,
                       int plane) {
  Settings full_depth = c.settings;
  full_depth.top_8_bits = false;
  const Oracle oracle(c.format, full_depth);
  const FieldCopy copy = copy_of(field, c.joint);
  const auto weight = [&](int side) {
    const int unit = c.settings.top_8_bits ? 1 << (c.format.depth - 8) : 1;
    return Weight{copy.weights[side].scale, copy.weights[side].offset * unit};
  };
  const Grid& grid = field.grid();
  const std::vector<Block>& blocks = c.settings.partitions ? copy.split : copy.layers[0];
  const int wide = plane > 0 ? 1 << c.format.chroma_shift_x() : 1;
  const int tall = plane > 0 ? 1 << c.format.chroma_shift_y() : 1;
  Samples expected(images[0].planes[plane].size, kUntouched);
  std::vector<double> sums(expected.values.size());
  for (int i = 0; i < std::ssize(blocks); ++i) {
    const Rect area = blocks[i].area;
    std::vector<Source> sources{{images[0], blocks[i].match.vector, weight(0)}};
    if (c.joint) sources.push_back({images[2], copy.layers[1][i].match.vector, weight(1)});
    for (int y = (area.y + tall - 1) / tall; y * tall < area.bottom(); ++y) {
      for (int x = (area.x + wide - 1) / wide; x * wide < area.right(); ++x) {
        double& sum = sums[std::size_t(y) * expected.size.width + x];
        sum += oracle.predict(sources, plane, x, y, grid.block) *
               share_along(x * wide - area.x, grid.block.width, grid.step.width, i % grid.columns,
                           grid.columns) *
               share_along(y * tall - area.y, grid.block.height, grid.step.height, i / grid.columns,
                           grid.rows);
        expected.at(x, y) = static_cast<int>(std::lround(sum));
      }
    }
  }
  return expected;
}

void expect_the_oracles_picture(const Case& c) {
  SCOPED_TRACE(describe(c));
  const std::vector<Image> images = images_of(c);
  Rig rig(c.format, c.settings);
  const Pair pair{rig.prepare(images[1]), rig.prepare(images[0]), c.region};
  Field field = rig.estimator.estimate(pair);
  const Picture first(images[0], c.layout);
  const Picture prediction(Image(c.format, kUntouched), c.layout);
  if (c.joint) {
    const Frame later = rig.prepare(images[2]);
    field = rig.estimator.refine_jointly({pair.frame, pair.reference, field, later,
                                          rig.estimator.estimate({pair.frame, later, c.region})});
    compensate(c.format, field, first.view(), rig.pictures.back().view(),
               prediction.mutable_planes());
  } else {
    compensate(c.format, field, first.view(), prediction.mutable_planes());
  }
  const Image found = prediction.read();
  for (int plane = 0; plane < (c.format.chroma == Chroma::none ? 1 : 3); ++plane) {
    ASSERT_TRUE(found.planes[plane] == expected_plane(c, field, images, plane))
        << "plane " << plane;
  }
}

TEST(Compensate, EqualsTheOracleOverRandomSettings) {
  const Seeds seeds = sweep_seeds(300);
  for (std::uint64_t seed = seeds.first; seed < seeds.end && !HasFailure(); ++seed) {
    Case c = random_case(seed + 3'000'000, {.max_side = 90, .milliseconds = 30});
    if (c.format.chroma == Chroma::none && seed % 2 == 0) c.format.chroma = Chroma::yuv420;
    expect_the_oracles_picture(c);
  }
}

TEST(Compensate, LeavesExactlyTheDistortionThatTheSearchReports) {
  const Format format{{100, 70}, 10};
  const Settings settings{.filter = Filter::av1, .fades = true};
  Rig rig(format, settings);
  const Field field = rig.estimate({.motion = {2.3, -1.1, 1.02}, .fade = 0.2});
  const Picture prediction((Image(format)));
  compensate(format, field, rig.pictures[1].view(), prediction.mutable_planes());
  const Image predicted = prediction.read();
  const Oracle oracle(format, settings);
  for (const Block& block : std::vector(copy_of(field).layers[0])) {
    EXPECT_EQ(oracle.distortion(rig.pictures[0].image(), block.area, {predicted, {}}),
              block.match.distortion);
  }
}

TEST(Compensate, LeavesOutANullPlane) {
  const Format format{{32, 32}, 8, Chroma::yuv420};
  Rig rig(format);
  const Field field = rig.estimate(Scene{});
  const Picture prediction(Image(format, kUntouched));
  const PictureView only_cr{{{{}, {}, rig.pictures[1].view().planes[2]}}};
  compensate(format, field, only_cr, {{{}, {}, prediction.mutable_planes()[2]}});
  EXPECT_TRUE(prediction.read().planes[2] == rig.pictures[0].image().planes[2]);
  EXPECT_TRUE(prediction.read().luma() == prediction.image().luma());
}

TEST(Compensate, RefusesWhatDoesNotFit) {
  const Format format{{32, 32}};
  Rig rig(format);
  const Field field = rig.estimate(Scene{});
  PictureView view = rig.pictures[1].view();
  const MutablePicture planes = rig.pictures[0].mutable_planes();
  expect_refusal("of a 32x32 picture, but the format is 16x32",
                 [&] { compensate({{16, 32}}, field, view, planes); });
  expect_refusal("a joint field needs two", [&] { compensate(format, field, view, view, planes); });
  expect_refusal("overwrite its reference",
                 [&] { compensate(format, field, rig.pictures[0].view(), planes); });
  expect_refusal("the reference's plane is null", [&] { compensate(format, field, {}, planes); });
  expect_refusal("the prediction's stride is 8",
                 [&] { compensate(format, field, view, {{{planes[0].data, 8}}}); });
  view.memory = Memory::device;
  expect_refusal("needs a copy on the host", [&] { compensate(format, field, view, planes); });
}

}  // namespace
}  // namespace mvfield::test
