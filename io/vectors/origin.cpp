#include "io/vectors/field_writer.hpp"

#include <algorithm>

#include "kernels/planes.hpp"

namespace mvfield::io {

/// A GPU takes as long over one picture as over many, so those that are alike go together.
void take_fingerprints(std::span<const Image> images, bool chroma) {
  for (const Image& first : images) {
    if (*first.fingerprint >= 0) continue;
    std::vector<std::atomic<std::int64_t>*> unknown;
    std::vector<PictureView> views;
    for (const Image& image : images) {
      const bool alike = image.format == first.format && image.on_device() == first.on_device();
      const bool listed = std::ranges::count(unknown, image.fingerprint.get()) > 0;
      if (!alike || listed || *image.fingerprint >= 0) continue;
      unknown.push_back(image.fingerprint.get());
      views.push_back(image.view);
    }
    std::vector<std::uint32_t> taken(views.size());
    first.pixels.fingerprint(chroma ? first.format : luma_only(first.format), views, taken);
    for (std::size_t i = 0; i < taken.size(); ++i) *unknown[i] = taken[i];
  }
}

std::uint32_t fingerprint(const Image& image, bool chroma) {
  take_fingerprints({&image, 1}, chroma);
  return static_cast<std::uint32_t>(*image.fingerprint);
}

std::uint32_t fingerprint(std::span<const Hint> hints) {
  static_assert(sizeof(Hint) == sizeof(Rect) + sizeof(Vector), "Padding would be digested too.");
  if (hints.empty()) return 0;
  const kernels::Digest::Input row{{{hints.data(), 0, {static_cast<int>(hints.size_bytes()), 1}}}};
  std::uint32_t digest = 0;
  kernels::host_plane_kernels().digest({&row, 1}, {&digest, 1});
  return digest;
}

}  // namespace mvfield::io
