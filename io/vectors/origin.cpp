#include "io/vectors/field_writer.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "io/video/image.hpp"

namespace mvfield::io {
namespace {

/// Guards against accidents, not forgery. Four lanes hide the multiplier's latency, so that it
/// keeps up with memory.
class Digest {
 public:
  /// Pads the bytes with zeros to a multiple of 32.
  void add(const std::byte* bytes, std::size_t count) {
    Words words{};
    Words lanes = lanes_;
    for (; count >= sizeof words; count -= sizeof words, bytes += sizeof words) {
      std::memcpy(words.data(), bytes, sizeof words);
      stir(lanes, words);
    }
    if (count > 0) {
      words = {};
      std::memcpy(words.data(), bytes, count);
      stir(lanes, words);
    }
    lanes_ = lanes;
  }

  void add(PlaneView plane, PlaneShape shape) {
    for (int y = 0; y < shape.rows; ++y) {
      add(row_of<std::byte>(plane, y), static_cast<std::size_t>(shape.row_bytes()));
    }
  }

  std::uint32_t result() const {
    std::uint64_t all = 0;
    for (const std::uint64_t lane : lanes_) all = mix(all, lane);
    return static_cast<std::uint32_t>(mix(all, 0));
  }

 private:
  using Words = std::array<std::uint64_t, 4>;

  static std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    return std::rotl((state ^ word) * kGoldenRatio, 31);
  }

  static void stir(Words& lanes, const Words& words) {
    lanes = {mix(lanes[0], words[0]), mix(lanes[1], words[1]), mix(lanes[2], words[2]),
             mix(lanes[3], words[3])};
  }

  Words lanes_{1, 2, 3, 4};
};

}  // namespace

std::uint32_t fingerprint(const Format& format, const PictureView& picture, bool chroma) {
  Digest digest;
  for (std::size_t plane = 0; plane < (chroma ? plane_count(format) : 1); ++plane) {
    digest.add(picture.planes[plane], plane_shape(format, plane));
  }
  if (picture.mask.data != nullptr) {
    digest.add(picture.mask, {format.size.width, format.size.height});
  }
  return digest.result();
}

std::uint32_t fingerprint(std::span<const Hint> hints) {
  static_assert(sizeof(Hint) == sizeof(Rect) + sizeof(Vector), "Padding would be digested too.");
  if (hints.empty()) return 0;
  Digest digest;
  digest.add(std::as_bytes(hints).data(), hints.size_bytes());
  return digest.result();
}

}  // namespace mvfield::io
