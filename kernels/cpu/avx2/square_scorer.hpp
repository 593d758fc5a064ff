// Distortions and small windows, tuned for the plain SAD of a square block.
#pragma once

#include "kernels/cpu/avx2/avx2.hpp"
#include "kernels/cpu/avx2/square.hpp"
#include "kernels/cpu/scorer.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {

/// Blocks that the picture's edge cuts short go to the generic scorer.
template <class Sample, int Side>
class SquareScorer {
 public:
  using In = Rows<const Sample>;

  SquareScorer(const search::StageView& view, Scorer<Sample>& generic)
      : generic_(generic),
        kernels_(table().of<Sample>()),
        cache_(generic.cache()),
        current_(view.current()),
        reference_(view.reference()),
        outside_(search::luma_outside(*view.rules)) {}

  void load(Rect area) {
    generic_.load(area);
    x_ = area.x;
    y_ = area.y;
    whole_ = area.width == Side && area.height == Side;
    if (whole_) square_.load(rows_of<Sample>(current_, x_, y_));
  }

  Cost distortion(Vector v) {
    if (!whole_ || (cache_ == nullptr && !search::is_whole(v))) return generic_.distortion(v);
    ++scored_;
    const int x = x_ + (v.x >> 2);
    const int y = y_ + (v.y >> 2);
    if (!search::is_whole(v)) return sad_of_fraction(x, y, v);
    if (!lies_inside({x, y, Side, Side}, reference_.size)) return sad_at_border(x, y);
    return square_.sad(rows_of<Sample>(reference_, x, y));
  }

  [[gnu::noinline, gnu::flatten]] void scan(const search::Window& window, const Rate& rate,
                                            const Choice& floor, Choice& best) {
    const search::Window reach = affordable(window, rate, best.cost);
    const bool small = reach.columns() <= kScanSide && reach.rows() <= kScanSide;
    if (whole_ && small && rate.lambda <= kLaneLambda && !floor.scored() &&
        scan_in_lanes(reach, rate, best)) {
      return;
    }
    generic_.scan(reach, rate, floor, best);
  }

  std::uint32_t scout(const search::Scout& scout) const {
    const Rect thumbnail{scout.x, scout.y, search::kThumbnailSide, search::kThumbnailSide};
    if (!lies_inside(thumbnail, scout.current->size) || scout.reference->size.width < 16)
      return generic_.scout(scout);
    const Rect tile{scout.x + scout.first_x, scout.y + scout.first_y, kScoutTile.width,
                    kScoutTile.height};
    TileBuffer<Sample, 32, kScoutTile.height> spare;
    const bool inside = lies_inside(tile, scout.reference->size);
    if (!inside) gather_extended(*scout.reference, tile, spare.rows());
    return kernels_.scout(rows_of<Sample>(*scout.current, scout.x, scout.y),
                          inside ? rows_of<Sample>(*scout.reference, tile.x, tile.y) : spare.rows(),
                          scout.shift);
  }

  HalfPixelCache<Sample>* cache() const { return cache_; }
  std::uint64_t scored() const { return scored_ + generic_.scored(); }

 private:
  static constexpr int kScanSide = 40;
  static constexpr int kGroups = kScanSide / kSlide;
  static constexpr int kTileSide = 64;
  static_assert(kScanSide + Side <= kTileSide);

  Cost sad_of_fraction(int x, int y, Vector v) {
    const auto [first, second] = cache_->fetch(x, y, v);
    return square_.sad_of_average(first, second, cache_->pitch());
  }

  [[gnu::noinline]] Cost sad_at_border(int x, int y) const {
    TileBuffer<Sample, 16, Side> spare;
    return square_.sad(gathered({x, y, Side, Side}, spare.rows()));
  }

  In gathered(Rect tile, Rows<Sample> spare) const {
    if (outside_.constant || reference_.size.width < 16) {
      gather_tile(reference_, outside_, tile, spare);
    } else {
      gather_extended(reference_, tile, spare);
    }
    return spare;
  }

  /// Keeps all costs in 16 bits, and then looks only at the least. Returns false if that saturated.
  bool scan_in_lanes(const search::Window& window, const Rate& rate, Choice& best) {
    const int groups = search::divide_up(window.columns(), kSlide);
    const Rect tile{x_ + (window.min.x >> 2), y_ + (window.min.y >> 2), groups * kSlide + Side,
                    window.rows() + Side - 1};
    TileBuffer<Sample, kTileSide, kTileSide> spare;
    const In strip = lies_inside(tile, reference_.size)
                         ? rows_of<Sample>(reference_, tile.x, tile.y)
                         : gathered(tile, spare.rows());
    __m128i costs[kGroups][kScanSide];
    __m128i least = _mm_set1_epi16(-1);
    for (int group = 0; group < groups; ++group) {
      least = _mm_min_epu16(least, score_group(strip, window, group, rate, costs[group]));
    }
    scored_ += static_cast<std::uint64_t>(window.columns()) * window.rows();

    const int cost = _mm_extract_epi16(_mm_minpos_epu16(least), 0);
    if (static_cast<Cost>(cost) > best.cost) return true;
    if (cost == UINT16_MAX) return false;
    for (int group = 0; group < groups; ++group) {
      for (int row = 0; row < window.rows(); ++row) {
        const __m128i equal = _mm_cmpeq_epi16(costs[group][row], low_half(words(cost)));
        for (unsigned hits = _mm_movemask_epi8(equal) & 0x5555; hits != 0; hits &= hits - 1) {
          const int column = group * kSlide + static_cast<int>(_tzcnt_u32(hits) / 2);
          search::admit<Cost>({window.at(column, row), static_cast<Cost>(cost)}, {}, best);
        }
      }
    }
    return true;
  }

  /// Scores eight columns of a window, and returns the least cost of each.
  __m128i score_group(In strip, const search::Window& window, int group, const Rate& rate,
                      __m128i* costs) const {
    const int lambda = static_cast<int>(rate.lambda);
    const int first = group * kSlide;
    const __m128i across =
        _mm_or_si128(rates_from(window.at(first, 0).x - rate.predictor.x, lambda),
                     lanes_from(window.columns() - first));
    __m128i least = _mm_set1_epi16(-1);
    for (int row = 0; row < window.rows(); ++row) {
      const int down = lambda * search::golomb_bits(window.at(0, row).y - rate.predictor.y);
      costs[row] = _mm_adds_epu16(square_.slide(strip.at(first, row)),
                                  _mm_adds_epu16(across, low_half(words(down))));
      least = _mm_min_epu16(least, costs[row]);
    }
    return least;
  }

  Square<Sample, Side> square_;
  Scorer<Sample>& generic_;
  const PixelKernels<Sample>& kernels_;
  HalfPixelCache<Sample>* cache_;
  search::Surface current_;
  search::Surface reference_;
  search::Outside outside_;
  std::uint64_t scored_ = 0;
  int x_ = 0;
  int y_ = 0;
  bool whole_ = false;
};

}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2
