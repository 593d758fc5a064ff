// H.264's half-pixel planes, made a tile at a time where a thread first needs them.
//
// Whole planes would be written to memory and read back, and made even where nothing moves. This
// keeps a ring of rows instead, which follows the search down the picture and stays in the cache.
#pragma once

#include <array>
#include <vector>

#include "kernels/cpu/table.hpp"

namespace mvfield::kernels::cpu {

template <class Sample>
class HalfPixelCache {
 public:
  /// The largest block that one look-up covers.
  static constexpr int kChunk = 16;

  /// A prediction is the average of these two. Their stride is pitch().
  struct Halves {
    const Sample* first;
    const Sample* second;
  };

  /// The calling thread's cache. It keeps its tiles while `key`, which names the plane, is the
  /// same.
  static HalfPixelCache& of_thread(std::uint64_t key, const search::Surface& plane,
                                   const search::Rules& rules, const PixelKernels<Sample>& kernels);

  std::ptrdiff_t pitch() const { return pitch_; }

  /// Whether find() may be called for a block whose corner is in pixel (x, y).
  bool holds(int x, int y) const {
    const auto column = static_cast<unsigned>(x + kLeft) / kHalfTile.width;
    const int row = (y + kTop) >> kRowShift;
    return column < columns_ && squares_[column * kRing + (row & (kRing - 1))] == row;
  }

  Halves find(int x, int y, Vector v) const {
    const Sample* corner = origin_ + ((y + kTop) & (kRingRows - 1)) * pitch_ + x;
    const auto& [first, second] = offsets_[(v.y & 3) * 4 + (v.x & 3)];
    return {corner + first, corner + second};
  }

  /// find(), for any position.
  Halves fetch(int x, int y, Vector v);

  /// Any block's prediction. Each row of `to` is written up to a multiple of kChunk.
  void predict(Rect area, Vector v, Rows<Sample> to);

 private:
  static constexpr int kRowShift = 4;
  static constexpr int kRing = 8;  ///< In tiles. Vectors may differ by 48 rows before tiles clash.
  static constexpr int kRingRows = kRing * kHalfTile.height;
  static constexpr int kLeft = kHalfTile.width;
  static constexpr int kTop = kHalfTile.height / 2;  ///< So that small vectors share their tiles.
  static constexpr int kNoRow = INT32_MIN;
  static_assert(kHalfTile.height == 1 << kRowShift && kChunk <= kHalfTile.height);

  void reset(const search::Surface& plane);
  void make_tile(unsigned column, int row);

  std::uint64_t key_ = 0;
  search::Surface plane_;
  search::Outside outside_{};
  int peak_ = 0;
  const PixelKernels<Sample>* kernels_ = nullptr;

  std::vector<Sample> samples_;
  Sample* origin_ = nullptr;  ///< Of column 0 of the picture.
  std::ptrdiff_t pitch_ = 0;
  std::ptrdiff_t plane_step_ = 0;
  std::array<std::array<int, 2>, 16> offsets_{};
  unsigned columns_ = 0;
  std::vector<int> tiles_;  ///< For each column and place in the ring, the row that is there.
  std::vector<int>
      squares_;  ///< The same, but only if the tiles right of and below it are there too.
};

extern template class HalfPixelCache<std::uint8_t>;
extern template class HalfPixelCache<std::uint16_t>;

}  // namespace mvfield::kernels::cpu
