// The rules of kernels/blend_rules.hpp, with a tile in each 16-bit lane. So the transforms need no
// transposing, and neighbouring tiles share those of their columns.
#pragma once

#include "kernels/blend.hpp"
#include "kernels/cpu/simd/operations.hpp"
#include "kernels/host/kernels.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA::blending {

/// A lane holds a cell of four columns. A tile is two cells wide, so the last lane has none.
inline constexpr int kCells = kWideBytes / 2;
inline constexpr int kCellSamples = kTileStep * kTileSide;
static_assert(kCells * kTileStep <= TileRow::kBlendSlack);

struct Words {
  Wide v;

  Words operator+(Words other) const { return {add16(v, other.v)}; }
  Words operator-(Words other) const { return {sub16(v, other.v)}; }
  Words operator*(Words other) const { return {mul16(v, other.v)}; }
  Words operator>>(int count) const { return {right_u16(v, count)}; }
};

inline Words all(int value) { return {words<Wide>(value)}; }
inline Words times(Words value, Words fraction) { return {mul_q15(value.v, fraction.v)}; }
inline Words times(Words value, int fraction) { return times(value, all(fraction)); }
inline Words magnitude(Words value) { return {abs16(value.v)}; }
inline Words least(Words a, Words b) { return {min_u16(a.v, b.v)}; }
/// a - b, or 0.
inline Words excess(Words a, Words b) { return {subs_u16(a.v, b.v)}; }
inline Words between(Words value, Words low, Words high) {
  return {max_i16(min_i16(value.v, high.v), low.v)};
}
inline Words within(Words value, Words limit) { return between(value, all(0) - limit, limit); }

/// Division of floats is exact enough for that of integers, with a dividend below 2^24.
template <Register V>
V dividing(V divisors, int dividend) {
  using Floats = Lanes<float, sizeof(V)>;
  using Ints = Lanes<std::int32_t, sizeof(V)>;
  const auto divide = [&](V wide) {
    const Floats quotients =
        static_cast<float>(dividend) / __builtin_convertvector(Ints(wide), Floats);
    return V(__builtin_convertvector(quotients, Ints));
  };
  return pack_u16(divide(zip_low16(divisors, V{})), divide(zip_high16(divisors, V{})));
}
MVFIELD_PAIRED(dividing)

/// Reads in(0) to in(7), and calls out(i, coefficient).
template <class In, class Out>
[[gnu::always_inline]] inline void forward(In in, Out out) {
  const Words a0 = in(0) + in(7), a1 = in(1) + in(6), a2 = in(2) + in(5), a3 = in(3) + in(4);
  const Words b0 = in(0) - in(7), b1 = in(1) - in(6), b2 = in(2) - in(5), b3 = in(3) - in(4);
  const Words outer = a0 - a3, inner = a1 - a2;
  out(0, a0 + a3 + (a1 + a2));
  out(4, a0 + a3 - (a1 + a2));
  out(2, outer + times(outer, Dct::kRootCos2) + times(inner, Dct::kRootSin2));
  out(6, times(outer, Dct::kRootSin2) - inner - times(inner, Dct::kRootCos2));
  const Words c0 = times(b0, Dct::kCos3) - times(b3, Dct::kSin3);
  const Words c3 = times(b0, Dct::kSin3) + times(b3, Dct::kCos3);
  const Words c1 = times(b1, Dct::kCos1) - times(b2, Dct::kSin1);
  const Words c2 = times(b1, Dct::kSin1) + times(b2, Dct::kCos1);
  out(1, c0 + c2 + (c3 + c1));
  out(7, c0 + c2 - (c3 + c1));
  out(3, c0 - c2 + times(c0 - c2, Dct::kRoot));
  out(5, c3 - c1 + times(c3 - c1, Dct::kRoot));
}

template <class In, class Out>
[[gnu::always_inline]] inline void inverse(In in, Out out) {
  const Words outer = in(2) + times(in(2), Dct::kRootCos2) + times(in(6), Dct::kRootSin2);
  const Words inner = times(in(2), Dct::kRootSin2) - in(6) - times(in(6), Dct::kRootCos2);
  const Words a0 = in(0) + in(4) + outer, a3 = in(0) + in(4) - outer;
  const Words a1 = in(0) - in(4) + inner, a2 = in(0) - in(4) - inner;
  const Words third = in(3) + times(in(3), Dct::kRoot), fifth = in(5) + times(in(5), Dct::kRoot);
  const Words c0 = in(1) + in(7) + third, c2 = in(1) + in(7) - third;
  const Words c3 = in(1) - in(7) + fifth, c1 = in(1) - in(7) - fifth;
  const Words b0 = times(c0, Dct::kCos3) + times(c3, Dct::kSin3);
  const Words b3 = times(c3, Dct::kCos3) - times(c0, Dct::kSin3);
  const Words b1 = times(c1, Dct::kCos1) + times(c2, Dct::kSin1);
  const Words b2 = times(c2, Dct::kCos1) - times(c1, Dct::kSin1);
  out(0, a0 + b0), out(1, a1 + b1), out(2, a2 + b2), out(3, a3 + b3);
  out(7, a0 - b0), out(6, a1 - b1), out(5, a2 - b2), out(4, a3 - b3);
}

