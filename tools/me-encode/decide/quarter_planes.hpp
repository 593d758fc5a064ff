// A reference's luma at each of HEVC's sixteen fractions, so that a prediction is only a copy. A
// tile is interpolated when it is first needed, by whichever thread needs it.
#pragma once

#include <atomic>

#include "mvfield/estimator.hpp"
#include "tools/me-encode/decide/blocks.hpp"

namespace mvfield::encode {

class QuarterPlanes {
 public:
  /// The estimator that those of a coded picture of this size share.
  static Estimator predictor_for(Size coded);

  /// Unless they are `exact`, quarter pixels are the means of half pixels. That loses about 1%, and
  /// needs a quarter of the planes.
  QuarterPlanes(const Estimator& predictor, const io::Image& picture, bool exact,
                io::BufferPool& lumas, io::BufferPool& fractions);

  template <int Width, int Height>
  void predict(int x, int y, Vector vector, Samples<Width, Height>& to) const {
    x = 4 * x + vector.x, y = 4 * y + vector.y;
    const int odd_x = x & 1, odd_y = y & 1;
    if (exact_ || (odd_x | odd_y) == 0) return load(block_at(x, y, Width, Height), 0, 0, to);
    // As in H.264, a diagonal takes the two half pixels that are fractional one way only.
    const int across = (odd_x & odd_y) != 0 && ((x ^ y) & 2) == 0 ? -odd_x : odd_x;
    const PlaneView first = block_at(x - across, y - odd_y, Width, Height);
    const PlaneView second = block_at(x + across, y + odd_y, Width, Height);
    for (int row = 0; row < Height; ++row) {
      average(io::row_of<std::uint8_t>(first, row), io::row_of<std::uint8_t>(second, row),
              to.row(row), Width);
    }
  }

 private:
  static constexpr int kTile = 32;
  static constexpr int kBorder = 96;  ///< More than a block and its filter.
  enum State : int { kEmpty, kBusy, kReady };

  const std::uint8_t* plane(int phase) const {
    if (phase == 0) return io::row_of<std::uint8_t>(luma_.view.planes[0], 0);
    return io::row_of<std::uint8_t>(fractions_.view.planes[0], (phase - 1) * size_.height);
  }
  std::atomic<State>& state_of(int phase, int column, int row) const {
    return states_[(row * (size_.width / kTile) + column) * 16 + phase];
  }
  /// From a place in quarter pixels.
  PlaneView block_at(int x, int y, int width, int height) const {
    const int phase = (y & 3) * 4 + (x & 3);
    // Further out, the border only repeats itself.
    x = std::clamp((x >> 2) + kBorder, 0, size_.width - width);
    y = std::clamp((y >> 2) + kBorder, 0, size_.height - height);
    for (int row = y / kTile; phase > 0 && row <= (y + height - 1) / kTile; ++row) {
      for (int column = x / kTile; column <= (x + width - 1) / kTile; ++column) {
        if (state_of(phase, column, row).load(std::memory_order_acquire) != kReady)
          make_tile(phase, column, row);
      }
    }
    return {plane(phase) + std::ptrdiff_t{y} * size_.width + x, size_.width};
  }
  void make_tile(int phase, int column, int row) const;

  const Estimator& predictor_;
  bool exact_;
  Size size_;  ///< With the border.
  io::Image luma_;
  Frame frame_;
  io::Image fractions_;  ///< The other fifteen planes, one below another.
  mutable std::vector<std::atomic<State>> states_;
};

}  // namespace mvfield::encode
