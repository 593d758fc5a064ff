#include "io/vectors/mvf/bits.hpp"

#include <bit>

namespace mvfield::io::mvf {
namespace {

constexpr int kShiftBits = 6;

/// An Exp-Golomb code whose order follows the mean width of the last numbers.
class AdaptiveCode {
 public:
  void put(BitWriter& bits, std::uint64_t number) {
    const int width = static_cast<int>(std::bit_width(number));
    const int excess = std::max(width - order(), 0);
    const int tail = std::max(width - 1, order());
    if (excess + 1 + tail <= kMostBitsAtOnce) {
      bits.put((2 * low_bits(number, tail) + 1) << excess, excess + 1 + tail);
    } else {
      bits.put_wide(0, excess);
      bits.put(1, 1);
      bits.put_wide(number, tail);
    }
    adapt(width);
  }

  std::uint64_t get(BitReader& bits) {
    int excess = 0;
    if (low_bits(bits.peek(), 32) == 0) {
      bits.get(32);
      excess = 32;
    }
    const int zeros = std::min(std::countr_zero(bits.peek()), 33);
    excess += zeros;
    if (order() + excess > 64) {
      bits.set_failed();
      return 0;
    }
    bits.get(zeros + 1);
    const int tail = order() + std::max(excess - 1, 0);
    const std::uint64_t number = bits.get_wide(tail) | std::uint64_t{excess > 0} << tail;
    adapt(static_cast<int>(std::bit_width(number)));
    return number;
  }

 private:
  /// At most 63, since the level only approaches 16 times the width.
  int order() const { return level_ >> 4; }
  void adapt(int width) { level_ += (16 * width - level_) >> 3; }

  int level_ = 0;
};

/// 0, -1, 1, -2, ... become 0, 1, 2, 3, ...
std::uint64_t folded(std::uint64_t number, int shift) {
  const std::int64_t value = static_cast<std::int64_t>(number) >> shift;
  return static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63);
}

std::uint64_t unfolded(std::uint64_t code, int shift) {
  return (code >> 1 ^ (0 - (code & 1))) << shift;
}

void put_runs(BitWriter& bits, std::span<const std::uint64_t> numbers, int shift) {
  AdaptiveCode runs;
  AdaptiveCode values;
  for (auto next = numbers.begin(); next != numbers.end();) {
    const auto found = std::find_if(next, numbers.end(), [](auto number) { return number != 0; });
    runs.put(bits, static_cast<std::uint64_t>(found - next));
    if (found == numbers.end()) return;
    values.put(bits, folded(*found, shift) - 1);
    next = found + 1;
  }
}

void get_runs(BitReader& bits, std::span<std::uint64_t> numbers, int shift) {
  AdaptiveCode runs;
  AdaptiveCode values;
  while (!numbers.empty() && !bits.failed()) {
    const std::uint64_t run = runs.get(bits);
    if (run > numbers.size()) bits.set_failed();
    if (run >= numbers.size()) return;
    numbers[run] = unfolded(values.get(bits) + 1, shift);
    numbers = numbers.subspan(run + 1);
  }
}

}  // namespace

void put_series(BitWriter& bits, std::span<const std::uint64_t> numbers, bool runs) {
  std::uint64_t all = 0;
  std::size_t zeros = 0;
  for (const std::uint64_t number : numbers) {
    all |= number;
    zeros += number == 0 ? 1 : 0;
  }
  // Whole-pixel vectors, for example, are all multiples of 4.
  const int shift = all == 0 ? 0 : std::countr_zero(all);
  const bool sparse = runs && 2 * zeros > numbers.size();
  bits.put(static_cast<std::uint64_t>(shift), kShiftBits);
  bits.put(sparse ? 1 : 0, 1);
  if (sparse) return put_runs(bits, numbers, shift);
  AdaptiveCode values;
  for (const std::uint64_t number : numbers) values.put(bits, folded(number, shift));
}

void get_series(BitReader& bits, std::span<std::uint64_t> numbers) {
  const auto shift = static_cast<int>(bits.get(kShiftBits));
  if (bits.get(1) != 0) return get_runs(bits, numbers, shift);
  AdaptiveCode values;
  for (std::uint64_t& number : numbers) number = unfolded(values.get(bits), shift);
}

}  // namespace mvfield::io::mvf
