#include "engine/engine.hpp"
#include "engine/pixels.hpp"
#include "tests/kernels/gpu/host_runtime.hpp"
#include "tests/kernels/gpu/picture_cases.hpp"
#include "tests/support/blend_cases.hpp"

namespace mvfield::test {
namespace {

TEST(GpuPictures, AreCopiedSummedAndPredictedAsOnTheHost) {
  const Seeds seeds = sweep_seeds(40);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    Case c = random_case(seed, {.max_side = 72, .milliseconds = 1});
    c.settings.range = std::min(resolved(c.settings).range.value_or(0), 2);
    expect_the_hosts_picture_work(c, seed % 2 == 0
                                         ? on_fibers(wave32_kernels(), Order::ascending)
                                         : on_fibers(wave64_kernels(), Order::descending));
  }
}

TEST(GpuPictures, AreBlendedAsByTheReference) {
  sweep_blends(on_fibers(wave32_kernels(), Order::ascending)({{16, 16}}, {}), Memory::device, 10,
               70);
  sweep_blends(on_fibers(wave64_kernels(), Order::descending)({{16, 16}}, {}), Memory::device, 4,
               60);
}

TEST(GpuPictures, ManyWideOnesHaveTheHostsFingerprintsAndSums) {
  const Format format{{1101, 7}, 10};
  const Estimator estimator = on_fibers(wave32_kernels(), Order::descending)(format, {});
  const PixelWork pixels(estimator);
  std::vector<OwnedPicture> owners;
  std::vector<std::uint32_t> fingerprints[2], sums[2];
  for (const Memory memory : {Memory::host, Memory::device}) {
    std::vector<PictureView> views;
    std::vector<kernels::Component> lumas;
    for (int i = 0; i < 18; ++i) {
      const Picture picture(render(format, {.motion = {3, 0}}, i));
      views.push_back(owners.emplace_back(pixels.copy(format, picture.view(), memory)).view);
      lumas.push_back(detail::plane_of(format, views.back(), 0));
    }
    const int side = memory == Memory::device ? 1 : 0;
    fingerprints[side].resize(views.size());
    sums[side].resize(views.size() * (1101 / 3) * (7 / 3));
    pixels.fingerprint(format, views, fingerprints[side]);
    detail::kernels_for(detail::Engine::core_of(estimator)->executor.get(), views)
        .sum_squares(lumas, 3, sums[side]);
  }
  EXPECT_NE(fingerprints[0][16], fingerprints[0][17]);
  EXPECT_EQ(fingerprints[1], fingerprints[0]);
  EXPECT_EQ(sums[1], sums[0]);
}

TEST(GpuPictures, ASequenceCopiesThoseThatHaveNoOwnerAndRecyclesItsMemory) {
  const Format format = Format::nv12({48, 32});
  const Settings settings{.preset = Preset::fast, .range = 4};
  HostLog log;
  const Estimator estimator = on_fibers(wave32_kernels(), Order::ascending, &log)(
      {format.size, 8, Chroma::yuv420}, settings);
  Sequence sequence(settings, {}, {.estimator = estimator});
  std::vector<Vector> found;
  int allocations = 0;
  for (int i = 0; i < 12; ++i) {
    Picture picture(render(format, {.motion = {2, -1}}, i));
    const PictureView view = picture.copy_to(estimator, Memory::device);
    const int before = log.allocations;
    sequence.push({format, view});
    sequence.flush();
    allocations = log.allocations - before;
    const FrameResult result = sequence.take().value();
    if (i > 0) found.push_back(result.references.at(0).field.matches()[4].vector);
  }
  EXPECT_EQ(found, std::vector(11, found.front()));
  EXPECT_EQ(std::abs(found.front().x), 8);
  EXPECT_EQ(allocations, 0);
}

TEST(GpuPictures, AreRefusedWithoutAGpu) {
  const Format format{{8, 8}};
  const Picture picture((Image(format)));
  PictureView there = picture.view();
  there.memory = Memory::device;
  EXPECT_THROW(PixelWork().copy(format, there, Memory::host), InvalidArgument);
  EXPECT_THROW(PixelWork().squared_error(format, there, picture.view()), InvalidArgument);
}

}  // namespace
}  // namespace mvfield::test
