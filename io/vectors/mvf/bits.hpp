// Bits, packed from the low end of each byte. Aligned numbers are therefore little-endian.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace mvfield::io::mvf {

/// What one load or store of 8 bytes can move at any position.
inline constexpr int kMostBitsAtOnce = 56;

constexpr std::uint64_t low_bits(std::uint64_t value, int count) {
  return value & ((std::uint64_t{1} << count) - 1);
}

class BitWriter {
 public:
  /// `value` must fit in `count` bits, which are at most kMostBitsAtOnce.
  void put(std::uint64_t value, int count) {
    if (used_ + sizeof pending_ > bytes_.size()) bytes_.resize(2 * used_ + 256);
    const std::uint64_t pending = pending_ | value << held_;
    const int held = held_ + count;
    char* const to = &bytes_[used_];
    used_ += static_cast<std::size_t>(held >> 3);
    pending_ = pending >> (held & ~7);
    held_ = held & 7;
    std::memcpy(to, &pending, sizeof pending);
  }

  void put_wide(std::uint64_t value, int count) {
    put(low_bits(value, std::min(count, 32)), std::min(count, 32));
    if (count > 32) put(low_bits(value >> 32, count - 32), count - 32);
  }

  /// Fills the last byte with zeros.
  std::string_view bytes() const { return {bytes_.data(), used_ + (held_ > 0 ? 1 : 0)}; }

 private:
  std::string bytes_;
  std::size_t used_ = 0;
  std::uint64_t pending_ = 0;
  int held_ = 0;
};

/// Reads zeros past the end, so that a caller need check failed() only once.
class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  /// At least the next kMostBitsAtOnce bits.
  std::uint64_t peek() const {
    const std::size_t first = position_ / 8;
    std::uint64_t word = 0;
    if (first + sizeof word <= bytes_.size()) {
      std::memcpy(&word, &bytes_[first], sizeof word);
    } else if (first < bytes_.size()) {
      std::memcpy(&word, &bytes_[first], bytes_.size() - first);
    }
    return word >> position_ % 8;
  }

  std::uint64_t get(int count) {
    const std::uint64_t value = low_bits(peek(), count);
    position_ += static_cast<std::size_t>(count);
    return value;
  }

  std::uint64_t get_wide(int count) {
    const std::uint64_t low = get(std::min(count, 32));
    return count > 32 ? low | get(count - 32) << 32 : low;
  }

  std::size_t bits_left() const { return failed() ? 0 : 8 * bytes_.size() - position_; }
  void set_failed() { position_ = 8 * bytes_.size() + 1; }
  bool failed() const { return position_ > 8 * bytes_.size(); }

 private:
  std::string_view bytes_;
  std::size_t position_ = 0;
};

// Packs a series of small signed numbers. A general compressor would not do: its output changes
// between its releases, and parts made on any machines must join to the bytes of a single run.

/// The numbers are in two's complement. Without `runs`, each takes a bit or more.
void put_series(BitWriter& bits, std::span<const std::uint64_t> numbers, bool runs);
/// `numbers` must hold zeros.
void get_series(BitReader& bits, std::span<std::uint64_t> numbers);

}  // namespace mvfield::io::mvf
