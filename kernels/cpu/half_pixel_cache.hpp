// H.264's half-pixel planes, made a tile at a time where a thread first needs them.
//
// Whole planes would be written to memory and read back, and made even where nothing moves. This
// keeps a ring of rows instead, which follows the search down the picture and stays in the cache.
#pragma once

#include <array>
#include <vector>

#include "kernels/cpu/table.hpp"

namespace mvfield::kernels::cpu {

/// The ring for callers who choose their own blocks: a row of 64x64 ones, and the vectors around
/// it.
inline constexpr int kRowsForCallers = 256;

template <class Sample>
class HalfPixelCache {
 public:
  /// One look-up covers this many rows and columns.
  static constexpr int kChunk = 16;
  static constexpr int kWidest = 32;

  /// A prediction is the average of these two. Their stride is pitch().
  struct Halves {
    const Sample* first;
    const Sample* second;
  };

  /// For callers who come back to several references in turn, as an encoder does for each block.
  static constexpr int kOldestSlot = -1;

  /// One of the calling thread's caches, with a ring of at least `rows` rows, or of the whole
  /// plane. If none holds the pixels that `serial` names, that in `slot` is emptied for them. A
  /// search of a whole picture names one, so that it works in the same warm memory as the last.
  static HalfPixelCache& of_thread(std::uint64_t serial, const search::Surface& plane, int rows,
                                   const search::Rules& rules, const PixelKernels<Sample>& kernels,
                                   int slot = kOldestSlot);

  std::ptrdiff_t pitch() const { return pitch_; }

  /// For a block whose corner is in pixel (x, y). Valid until the next call.
  Halves fetch(int x, int y, Vector v) {
    x = std::clamp(x, -kLeft, right_);
    const int row = (y + kTop) >> kRowShift;
    const int square = ((x + kLeft) >> kColumnShift << ring_shift_) + (row & (ring() - 1));
    if (!holds(square, row)) make_square(square, row);
    return halves(((y + kTop) & (ring() * kHalfTile.height - 1)) * static_cast<int>(pitch_) + x,
                  (v.y & 3) * 4 + (v.x & 3));
  }

  // The parts of fetch(), for simd/lane_halves.hpp, which works out many places at once.
  static constexpr int kRowShift = 4;
  static constexpr int kColumnShift = 6;
  static constexpr int kLeft = kHalfTile.width;
  static constexpr int kTop = kHalfTile.height / 2;  ///< So that small vectors share their tiles.
  int ring() const { return 1 << ring_shift_; }
  int right() const { return right_; }
  bool holds(int square, int row) const { return squares_[square] == row; }
  void make_square(int square, int row);
  Halves halves(int offset, int phase) const {
    return {starts_[phase].first + offset, starts_[phase].second + offset};
  }

  /// Any block's prediction.
  void predict(Rect area, Vector v, Rows<Sample> to);

 private:
  static constexpr int kNoRow = INT32_MIN;
  static_assert(kHalfTile == Size{1 << kColumnShift, 1 << kRowShift} && kChunk <= kHalfTile.height);

  void reset(const search::Surface& plane, int ring_shift);
  void make_tile(int column, int row);

  std::uint64_t serial_ = 0;
  std::uint64_t last_use_ = 0;
  search::Surface plane_;
  search::Outside outside_{};
  int peak_ = 0;
  const PixelKernels<Sample>* kernels_ = nullptr;

  std::vector<Sample> samples_;
  Sample* origin_ = nullptr;  ///< Of column 0 of the picture.
  std::ptrdiff_t pitch_ = 0;
  std::ptrdiff_t plane_step_ = 0;
  std::array<Halves, 16> starts_{};  ///< By phase.
  int ring_shift_ = 0;               ///< The ring is 1 << this many tiles high.
  int right_ = 0;  ///< Further out, as left of -kLeft, the filter sees nothing but the border.
  std::vector<int> tiles_;  ///< For each column and place in the ring, the row that is there.
  /// The same, but only if the tiles right of and below it are there too.
  std::vector<int> squares_;
};

extern template class HalfPixelCache<std::uint8_t>;
extern template class HalfPixelCache<std::uint16_t>;

}  // namespace mvfield::kernels::cpu
