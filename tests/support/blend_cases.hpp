// The temporal filter's step on any back end, held to the reference's.
#pragma once

#include <gtest/gtest.h>

#include "engine/predict/blend.hpp"
#include "mvfield/pixels.hpp"
#include "tests/support/footage.hpp"
#include "tests/support/picture.hpp"
#include "tests/support/random.hpp"

namespace mvfield::test {

/// Extreme textures and levels are as likely as usual ones, to find any 16 bits that overflow.
class BlendCase {
 public:
  BlendCase(std::uint64_t seed, int max_side) : random_(seed) {
    format_ = {{random_.between(1, max_side), random_.between(1, max_side)},
               random_.pick({8, 8, 9, 10, 12}),
               random_.pick({Chroma::none, Chroma::yuv420, Chroma::yuv420, Chroma::yuv422,
                             Chroma::yuv444, Chroma::yuv411})};
    const Scene scene{.seed = seed,
                      .texture = random_.pick(
                          {Texture::natural, Texture::patchy, Texture::noise, Texture::extremes}),
                      .motion = {0.5, -0.25},
                      .noise = random_.pick({0, 2, 20}),
                      .fade = random_.pick({0.0, 0.04})};
    const int blocks =
        search::divide_up(format_.size.width, 16) * search::divide_up(format_.size.height, 16);
    for (int i = random_.pick({1, 2, 4, 1 + kMaxNeighbours}); i > 0; --i) {
      pictures_.emplace_back(render(format_, scene, i),
                             Layout{random_.pick({Stride::tight, Stride::odd, Stride::negative})});
      vectors_.push_back(random_vectors(blocks));
      weights_.push_back(random_.pick({1.0, 1.0, 0.4, 0.0}));
    }
    for (double& level : blending_.levels) level = random_.pick({0.0, 1.0, 8.0, 30.0, 300.0});
    blending_.purpose = random_.pick({Purpose::denoise, Purpose::prefilter});
    strengths_.resize(random_.percent(50) ? blocks : 0);
    for (std::uint8_t& strength : strengths_) strength = random_.pick({0, 20, 64, 255});
    blending_.strengths = strengths_;
  }

  void expect_the_reference(const Estimator& estimator, Memory memory) {
    const Estimator reference({{16, 16}}, {}, {.backend = Backend::reference, .threads = 1});
    const auto [expected, expected_noise] = run(reference, Memory::host);
    const auto [samples, noise] = run(estimator, memory);
    EXPECT_TRUE(samples == expected);
    EXPECT_EQ(noise, expected_noise);
  }

 private:
  std::vector<Vector> random_vectors(int count) {
    std::vector<Vector> vectors(count);
    for (Vector last; Vector& vector : vectors) {
      const int reach = random_.pick({3, 3, 40, 4000});
      if (random_.percent(60))
        last = search::vector_of(random_.between(-reach, reach), random_.between(-reach, reach));
      vector = last;
    }
    return vectors;
  }

  std::pair<std::vector<std::byte>, std::array<double, 3>> run(const Estimator& estimator,
                                                               Memory memory) {
    const auto view = [&](Picture& picture) {
      return memory == Memory::host ? picture.view() : picture.copy_to(estimator, memory);
    };
    const PictureView frame = view(pictures_[0]);
    std::vector<BlendSource> neighbours;
    for (std::size_t i = 1; i < pictures_.size(); ++i) {
      neighbours.push_back({view(pictures_[i]), vectors_[i], weights_[i]});
    }
    const PixelWork pixels(estimator);
    const OwnedPicture there = pixels.make(format_, memory);
    blend(estimator, format_, frame, neighbours, blending_, there.planes);
    const OwnedPicture here = pixels.copy(format_, there.view, Memory::host);
    const auto area = [](Size size) { return std::ptrdiff_t{size.width} * size.height; };
    const auto* first = static_cast<const std::byte*>(here.view.planes[0].data);
    return {{first, first + (area(format_.size) + 2 * area(format_.chroma_size())) *
                                format_.sample_bytes()},
            detail::FrameBlend(estimator, format_, frame, neighbours).measure_noise()};
  }

  Random random_;
  Format format_;
  std::vector<Picture> pictures_;  ///< The frame, and its neighbours.
  std::vector<std::vector<Vector>> vectors_;
  std::vector<double> weights_;
  std::vector<std::uint8_t> strengths_;
  Blending blending_;
};

inline void sweep_blends(const Estimator& estimator, Memory memory, std::uint64_t count,
                         int max_side) {
  for (std::uint64_t seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    BlendCase(seed, max_side).expect_the_reference(estimator, memory);
  }
}

}  // namespace mvfield::test
