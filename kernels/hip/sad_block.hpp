// An 8-bit block, and the instruction that matches each of its cells.
#pragma once

#include "kernels/gpu/device/packed_block.hpp"
#include "kernels/hip/sads.hpp"

namespace mvfield::kernels::hip {

/// The masked instructions skip a block's zeros: its ignored samples, but its black ones too. The
/// distance of r from black is that of ~r from 255, so a second instruction puts those back:
///
///   SAD = M(reference, samples) + M(~reference, 255 where a sample is black and counts, else 0)
///
/// No sample is in both terms, so a sum wraps no sooner. A block without black needs only the
/// first.
template <class Isa, int kSide>
class SadBlock : public gpu::PackedBlock<Isa, Byte, kSide> {
  using Packed = gpu::PackedBlock<Isa, Byte, kSide>;

 public:
  using Cell = typename Packed::Cell;
  struct Shared : Packed::Shared {
    Cell black[Packed::kAcross * Packed::kAcross];
  };

  /// Each row of a cell of the reference, with the samples that follow it.
  struct Windows {
    Wide words[Cell::kWords];
  };

  MVFIELD_DEVICE SadBlock(const search::StageView& view, Shared& shared)
      : Packed(view, shared), black_(shared.black) {}

  MVFIELD_DEVICE void load(const search::StageView& view, Rect area) {
    Packed::load(view, area);
    has_black_ = this->masked() && find_black();
  }

  /// One candidate.
  MVFIELD_DEVICE Word add(const Cell& reference, int cell, Word sum) const {
    if (this->masked()) return add_masked<Isa::msad_u8>(reference, cell, sum);
    return add_rows<Isa::sad_u8>(reference, this->samples(cell), sum);
  }

  /// Two candidates, each in half of a word.
  MVFIELD_DEVICE Word add_pair(const Cell& low, const Cell& high, int cell, Word sums) const {
    if (this->masked()) return add(low, cell, sums) + (add(high, cell, 0) << 16);
    return add_rows<Isa::sad_hi_u8>(high, this->samples(cell), add(low, cell, sums));
  }

  /// Four neighbouring candidates, in a block that is not masked.
  MVFIELD_DEVICE Wide slide(const Windows& reference, int cell, Wide sums) const {
    return add_rows<Isa::qsad_pk_u16_u8>(reference, this->samples(cell), sums);
  }
  /// The same in one that is, with sums of 16 or 32 bits.
  MVFIELD_DEVICE Wide slide_masked(const Windows& reference, int cell, Wide sums) const {
    return add_masked<Isa::mqsad_pk_u16_u8>(reference, cell, sums);
  }
  MVFIELD_DEVICE Chunk slide_masked(const Windows& reference, int cell, Chunk sums) const {
    return add_masked<Isa::mqsad_u32_u8>(reference, cell, sums);
  }

 private:
  template <auto kInstruction, class Rows, class Sum>
  MVFIELD_DEVICE static Sum add_rows(const Rows& reference, const Cell current, Sum sum) {
    MVFIELD_UNROLL
    for (int y = 0; y < Cell::kWords; ++y) {
      sum = kInstruction(reference.words[y], current.words[y], sum);
    }
    return sum;
  }

  template <auto kInstruction, class Rows, class Sum>
  MVFIELD_DEVICE Sum add_masked(Rows reference, int cell, Sum sum) const {
    sum = add_rows<kInstruction>(reference, this->samples(cell), sum);
    if (!has_black_) return sum;
    MVFIELD_UNROLL
    for (auto& row : reference.words) row = ~row;
    return add_rows<kInstruction>(reference, black_[cell], sum);
  }

  /// 0xff in each byte that is 0, and 0 in the others.
  MVFIELD_DEVICE static Word zeros_of(Word word) {
    const Word nonzero = ((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word;
    return (~nonzero >> 7 & 0x01010101) * 0xff;
  }

  /// Notes the samples that count and are black, and returns whether there are any.
  MVFIELD_DEVICE bool find_black() {
    Word found = 0;
    for (int cell = Isa::lane(); cell < this->count(); cell += Isa::kWave) {
      const Cell keep = this->keep(cell);
      MVFIELD_UNROLL
      for (int y = 0; y < Cell::kWords; ++y) {
        black_[cell].words[y] = keep.words[y] & zeros_of(this->samples(cell).words[y]);
        found |= black_[cell].words[y];
      }
    }
    Isa::sync_wave();
    return Isa::any(found != 0);
  }

  Cell* black_;
  bool has_black_ = false;
};

}  // namespace mvfield::kernels::hip
