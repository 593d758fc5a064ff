// Runs clips through the temporal filter.
#pragma once

#include <gtest/gtest.h>

#include "mvfield/temporal.hpp"
#include "tests/support/footage.hpp"
#include "tests/support/picture.hpp"

namespace mvfield::test {

using Clip = std::vector<Image>;

inline Clip clip_of(const Format& format, const Scene& scene, int frames) {
  Clip clip;
  clip.reserve(frames);
  for (int n = 0; n < frames; ++n) clip.push_back(render(format, scene, n));
  return clip;
}

inline Image image_of(const SequenceFrame& frame) {
  const Format& format = frame.format;
  Image image(format);
  for (int plane = 0; plane < 3; ++plane) {
    const bool woven = plane > 0 && format.interleaved_chroma;
    const auto [data, stride] = frame.picture.planes[woven ? 1 : plane];
    Samples& samples = image.planes[plane];
    for (int y = 0; y < samples.size.height; ++y) {
      const auto* row = static_cast<const std::uint8_t*>(data) + y * stride;
      for (int x = 0; x < samples.size.width; ++x) {
        const int at = woven ? 2 * x + plane - 1 : x;
        samples.at(x, y) = format.depth == 8 ? row[at]
                                             : reinterpret_cast<const std::uint16_t*>(row)[at] >>
                                                   format.sample_shift();
      }
    }
  }
  return image;
}

struct Filtered : FilteredFrame {
  Image image;
};

/// Every other frame is lent, and the rest are copied.
inline std::vector<Filtered> filtered(const Clip& clip, const TemporalOptions& options = {},
                                      const Execution& execution = {.backend = Backend::cpu,
                                                                    .threads = 1},
                                      std::span<const std::uint8_t> strengths = {}) {
  TemporalFilter filter(options, execution);
  std::vector<Filtered> results;
  const auto take_all = [&] {
    while (const auto next = filter.take()) results.push_back({*next, image_of(next->frame)});
  };
  for (int n = 0; const Image& image : clip) {
    const auto picture = std::make_shared<Picture>(image, Layout{Stride::negative});
    filter.push({image.format, picture->view(), n++ % 2 == 0 ? picture : nullptr}, strengths);
    take_all();
  }
  filter.finish();
  take_all();
  EXPECT_EQ(results.size(), clip.size());
  return results;
}

inline void expect_the_references_filter(const Execution& execution) {
  constexpr Size kSize{53, 35};
  const Scene scene{.motion = {1.25, -0.5}, .noise = 6};
  Clip clip;
  for (const Format format :
       {Format::nv12(kSize), Format::p010(kSize), Format{kSize, 16, Chroma::yuv411}}) {
    std::ranges::move(clip_of(format, scene, 3), std::back_inserter(clip));
  }
  for (const Purpose purpose : {Purpose::denoise, Purpose::prefilter}) {
    const TemporalOptions options{.purpose = purpose, .period = 2};
    const auto expected = filtered(clip, options, {.backend = Backend::reference, .threads = 1});
    const auto results = filtered(clip, options, execution);
    for (std::size_t n = 0; n < clip.size(); ++n) {
      EXPECT_EQ(results[n].frame.format, clip[n].format);
      EXPECT_TRUE(results[n].image.planes == expected[n].image.planes) << n;
      EXPECT_EQ(results[n].sigma, expected[n].sigma);
    }
  }
}

}  // namespace mvfield::test
