// Distortions and small windows of one block, through the tile kernels.
#pragma once

#include "kernels/cpu/scorer.hpp"
#include "kernels/cpu/simd/rates.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// What tiles do not cover, such as blocks that the picture's edge cuts short, goes to the generic
/// scorer.
template <class Sample>
class BlockScorer {
 public:
  using In = Rows<const Sample>;

  BlockScorer(const InstructionSet& set, const Share& share, int patches = 1)
      : generic_(share.view, set.table.of<Sample>(), share.job_serial, patches),
        pixels_(set.table.of<Sample>()),
        tuned_(set.tuned.of<Sample>()),
        metric_(share.view.stage->metric),
        tiling_(tuned_, metric_, share.view.grid.block),
        current_(share.view.current()),
        reference_(share.view.reference()),
        outside_(search::luma_outside(*share.view.rules)),
        fits_tiles_(fits_tiles(share.view)) {}

  void turn_to(Rect area) {
    generic_.load(area);
    area_ = area;
    tiled_ = fits_tiles_ && Size{area.width, area.height} == tiling_.block;
    is_packed_ = false;
  }

  Cost distortion(Vector v) {
    if (!tiled_ || (cache() == nullptr && !search::is_whole(v))) return generic_.distortion(v);
    if (!search::is_whole(v)) return distortion_of_fraction(v);
    BlockBuffer<Sample> spare;
    return distortion_of(match_at(v, {}, spare.rows()));
  }

  /// Whether the next four functions may be used on this block.
  bool is_tiled() const { return tiled_; }

  /// The reference at a whole-pixel vector, with more samples to the right and below.
  In match_at(Vector v, Size more, Rows<Sample> spare) const {
    const Rect tile{area_.x + (v.x >> 2), area_.y + (v.y >> 2), area_.width + more.width,
                    area_.height + more.height};
    return pixels_.view_or_gather(reference_, outside_, tile, spare);
  }

  std::uint32_t distortion_of(In match) {
    if (!is_packed_) pack();
    ++scored_;
    std::uint32_t sum = 0;
    tiling_.for_each([&](int x, int y, int start) {
      sum += tiling_.kernels->distortion(packed_ + start, match.at(x, y));
    });
    return sum;
  }

  /// At those of 4x4 positions whose bits are set.
  const int* distortions_in_cluster(In strip, std::uint32_t bits) {
    if (!is_packed_) pack();
    scored_ += std::popcount(bits);
    store(cluster_.costs, V64{});
    for (int row = 0; row < 4; ++row) {
      store(cluster_.offsets + 4 * row, add32(pattern<V16, int>(0, 1, 2, 3),
                                              dwords<V16>(row * static_cast<int>(strip.stride))));
    }
    tiling_.for_each([&](int x, int y, int start) {
      tiling_.kernels->score_each(bits, {packed_ + start, 0}, strip.at(x, y), cluster_);
    });
    return cluster_.costs;
  }

  /// TunedKernels::slide_cluster(). Returns false if there is none for this block.
  bool slide_cluster(In strip, ClusterSums& sums) {
    if (tuned_.slide_cluster == nullptr || metric_ != Metric::sad ||
        tiling_.block != Size{16, 16}) {
      return false;
    }
    scored_ += std::size(sums.at);
    tuned_.slide_cluster(block(), strip, &sums);
    return true;
  }

  [[gnu::noinline, gnu::flatten]] void scan(const search::Window& window, const Rate& rate,
                                            const Choice& floor, Choice& best) {
    const search::Window reach = affordable(window, rate, best.cost);
    const bool suits = tiled_ && metric_ == Metric::sad && rate.lambda <= kMostWordLambda &&
                       !floor.scored() && std::max(reach.columns(), reach.rows()) <= kScanSide;
    if (!suits || !scan_in_words(reach, rate, best)) generic_.scan(reach, rate, floor, best);
  }

  std::uint32_t probe(const search::CoarseProbe& probe) const {
    constexpr int kSide = search::kThumbnailSide;
    TileBuffer<Sample, 16, kSide> thumbnail;
    TileBuffer<Sample, 32, kProbeTile.height> tile;
    const Rect area{probe.x + probe.first_x, probe.y + probe.first_y, kProbeTile.width,
                    kProbeTile.height};
    return pixels_.probe(pixels_.view_or_gather(*probe.current, {},
                                                {probe.x, probe.y, kSide, kSide}, thumbnail.rows()),
                         pixels_.view_or_gather(*probe.reference, {}, area, tile.rows()),
                         probe.shift);
  }

