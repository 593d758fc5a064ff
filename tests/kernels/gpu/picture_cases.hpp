// Work on whole pictures in a GPU's memory, held to the same work on the host.
#pragma once

#include <gtest/gtest.h>

#include "mvfield/mvfield.hpp"
#include "tests/support/parity.hpp"

namespace mvfield::test {

inline std::uint32_t fingerprint_of(const PixelWork& pixels, const Format& format,
                                    const PictureView& picture) {
  std::uint32_t fingerprint = 0;
  pixels.fingerprint(format, {&picture, 1}, {&fingerprint, 1});
  return fingerprint;
}

inline std::vector<std::byte> bytes_on_host(const PixelWork& pixels, const Format& format,
                                            const PictureView& picture) {
  const OwnedPicture copy = pixels.copy(format, picture, Memory::host);
  const auto count = [](Size size) { return std::ptrdiff_t{size.width} * size.height; };
  const auto* first = static_cast<const std::byte*>(copy.view.planes[0].data);
  return {first,
          first + (count(format.size) + 2 * count(format.chroma_size())) * format.sample_bytes() +
              (picture.mask.data != nullptr ? count(format.size) : 0)};
}

/// The bytes that a field predicts over `blank`, which lies where the references do.
inline std::vector<std::byte> predicted(const PixelWork& pixels, const Format& format,
                                        const Field& field, std::span<const PictureView> frames,
                                        PictureView blank) {
  MutablePicture planes;
  for (int i = 0; i < 3; ++i)
    planes[i] = {const_cast<void*>(blank.planes[i].data), blank.planes[i].stride};
  field.is_joint() ? compensate(format, field, frames[0], frames[2], planes)
                   : compensate(format, field, frames[0], planes);
  return bytes_on_host(pixels, format, blank);
}

inline void expect_the_hosts_picture_work(Case c, const EstimatorMaker& make) {
  SCOPED_TRACE(describe(c));
  c.pairs = 2;
  const Estimator estimator = make(c.format, c.settings);
  const PixelWork gpu(estimator), host;
  std::vector<Picture> pictures;
  std::vector<PictureView> here, there;
  for (const Image& image : images_of(c)) pictures.emplace_back(image, c.layout);
  for (Picture& picture : pictures) {
    here.push_back(picture.view());
    there.push_back(picture.copy_to(estimator, Memory::device));
  }

  const OwnedPicture sent = gpu.copy(c.format, here[1], Memory::device);
  EXPECT_EQ(sent.view.memory, Memory::device);
  EXPECT_EQ(bytes_on_host(gpu, sent.format, sent.view), bytes_on_host(host, c.format, here[1]));
  EXPECT_EQ(bytes_on_host(gpu, c.format, there[1]), bytes_on_host(host, c.format, here[1]));
  EXPECT_EQ(fingerprint_of(gpu, c.format, there[1]), fingerprint_of(host, c.format, here[1]));
  EXPECT_EQ(gpu.squared_error(c.format, there[0], there[1]),
            host.squared_error(c.format, here[0], here[1]));

  const Frame frames[] = {estimator.prepare(there[0]), estimator.prepare(there[1]),
                          estimator.prepare(there[2])};
  Field field = estimator.estimate({frames[1], frames[0], c.region});
  if (c.joint) {
    field = estimator.refine_jointly({frames[1], frames[0], field, frames[2],
                                      estimator.estimate({frames[1], frames[2], c.region})});
  }
  Picture blank(Image(c.format), c.layout);
  const PictureView blank_there = blank.copy_to(estimator, Memory::device);
  EXPECT_EQ(predicted(gpu, c.format, field, there, blank_there),
            predicted(host, c.format, field, here, blank.view()));
}

}  // namespace mvfield::test
