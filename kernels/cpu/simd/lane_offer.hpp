// The candidates of a block in each lane, less those that it has just tried.
#pragma once

#include <array>
#include <span>
#include <utility>

#include "kernels/cpu/simd/lanes.hpp"
#include "search/stage.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

class LaneOffer {
 public:
  /// The seeds of StepKind::near.
  using Near = std::array<Vectors, 6>;

  struct Slot {
    Vectors vectors;
    Mask wanted;
  };

  LaneOffer() { tried_.fill(each(kNoVector)); }

  /// There is room for those of `Near` and one more step. A slot that no lane wants is dropped.
  void add(Vectors vectors, Mask wanted) {
    slots_[count_] = {vectors, wanted};
    count_ += any(wanted) ? 1 : 0;
  }

  /// These open most searches, so they are compared only with each other.
  void add_near(const Near& seeds, Vectors known, Mask active) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      Mask wanted = unless_equal(active, seeds[i], known);
      for (std::size_t j = 0; j < i; ++j) wanted = unless_equal(wanted, seeds[i], seeds[j]);
      add(seeds[i], wanted);
      tried_[i] = select(active, seeds[i], each(kNoVector));
    }
    remembered_ = seeds.size();
  }

  /// Seeds often repeat each other, and the points of a pattern do not.
  template <bool AreSeeds>
  void add_untried(std::span<const Vectors> batch, Vectors known, Mask active) {
    const Tried tried = tried_;  // So that it stays in registers.
    Slot* const first = slots_ + count_;
    Slot* end = first;
    for (const Vectors& vectors : batch) {
      Mask wanted = unless_among(unless_equal(active, vectors, known), vectors, tried);
      if constexpr (AreSeeds) {
        wanted = unless_among(wanted, vectors, std::span(batch.data(), &vectors));
      }
      *end = {vectors, wanted};
      end += any(wanted) ? 1 : 0;
    }
    count_ += end - first;
    for (const Slot& slot : std::span(first, end)) remember(slot);
  }

  /// The lanes of `active` in which a vector has not been tried lately.
  Mask untried(Vectors vectors, Mask active) const { return unless_among(active, vectors, tried_); }

  /// Valid until more are added.
  std::span<const Slot> take() { return {slots_, std::exchange(count_, 0)}; }

 private:
  using Tried = std::array<Vectors, search::kMaxBatch>;

  template <class Others>
  static Mask unless_among(Mask lanes, Vectors vectors, const Others& others) {
    for (const Vectors& other : others) lanes = unless_equal(lanes, vectors, other);
    return lanes;
  }

  void remember(const Slot& slot) {
    Vectors& oldest = tried_[remembered_++ % tried_.size()];
    oldest = select(slot.wanted, slot.vectors, oldest);
  }

  Slot slots_[std::tuple_size_v<Near> + search::kMaxBatch];
  Tried tried_;
  std::size_t count_ = 0;
  std::size_t remembered_ = 0;
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
