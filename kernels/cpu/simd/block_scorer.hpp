// Several positions of one block at a time.
#pragma once

#include "kernels/cpu/scorer.hpp"
#include "kernels/cpu/simd/rates.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

template <class Sample>
class BlockScorer : public Scorer<Sample> {
 public:
  using In = Rows<const Sample>;
  using Base = Scorer<Sample>;

  BlockScorer(const InstructionSet& set, const Share& share, int patches = 1)
      : Base(set, share, patches),
        tuned_(set.tuned.of<Sample>()),
        metric_(view_.stage->metric),
        outside_(search::luma_outside(*view_.rules)),
        is_luma_(this->tiled_ && !view_.stage->chroma &&
                 distortions_fit_lanes(*view_.rules, *view_.stage)) {}

  /// Whether the next three functions may be used on this block.
  bool is_plain() const { return fills_tiles() && sides_[0].weight == Weight{}; }

  /// The reference at a whole-pixel vector, with more samples to the right and below.
  In match_at(Vector v, Size more, Rows<Sample> spare) const {
    const Rect tile{area_.x + (v.x >> 2), area_.y + (v.y >> 2), area_.width + more.width,
                    area_.height + more.height};
    return this->kernels_.view_or_gather(sides_[0].plane, outside_, tile, spare);
  }

  /// At those of 4x4 positions whose bits are set.
  const int* distortions_in_cluster(In strip, std::uint32_t bits) {
    if (!this->luma_loaded_) this->load_luma();
    scored_ += std::popcount(bits);
    store(cluster_.costs, V64{});
    for (int row = 0; row < 4; ++row) {
      store(cluster_.offsets + 4 * row, add32(pattern<V16, int>(0, 1, 2, 3),
                                              dwords<V16>(row * static_cast<int>(strip.stride))));
    }
    const Tiling<Sample>& tiling = this->matcher_.tiling();
    tiling.for_each([&](int x, int y, int start) {
      tiling.kernels->score_each(bits, {this->packed_ + start, 0}, strip.at(x, y), cluster_);
    });
    return cluster_.costs;
  }

  /// TunedKernels::slide_cluster(). Returns false if there is none for this block.
  bool slide_cluster(In strip, ClusterSums& sums) {
    if (tuned_.slide_cluster == nullptr || metric_ != Metric::sad || this->size() != Size{16, 16}) {
      return false;
    }
    scored_ += std::size(sums.at);
    tuned_.slide_cluster(this->block(), strip, &sums);
    return true;
  }

  [[gnu::noinline, gnu::flatten]] void scan(const search::Window& window, const Rate& rate,
                                            const Choice& floor, Choice& best) {
    const search::Window reach = affordable(window, rate, best.cost);
    const bool suits = fills_tiles() && metric_ == Metric::sad &&
                       view_.rules->depth <= kTileDepth && rate.lambda <= kMostWordLambda &&
                       rate.table.entries == nullptr && !floor.scored() &&
                       std::max(reach.columns(), reach.rows()) <= kScanSide;
    if (!suits || !scan_in_words(reach, rate, best)) Base::scan(reach, rate, floor, best);
  }

 private:
  using Base::area_;
  using Base::scored_;
  using Base::sides_;
  using Base::view_;
  static constexpr int kScanSide = 40;
  static constexpr int kGroups = kScanSide / kSlide;
  using Column = std::uint16_t[kScanSide][kSlide];

  /// Every sample of the block's tiles counts, and nothing else does.
  bool fills_tiles() const {
    return is_luma_ && (area_.width | area_.height) % 8 == 0 && !this->is_masked();
  }

  /// Keeps all costs in 16 bits, and then looks only at the least. Returns false if that saturated.
  bool scan_in_words(const search::Window& window, const Rate& rate, Choice& best) {
    const int groups = search::divide_up(window.columns(), kSlide);
    TileBuffer<Sample, kMaxBlockSide + kScanSide + 8, kMaxBlockSide + kScanSide> spare;
    const Size more{groups * kSlide, window.rows() - 1};
    const In strip = this->predictor_.weighted(
        match_at(window.min, more, spare.rows()),
        {area_.width + more.width, area_.height + more.height}, sides_[0].weight, spare.rows());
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
        tuned_.slide_tile(this->block().at(x, y), strip.at(x, y), rows, costs[0]);
      }
    }
    V16 least = words<V16>(-1);
    for (int row = 0; row < rows; ++row) least = min_u16(least, load<V16>(costs[row]));
    return least_word(least);
  }

  LaneBatch cluster_;
  const TunedKernels<Sample>& tuned_;
  Metric metric_;
  search::Outside outside_;
  bool is_luma_;  ///< Distortions are those of the tile kernels alone, and fit an int.
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
