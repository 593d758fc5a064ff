// The sums of a reference's 4x4 and 8x8 boxes at every position, from which lower bounds follow.
//
// Positions are grouped in clusters of 4x4. Clusters are stored column by column, and the columns
// are just as far apart as a row of blocks can see, so any window is one run of memory. A new row
// takes the place of the oldest row of the next column: as the search goes down, nothing has to
// move.
#pragma once

#include <vector>

#include "kernels/cpu/table.hpp"
#include "kernels/host/kernels.hpp"

namespace mvfield::kernels::cpu {

/// The sum of 8x8 deeper samples would overflow 16 bits, so their sums are shifted down to this.
inline constexpr int kBoxDepth = 10;
inline int box_shift(int depth) { return std::max(depth - kBoxDepth, 0); }
/// A shifted 4x4 sum is short by less than this, as each of up to three shifts drops less than 1.
inline constexpr int kBoxError = 3;

/// The side of a cluster, in quarter pixels, is 1 << this.
inline constexpr int kClusterShift = 4;

/// How many clusters the vector components from `low` to `high` touch.
inline int clusters_in(int low, int high) {
  return (high >> kClusterShift) - (low >> kClusterShift) + 1;
}

struct alignas(32) ClusterSums {
  std::uint16_t at[16];  ///< In raster order.
};

/// The clusters from one on.
struct Clusters {
  ClusterSums* small;
  ClusterSums* large;
  std::uint16_t* least;  ///< Of each cluster's large sums.
  std::uint16_t* greatest;
};

template <class Sample>
struct BoxKernels {
  static constexpr int kColumns = 4;
  static constexpr int kReadWidth = 24;

  /// Fills kColumns columns of `rows` clusters, from 4 * rows + 3 rows of samples.
  void (*sum_small)(Rows<const Sample> strip, int rows, ClusterSums* small, std::ptrdiff_t pitch,
                    int shift);
  /// Fills in the rest of these clusters from the small sums, with one more row and column of
  /// those.
  void (*sum_large)(const Clusters& clusters, Size count, std::ptrdiff_t pitch);
};

class BoxSums {
 public:
  /// A search may load this many clusters beyond the last that it needs.
  static constexpr int kSlack = 64;

  struct Layout {
    std::uint64_t key;  ///< Names the plane.
    Rect clusters;      ///< All that will be asked for. Cluster (0, 0) is at the picture's corner.
    int pitch;          ///< How many rows are held at once.

    friend bool operator==(const Layout&, const Layout&) = default;
  };

  /// The calling thread's sums. They are kept while the layout is the same.
  static BoxSums& of_thread(const Layout& layout);

  /// Makes the small sums of pitch() rows from `first_row`. The large ones end a row and a column
  /// sooner.
  template <class Sample>
  void hold(int first_row, const search::Surface& plane, const search::Rules& rules, Weight weight,
            const PixelKernels<Sample>& pixels, const BoxKernels<Sample>& kernels);

  bool holds(int first_row) const { return first_row + pitch() == end_row_; }
  int pitch() const { return layout_.pitch; }

  Clusters at(int column, int row) {
    const int i = (column - layout_.clusters.x) * pitch() + row - layout_.clusters.y;
    return {&small_[i], &large_[i], &least_[i], &greatest_[i]};
  }

 private:
  Layout layout_{};
  int end_row_ = 0;  ///< Of those held.
  std::vector<ClusterSums> small_;
  std::vector<ClusterSums> large_;
  std::vector<std::uint16_t> least_;
  std::vector<std::uint16_t> greatest_;
};

/// Whether every block starts on a box, and holds a large one.
bool has_boxes(const search::Shape& shape);
/// Whether box sums bound the distortions of an exhaustive stage, and are worth making.
bool can_eliminate(const search::StageView& view);

BoxSums::Layout sums_layout(const Share& share);

}  // namespace mvfield::kernels::cpu
