#include "kernels/planes.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <numeric>
#include <vector>

namespace mvfield::kernels {
namespace {

template <class Sample>
const Sample* samples_of(const Component& plane, int y) {
  return reinterpret_cast<const Sample*>(plane.row(y));
}

template <class Sample>
void copy_as(const Component from, Sample* to) {
  for (int y = 0; y < from.size.height; ++y, to += from.size.width) {
    const auto* row = samples_of<Sample>(from, y);
    if (from.is_plain()) {
      std::copy_n(row, from.size.width, to);
      continue;
    }
    for (std::ptrdiff_t x = 0; x < from.size.width; ++x) {
      to[x] = static_cast<Sample>(row[x * from.step] >> from.shift);
    }
  }
}

using Lanes = std::array<std::uint64_t, Digest::kLanes>;

Lanes stirred(const Lanes& lanes, const std::uint8_t* bytes, std::size_t count) {
  Lanes words{};
  std::memcpy(words.data(), bytes, count);
  return {Digest::mix(lanes[0], words[0]), Digest::mix(lanes[1], words[1]),
          Digest::mix(lanes[2], words[2]), Digest::mix(lanes[3], words[3])};
}

std::uint32_t digest_of(const Digest::Input& input) {
  Lanes lanes{Digest::start(0), Digest::start(1), Digest::start(2), Digest::start(3)};
  for (const Component& plane : input.planes) {
    for (int y = 0; y < plane.size.height; ++y) {
      const std::uint8_t* next = plane.row(y);
      int left = plane.row_bytes();
      for (; left >= Digest::kRoundBytes; left -= Digest::kRoundBytes, next += sizeof lanes) {
        lanes = stirred(lanes, next, sizeof lanes);
      }
      if (left > 0) lanes = stirred(lanes, next, left);
    }
  }
  const Lanes last = lanes;  // The others' address is not taken, so they stay in registers.
  return Digest::result(last.data());
}

template <class Sample>
std::uint64_t squared_error_as(const Component& first, const Component& second) {
  // The longest row of 8-bit squares fits an int, which the compiler sums with `pmaddwd`.
  using Wide = std::conditional_t<sizeof(Sample) == 1, int, std::int64_t>;
  std::uint64_t total = 0;
  for (int y = 0; y < first.size.height; ++y) {
    const auto* a = samples_of<Sample>(first, y);
    const auto* b = samples_of<Sample>(second, y);
    Wide sum = 0;
    for (int x = 0; x < first.size.width; ++x) sum += Wide{a[x] - b[x]} * (a[x] - b[x]);
    total += static_cast<std::uint64_t>(sum);
  }
  return total;
}

/// A column's sum fits twice a sample's bits, since no side is over 256.
template <class Sample, class Column>
std::uint32_t* sum_squares_as(const Component& plane, int side, std::uint32_t* sums) {
  std::vector<Column> columns(static_cast<std::size_t>(plane.size.width / side) * side);
  for (int y = 0; y < plane.size.height / side * side; ++y) {
    std::transform(columns.begin(), columns.end(), samples_of<Sample>(plane, y), columns.begin(),
                   std::plus());
    if ((y + 1) % side != 0) continue;
    for (auto first = columns.begin(); first != columns.end(); first += side) {
      *sums++ = std::accumulate(first, first + side, std::uint32_t{0});
    }
    std::ranges::fill(columns, 0);
  }
  return sums;
}

class HostPlaneKernels final : public PlaneKernels {
 public:
  void copy(std::span<const PlaneCopy> copies) override {
    for (const auto& [from, to] : copies) {
      from.bytes == 1 ? copy_as(from, static_cast<std::uint8_t*>(to))
                      : copy_as(from, static_cast<std::uint16_t*>(to));
    }
  }

  void digest(std::span<const Digest::Input> inputs, std::span<std::uint32_t> digests) override {
    std::ranges::transform(inputs, digests.begin(), digest_of);
  }

  std::uint64_t squared_error(const Component& first, const Component& second) override {
    return first.bytes == 1 ? squared_error_as<std::uint8_t>(first, second)
                            : squared_error_as<std::uint16_t>(first, second);
  }

  void sum_squares(std::span<const Component> planes, int side,
                   std::span<std::uint32_t> sums) override {
    for (std::uint32_t* next = sums.data(); const Component& plane : planes) {
      next = plane.bytes == 1 ? sum_squares_as<std::uint8_t, std::uint16_t>(plane, side, next)
                              : sum_squares_as<std::uint16_t, std::uint32_t>(plane, side, next);
    }
  }
};

}  // namespace

PlaneKernels& host_plane_kernels() {
  static HostPlaneKernels kernels;
  return kernels;
}

}  // namespace mvfield::kernels
