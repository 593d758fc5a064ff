// A block as the first operand of a product of matrices. Each of its rows stands for its 16 shifts
// along 32 samples of the reference, which make a band. Lane 4g + t has shifts 2g and 2g + 1.
//
// These are PTX's instructions, with its layout of fragments:
//
//   Isa::multiply(sums, a, b0, b1)               mma.m16n8k32 on bytes
//   Isa::multiply_sparse(sums, a, b, places)     mma.sp.m16n8k64, if Isa::kHasSparseProducts
//   Isa::load_fragments(row)                     ldmatrix.x4
#pragma once

#include "kernels/gpu/device/isa.hpp"

namespace mvfield::kernels::gpu {

template <class Isa>
struct MatrixLane {
  MVFIELD_DEVICE static int g() { return Isa::thread() / 4 % 8; }
  MVFIELD_DEVICE static int t() { return Isa::thread() % 4; }
};

/// A block in shared memory, by columns of words, with zeros above and below each.
struct alignas(16) BlockColumns {
  static constexpr int kSide = 16;
  static constexpr int kGap = 8;
  static constexpr int kPitch = kGap + kSide;

  Word words[4 * kPitch + kGap];

  /// The columns wrap round.
  MVFIELD_DEVICE const Word* column(int index) const { return words + kGap + (index & 3) * kPitch; }

  MVFIELD_DEVICE void set_row(int y, const Chunk& row) {
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i) words[kGap + i * kPitch + y] = row.words[i];
    MVFIELD_UNROLL
    for (int i = 0; i <= 4 && y < kGap; ++i) words[i * kPitch + y] = 0;
  }

  /// Calls visit(y, low, high) with eight samples of each row from `first` on, wrapping round.
  template <class Isa, class Visit>
  MVFIELD_DEVICE void for_rotated_rows(int first, const Visit& visit) const {
    MVFIELD_UNROLL
    for (int y = 0; y < kSide; y += 4) {
      Chunk parts[3];
      MVFIELD_UNROLL
      for (int i = 0; i < 3; ++i) {
        parts[i] = *reinterpret_cast<const Chunk*>(column((first >> 2) + i) + y);
      }
      MVFIELD_UNROLL
      for (int k = 0; k < 4; ++k) {
        visit(y + k, Isa::funnel(parts[0].words[k], parts[1].words[k], 8 * first),
              Isa::funnel(parts[1].words[k], parts[2].words[k], 8 * first));
      }
    }
  }
};

/// Half of this band is zeros.
template <class Isa>
class DenseBand : MatrixLane<Isa> {
  using MatrixLane<Isa>::g;
  using MatrixLane<Isa>::t;

 public:
  MVFIELD_DEVICE void load(const BlockColumns& block) {
    const Word left_even = from_sample(2 * g() - 4 * t());
    const Word left_odd = from_sample(2 * g() + 1 - 4 * t());
    block.for_rotated_rows<Isa>(4 * t() - 2 * g() - 1, [&](int y, Word odd, Word high) {
      const Word even = Isa::funnel(odd, high, 8);
      rows_[y] = {{even & left_even, odd & left_odd, even & ~left_even, odd & ~left_odd}};
    });
  }

  /// `samples` are word t of the left and right half of a reference row, and then of the next row.
  MVFIELD_DEVICE static Chunk arranged(const Chunk& samples) { return samples; }

  /// Adds the products of rows 2 * pair and the next with what arranged() gave.
  MVFIELD_DEVICE void multiply(Chunk& sums, int pair, const Chunk& samples) const {
    Isa::multiply(sums, rows_[2 * pair], samples.words[0], samples.words[1]);
    Isa::multiply(sums, rows_[2 * pair + 1], samples.words[2], samples.words[3]);
  }

 private:
  MVFIELD_DEVICE static Word from_sample(int first) {
    return first >= 4 ? 0 : ~Word{0} << 8 * search::greatest(first, 0);
  }

  Chunk rows_[BlockColumns::kSide];
};

/// Any shift covers just one of samples k and k + 16. With those side by side, the band has the two
/// zeros in every four that a sparse product skips, and what remains is the row, rotated.
template <class Isa>
class SparseBand : MatrixLane<Isa> {
  using MatrixLane<Isa>::g;
  using MatrixLane<Isa>::t;

 public:
  MVFIELD_DEVICE SparseBand() {
    MVFIELD_UNROLL
    for (int i = 0; i < 16; ++i) {
      const int place = i % 2 * 2 + (sample_of(i) < 2 * g() + t() % 2 ? 1 : 0);
      places_ |= static_cast<Word>(place) << 2 * i;
    }
  }

  MVFIELD_DEVICE void load(const BlockColumns& block) {
    block.for_rotated_rows<Isa>(sample_of(4 * t()) - 2 * g() - 1, [&](int y, Word low, Word high) {
      pairs_[y / 2].words[y % 2 * 2] = Isa::permute(low, high, 0x6521);
      pairs_[y / 2].words[y % 2 * 2 + 1] = Isa::permute(low, high, 0x5410);
    });
  }

  MVFIELD_DEVICE static Chunk arranged(const Chunk& samples) {
    const auto& [a, b, c, d] = samples.words;
    return {{Isa::permute(a, b, 0x5140), Isa::permute(a, b, 0x7362), Isa::permute(c, d, 0x5140),
             Isa::permute(c, d, 0x7362)}};
  }

  MVFIELD_DEVICE void multiply(Chunk& sums, int pair, const Chunk& samples) const {
    Isa::multiply_sparse(sums, pairs_[pair], samples, places_);
  }

 private:
  /// The order in which arranged() leaves the samples of a half: 0, 1, 4, 5, 8, 9, 12, 13, 2, 3...
  MVFIELD_SHARED static int sample_of(int i) { return (i & 6) * 2 + (i & 8) / 4 + (i & 1); }

  Chunk pairs_[BlockColumns::kSide / 2];
  Word places_ = 0;
};

template <class Isa, bool kSparse = Isa::kHasSparseProducts>
struct Band : DenseBand<Isa> {};
template <class Isa>
struct Band<Isa, true> : SparseBand<Isa> {};

}  // namespace mvfield::kernels::gpu
