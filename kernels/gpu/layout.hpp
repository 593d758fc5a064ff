// Where the planes of a prepared frame lie in device memory. All frames of an estimator are alike.
#pragma once

#include <array>

#include "kernels/backend.hpp"

namespace mvfield::kernels::gpu {

struct PlaneLayout {
  Size size;
  int shift_y = 0;  ///< From luma rows to its own.
  int border = 0;
  int stride = 0;          ///< In samples.
  std::size_t origin = 0;  ///< The offset of sample (0, 0), in bytes.

  std::ptrdiff_t samples() const { return std::ptrdiff_t{stride} * (size.height + 2 * border); }
  search::Surface in(const std::byte* memory) const { return {memory + origin, stride, size}; }
};

struct FrameLayout {
  explicit FrameLayout(const Setup& setup);

  int levels;
  /// Three planes of H.264's half pixels follow the first level, each `samples()` after the last.
  bool half_pixels;
  std::array<PlaneLayout, search::kMaxLevels> luma{};
  std::array<PlaneLayout, 2> chroma{};
  std::size_t bytes = 0;

  /// Masks have memory of their own, because most frames have none.
  std::array<PlaneLayout, search::kMaxLevels> mask{};
  std::size_t mask_bytes = 0;
};

}  // namespace mvfield::kernels::gpu
