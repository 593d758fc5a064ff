// Views of the caller's pixels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "mvfield/geometry.hpp"

namespace mvfield {

inline constexpr int kMaxPictureSide = 32768;

enum class Chroma : std::uint8_t { none, yuv420, yuv422, yuv444, yuv411 };

/// Where pixels live. A GPU reads `pinned` host memory several times as fast as `host` memory.
enum class Memory : std::uint8_t { host, pinned, device };

struct Format {
  Size size;
  int depth = 8;  ///< 8 to 16. Above 8, a sample is a native-endian uint16_t.
  Chroma chroma = Chroma::none;
  bool interleaved_chroma = false;  ///< Plane 1 holds Cb, Cr pairs, as in NV12 and P010.
  bool high_aligned = false;        ///< Samples fill the top bits of their 16, as in P010.

  static constexpr Format nv12(Size size) { return {size, 8, Chroma::yuv420, true, false}; }
  static constexpr Format p010(Size size) { return {size, 10, Chroma::yuv420, true, true}; }

  constexpr int sample_bytes() const { return depth > 8 ? 2 : 1; }
  /// The bits below a sample.
  constexpr int sample_shift() const { return high_aligned && depth > 8 ? 16 - depth : 0; }
  constexpr int chroma_shift_x() const {
    if (chroma == Chroma::yuv411) return 2;
    return chroma == Chroma::yuv420 || chroma == Chroma::yuv422 ? 1 : 0;
  }
  constexpr int chroma_shift_y() const { return chroma == Chroma::yuv420 ? 1 : 0; }

  /// The size of Cb, and of Cr.
  constexpr Size chroma_size() const {
    if (chroma == Chroma::none) return {};
    return {((size.width - 1) >> chroma_shift_x()) + 1,
            ((size.height - 1) >> chroma_shift_y()) + 1};
  }

  friend constexpr bool operator==(const Format&, const Format&) = default;
};

struct PlaneView {
  const void* data = nullptr;  ///< The top-left sample.
  std::ptrdiff_t stride = 0;   ///< Bytes from a row to the next. May be negative.
};

struct MutablePlaneView {
  void* data = nullptr;
  std::ptrdiff_t stride = 0;
};

using MutablePicture = std::array<MutablePlaneView, 3>;

/// A picture in some Format. Planes need no padding and no alignment beyond a sample's, and nothing
/// outside their rows is read.
struct PictureView {
  std::array<PlaneView, 3> planes{};  ///< Y, Cb, Cr. Chroma is needed only if it is in the cost.
  /// Optional, a byte for each luma sample. Where it is not 0, the sample counts for nothing when
  /// this picture's blocks are matched.
  PlaneView mask{};
  Memory memory = Memory::host;
};

}  // namespace mvfield
