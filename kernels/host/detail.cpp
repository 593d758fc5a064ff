#include "search/rules/detail.hpp"

#include <vector>

#include "kernels/host/kernels.hpp"

namespace mvfield::kernels {
namespace {

using search::kDetailReach;

/// For bytes, `Sum` has 16 bits, and the compiler fits twice as many in a vector.
template <class Sample, class Sum>
class DetailRows {
 public:
  void begin(const search::Surface& from, int first_row) {
    from_ = from, width_ = from.size.width;
    columns_.assign(width_ + 2 * kDetailReach, 0);
    threes_.resize(columns_.size());
    padded_.resize(width_ + 2);
    for (int y = first_row - 1 - kDetailReach; y < first_row + kDetailReach; ++y) {
      std::transform(row(y), row(y) + width_, &columns_[kDetailReach], &columns_[kDetailReach],
                     std::plus<Sum>());
    }
  }

  /// Takes the rows in turn.
  template <int kLevel>
  void write(int y, int depth, Sample* __restrict out) {
    slide_to(y);
    std::copy_n(row(y), width_, &padded_[1]);
    padded_.front() = padded_[1], padded_.back() = padded_[width_];
    const Sample *above = row(y - 1), *below = row(y + 1), *own = padded_.data();
    const Sum* threes = threes_.data();
    for (int x = 0, width = width_; x < width; ++x) {
      const auto box = Sum(threes[x] + threes[x + 3] + threes[x + 6]);
      const auto sides = Sum(own[x] + own[x + 2] + above[x] + below[x]);
      out[x] = Sample(
          search::detail_of(own[x + 1], sides, box, kLevel, sizeof(Sample) == 1 ? 8 : depth));
    }
  }

 private:
  const Sample* row(int y) const {
    return from_.at<Sample>(0, std::clamp(y, 0, from_.size.height - 1));
  }

  void slide_to(int y) {
    Sum* __restrict sums = &columns_[kDetailReach];
    Sum* __restrict threes = threes_.data();
    const Sample *enters = row(y + kDetailReach), *leaves = row(y - 1 - kDetailReach);
    const int width = width_;
    for (int x = 0; x < width; ++x) sums[x] = Sum(sums[x] + enters[x] - leaves[x]);
    std::fill_n(sums - kDetailReach, kDetailReach, sums[0]);
    std::fill_n(sums + width, kDetailReach, sums[width - 1]);
    for (int x = -kDetailReach; x < width + 2; ++x) {
      threes[x + kDetailReach] = Sum(sums[x] + sums[x + 1] + sums[x + 2]);
    }
  }

  search::Surface from_;
  int width_ = 0;
  std::vector<Sum> columns_;  ///< Each the sum of nine rows.
  std::vector<Sum> threes_;   ///< Each the sum of three of those.
  std::vector<Sample> padded_;
};

template <class Sample, class Sum>
void fill(const search::Surface& from, const search::Surface& to, int level, int depth,
          int first_row, int end_row) {
  thread_local DetailRows<Sample, Sum> rows;  // A warm estimator allocates nothing.
  rows.begin(from, first_row);
  for (int y = first_row; y < end_row; ++y) {
    auto* out = writable_row<Sample>(to, y);
    level == 0 ? rows.template write<0>(y, depth, out) : rows.template write<1>(y, depth, out);
  }
}

}  // namespace

void extract_detail(const search::Surface& from, const search::Surface& to, int level, int depth,
                    int first_row, int end_row) {
  if (first_row >= end_row) return;
  (depth > 8 ? fill<std::uint16_t, std::int32_t>
             : fill<std::uint8_t, std::uint16_t>)(from, to, level, depth, first_row, end_row);
}

}  // namespace mvfield::kernels