  HalfPixelCache<Sample>* cache() const { return generic_.cache(); }
  std::uint64_t scored() const { return scored_ + generic_.scored(); }

 private:
  static constexpr int kScanSide = 40;
  static constexpr int kGroups = kScanSide / kSlide;
  using Column = std::uint16_t[kScanSide][kSlide];

  In block() const { return rows_of<Sample>(current_, area_.x, area_.y); }

  /// It waits for the first distortion, which elimination spares most blocks.
  [[gnu::noinline]] void pack() {
    is_packed_ = true;
    tiling_.for_each(
        [&](int x, int y, int start) { tiling_.kernels->pack(block().at(x, y), packed_ + start); });
  }

  Cost distortion_of_fraction(Vector v) {
    if (!is_packed_) pack();
    ++scored_;
    Cost sum = 0;
    tiling_.for_each([&](int x, int y, int start) {
      const auto [first, second] =
          cache()->fetch(area_.x + x + (v.x >> 2), area_.y + y + (v.y >> 2), v);
      sum += tiling_.kernels->of_average(packed_ + start, {first, cache()->pitch()}, second);
    });
    return sum;
  }

  /// Keeps all costs in 16 bits, and then looks only at the least. Returns false if that saturated.
  bool scan_in_words(const search::Window& window, const Rate& rate, Choice& best) {
    const int groups = search::divide_up(window.columns(), kSlide);
    TileBuffer<Sample, kMaxBlockSide + kScanSide + 8, kMaxBlockSide + kScanSide> spare;
    const In strip = match_at(window.min, {groups * kSlide, window.rows() - 1}, spare.rows());
    Column costs[kGroups];
    int least[kGroups];
    for (int group = 0; group < groups; ++group) {
      start_with_rates(window, group * kSlide, rate, costs[group]);
      least[group] = add_sads(strip.at(group * kSlide, 0), window.rows(), costs[group]);
    }
    scored_ += static_cast<std::uint64_t>(window.columns()) * window.rows();

    const int cost = *std::min_element(least, least + groups);
    if (static_cast<Cost>(cost) > best.cost) return true;
    if (cost == UINT16_MAX) return false;
    for (int group = 0; group < groups; ++group) {
      for (int row = 0; row < window.rows() && least[group] == cost; ++row) {
        const V16 equal = equal16(load<V16>(costs[group][row]), words<V16>(cost));
        for_each_bit(bits_of8(equal) & 0x5555, [&](std::size_t byte) {
          const Vector v = window.at(group * kSlide + static_cast<int>(byte / 2), row);
          search::admit<Cost>({v, static_cast<Cost>(cost)}, {}, best);
        });
      }
    }
    return true;
  }

  static void start_with_rates(const search::Window& window, int first, const Rate& rate,
                               Column& costs) {
    const int lambda = static_cast<int>(rate.lambda);
    const V16 across = rates_from(window.at(first, 0).x - rate.predictor.x, lambda) |
                       words_from(window.columns() - first);
    std::uint16_t down[kScanSide];
    for (int row = 0; row < window.rows(); row += kSlide) {
      store(down + row, rates_from(window.at(0, row).y - rate.predictor.y, lambda));
    }
    for (int row = 0; row < window.rows(); ++row) {
      store(costs[row], adds_u16(across, words<V16>(down[row])));
    }
  }

  /// Returns the least cost.
  int add_sads(In strip, int rows, Column& costs) const {
    for (int y = 0; y < area_.height; y += 8) {
      for (int x = 0; x < area_.width; x += 8) {
        tuned_.slide_tile(block().at(x, y), strip.at(x, y), rows, costs[0]);
      }
    }
    V16 least = words<V16>(-1);
    for (int row = 0; row < rows; ++row) least = min_u16(least, load<V16>(costs[row]));
    return least_word(least);
  }

  alignas(64) Sample packed_[kMaxBlockSide * kMaxBlockSide];
  LaneBatch cluster_;
  Scorer<Sample> generic_;
  const PixelKernels<Sample>& pixels_;
  const TunedKernels<Sample>& tuned_;
  Metric metric_;
  Tiling<Sample> tiling_;
  search::Surface current_;
  search::Surface reference_;
  search::Outside outside_;
  std::uint64_t scored_ = 0;
  Rect area_;
  bool fits_tiles_;
  bool tiled_ = false;
  bool is_packed_ = false;
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