/// Sorts a row of cells into their four columns.
inline void load_cells(const std::uint8_t* row, Words* columns) {
  const Wide order =
      pattern<Wide, std::uint8_t>(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  const auto part = [&](int start) {
    return look_up(load_pieces<Wide, 16>([&](int i) { return &row[32 * i + start]; }), order);
  };
  const Wide first = part(0), second = part(16);
  const Wide left = zip_low32(first, second), right = zip_high32(first, second);
  columns[0].v = zip_low8(left, Wide{}), columns[1].v = zip_high8(left, Wide{});
  columns[2].v = zip_low8(right, Wide{}), columns[3].v = zip_high8(right, Wide{});
}

inline void load_cells(const std::uint16_t* row, Words* columns) {
  const Wide order =
      pattern<Wide, std::uint8_t>(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
  const auto part = [&](int start) {
    return look_up(load_pieces<Wide, 16>([&](int i) { return &row[32 * i + start]; }), order);
  };
  const Wide a = part(0), b = part(8), c = part(16), d = part(24);
  columns[0].v = zip_low64(zip_low32(a, b), zip_low32(c, d));
  columns[1].v = zip_high64(zip_low32(a, b), zip_low32(c, d));
  columns[2].v = zip_low64(zip_high32(a, b), zip_high32(c, d));
  columns[3].v = zip_high64(zip_high32(a, b), zip_high32(c, d));
}

/// Each 16 bytes go to the row 32 samples after those before them.
template <class V>
[[gnu::always_inline]] inline void add_pieces(std::int16_t* row, V changes) {
  if constexpr (sizeof(V) == 16) {
    store(row, add16(load<V16>(row), changes));
  } else {
    add_pieces(row, low_half(changes));
    add_pieces(row + sizeof(V), high_half(changes));
  }
}

inline void add_cells(std::int16_t* row, const Words* columns) {
  const Wide a = zip_low16(columns[0].v, columns[1].v), b = zip_low16(columns[2].v, columns[3].v);
  const Wide c = zip_high16(columns[0].v, columns[1].v), d = zip_high16(columns[2].v, columns[3].v);
  add_pieces(row, zip_low32(a, b));
  add_pieces(row + 8, zip_high32(a, b));
  add_pieces(row + 16, zip_low32(c, d));
  add_pieces(row + 24, zip_high32(c, d));
}

/// TileBlend, for a run of tiles.
class Tiles {
 public:
  explicit Tiles(const TileRow& row) : row_(row), blend_(row.blend) {}

  [[gnu::flatten]] void run(std::ptrdiff_t first) {
    start(first);
    load_plane(0, first, frame_);
    for (int neighbour = 0; neighbour < blend_.around.count; ++neighbour) {
      load_plane(neighbour + 1, first, cells_);
      transform_columns([&](int i) { return cells_[i] - frame_[i]; });
      add(blend_.shares[neighbour]);
    }
    transform_columns([&](int i) { return frame_[i]; });
    transform_rows([&](int i, Words coefficient) { values_[i] = coefficient; });
    find_changes({load<Wide>(row_.emphases + first)});
    write(row_.changes + first * kTileStep);
  }

 private:
  void start(std::ptrdiff_t first) {
    std::uint16_t tolerances[kCells];
    std::memcpy(tolerances, row_.tolerances + first, sizeof tolerances);
    tolerances[kCells - 1] = 1;
    tolerance_.v = load<Wide>(tolerances);
    scale_.v = dividing(tolerance_.v, kOne);
    for (int i = 0; i < kTileSamples; ++i) sums_[i] = all(0), shares_[i] = all(kOwnShare);
  }

  void load_plane(int plane, std::ptrdiff_t first, Words* cells) const {
    const auto load_from = [&](const auto* samples) {
      samples += plane * row_.plane_step + first * kTileStep;
      for (std::ptrdiff_t y = 0; y < kTileSide; ++y) {
        load_cells(samples + y * row_.stride, cells + y * kTileStep);
      }
    };
    if (blend_.depth > 8) return load_from(static_cast<const std::uint16_t*>(row_.samples));
    load_from(static_cast<const std::uint8_t*>(row_.samples));
  }

  template <class Sample>
  void transform_columns(Sample sample) {
    const Words to_depth = all(1 << (kBlendDepth - blend_.around.rules.depth));
    for (int x = 0; x < kTileStep; ++x) {
      forward([&](int y) { return sample(y * kTileStep + x) * to_depth; },
              [&](int y, Words value) { cells_[y * kTileStep + x] = times(value, Dct::kEighth); });
    }
  }

  /// A tile's right half is the cell in the next lane.
  template <class Out>
  void transform_rows(Out out) const {
    for (int y = 0; y < kTileSide; ++y) {
      const auto in = [&](int x) {
        const auto* lanes =
            reinterpret_cast<const std::int16_t*>(&cells_[y * kTileStep + x % kTileStep]);
        return Words{load<Wide>(lanes + x / kTileStep)};
      };
      forward(in, [&](int x, Words coefficient) { out(y * kTileSide + x, coefficient); });
    }
  }

  void add(BlendShare neighbour) {
    const BlendRule& rule = blend_.rule;
    Words agreed{};
    transform_rows([&, tolerance = tolerance_, scale = scale_](int i, Words difference) {
      if (i == 0)
        difference = difference -
                     between(difference, all(neighbour.least_fade()), all(neighbour.most_fade()));
      const Words margin = excess(tolerance, magnitude(difference)) * scale;
      const Words agreement = margin + times(margin, all(kOne) - margin);
      values_[i] = difference, agreements_[i] = agreement;
      agreed = agreed + (agreement >> kShareShift);
    });
    agreed = excess(agreed - (agreements_[0] >> kShareShift), all(rule.least_agreement));
    const Words trust = least(agreed, all(kOne / rule.slope)) * all(rule.slope);
    const Words weight = times(times(trust, trust), neighbour.weight);
#pragma GCC unroll 4
    for (int i = 0; i < kTileSamples; ++i) {
      const Words share = times(agreements_[i], weight);
      sums_[i] = sums_[i] + times(values_[i], share);
      shares_[i] = shares_[i] + (share >> kShareShift);
    }
  }

  void find_changes(Words emphasis) {
    const bool shrinks = blend_.rule.shrinks;
    const Words limit = times(tolerance_, kEmphasisLimit);
    for (int i = 0; i < kTileSamples; ++i) {
      const Words own{dividing(shares_[i].v, kOne * kOwnShare)};
      Words change = times(sums_[i], own);
      const Words mean = values_[i] + change;
      if (i > 0 && shrinks) {
        change = change - times(mean, noise_in(mean, shares_[i]));
      } else if (i > 0) {
        const Words raise = times(mean, emphasis * all(squared_frequency(i)));
        change = change + times(within(raise, limit), all(kOne) - own);
      }
      values_[i] = within(change, all(kLargestChange));
    }
  }

  Words noise_in(Words mean, Words shares) const {
    const Words size = least(magnitude(mean), tolerance_) * scale_;
    return excess(all(kShrinkLimit), times(times(size, size), shares)) * all(kOne / kShrinkLimit);
  }

  void write(std::int16_t* changes) {
    for (Words* row = values_; row != std::end(values_); row += kTileSide) {
      inverse([&](int x) { return row[x]; },
              [&](int x, Words value) { row[x] = times(value, Dct::kEighth); });
    }
    for (int x = 0; x < kTileSide; ++x) {
      inverse([&](int y) { return values_[y * kTileSide + x]; },
              [&](int y, Words value) {
                values_[y * kTileSide + x] = times(value, tile_window(y * kTileSide + x));
              });
    }
    // The halves overlap in the rows, so a load would wait if it came straight after the store.
    for (const int x : {0, kTileStep}) {
      for (int y = 0; y < kTileSide; ++y) {
        add_cells(changes + y * row_.stride + x, &values_[y * kTileSide + x]);
      }
    }
  }

  Words tolerance_{};
  Words scale_{};
  Words frame_[kCellSamples]{};
  Words cells_[kCellSamples + 1]{};  ///< The last lane reads into the next vector.
  Words values_[kTileSamples]{};
  Words agreements_[kTileSamples]{};
  Words sums_[kTileSamples]{};
  Words shares_[kTileSamples]{};
  const TileRow& row_;
  const kernels::Blend& blend_;
};

inline void run(const TileRow& row) {
  Tiles tiles(row);
  for (int first = 0; first < row.tiles; first += kCells - 1) tiles.run(first);
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA::blending
MVFIELD_END_SIMD
