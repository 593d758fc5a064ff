// The one way to a predicted block, for Estimator::predict() and compensate().
#pragma once

#include <algorithm>

#include "kernels/backend.hpp"
#include "kernels/planes.hpp"

namespace mvfield::detail {

/// Y, Cb or Cr within the caller's planes, which may interleave them or align them high.
struct Channel {
  int plane;
  int first = 0;  ///< Its first sample in a row,
  int step = 1;   ///< and the distance to the next.
  int shift;      ///< The unused bits below a sample.
  int shift_x = 0;
  int shift_y = 0;
  Size size;

  Channel(const Format& format, int index)
      : plane(index), shift(format.sample_shift()), size(format.size) {
    if (index == 0) return;
    shift_x = format.chroma_shift_x();
    shift_y = format.chroma_shift_y();
    size = format.chroma_size();
    if (format.interleaved_chroma) plane = 1, first = index - 1, step = 2;
  }

  bool is_plain() const { return step == 1 && shift == 0; }

  /// Its samples in an area of luma. One of chroma goes with its top-left luma sample.
  Rect part_of(Rect luma) const {
    const auto up = [](int value, int by) { return (value + (1 << by) - 1) >> by; };
    const int x = up(luma.x, shift_x);
    const int y = up(luma.y, shift_y);
    return {x, y, up(luma.right(), shift_x) - x, up(luma.bottom(), shift_y) - y};
  }

  /// Writes plain samples to rows of the caller's plane.
  template <class Sample>
  void store(const Sample* from, std::ptrdiff_t stride, Size count, MutablePlaneView to) const {
    const std::ptrdiff_t apart = step;
    const int bits = shift;
    for (int y = 0; y < count.height; ++y, from += stride) {
      Sample* row =
          reinterpret_cast<Sample*>(static_cast<std::byte*>(to.data) + y * to.stride) + first;
      if (is_plain()) {
        std::copy_n(from, count.width, row);
        continue;
      }
      for (int x = 0; x < count.width; ++x) row[x * apart] = static_cast<Sample>(from[x] << bits);
    }
  }
};

/// The rules of a search, at the depth of its source.
search::Rules source_rules(const Format& format, Settings settings);

/// Hidden, or position-independent code could not inline its functions into each other.
class [[gnu::visibility("hidden")]] BlockPredictor {
 public:
  /// `rules` are source_rules(), and weights are stated at `search_depth`.
  BlockPredictor(const kernels::Executor& executor, const Format& format,
                 const search::Rules& rules, int search_depth)
      : executor_(executor), format_(format), rules_(rules), search_depth_(search_depth) {}

  /// Once, or twice for bi-prediction. It reads only the first `rows` of luma, and their chroma.
  void add_reference(const PictureView& picture, Weight weight, int rows, std::uint64_t serial);

  /// Throws unless `samples` of a channel fit in a row of `to`, and the references have it.
  void check(const Channel& channel, MutablePlaneView to, int samples) const;

  /// What a GPU needs, besides the blocks, to predict a whole component in its own memory.
  kernels::Compensation compensation(int component, const MutablePicture& to) const;

  /// Writes an area of one channel as plain samples. `block` is as for search::taps_for().
  void predict_plain(const Channel& channel, Rect area, Size block, Vector first, Vector second,
                     MutablePlaneView to) const;
  /// The same in the caller's layout.
  void predict(const Channel& channel, Rect area, Size block, Vector first, Vector second,
               MutablePlaneView to) const;
  /// Checks and predicts each plane of one of the caller's blocks.
  void predict(const Prediction& block, Vector second) const;

 private:
  struct Reference {
    const PictureView* picture;
    Weight weight;
    int rows;
    std::uint64_t serial;
  };

  using Source = kernels::Prediction::Source;

  Source source_of(std::size_t side, const Channel& channel, Rect area, Vector vector) const;
  void predict_from_copies(const Channel& channel, Size size, Size block, std::span<Source> sources,
                           MutablePlaneView to) const;
  void predict_through_tile(const Channel& channel, Rect area, Size block, Vector first,
                            Vector second, MutablePlaneView to) const;

  const kernels::Executor& executor_;
  const Format& format_;
  const search::Rules& rules_;
  int search_depth_;
  Reference references_[2];
  std::size_t count_ = 0;
};

}  // namespace mvfield::detail
