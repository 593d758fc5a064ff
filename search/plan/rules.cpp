#include <algorithm>
#include <array>

#include "search/plan/plan.hpp"
#include "search/text.hpp"

namespace mvfield::search {
namespace {

using Quarters = std::array<std::array<std::int8_t, kTaps>, 4>;

constexpr Quarters kHevc{{{0, 0, 0, 64, 0, 0, 0, 0},
                          {-1, 4, -10, 58, 17, -5, 1, 0},
                          {-1, 4, -11, 40, 40, -11, 4, -1},
                          {0, 1, -5, 17, 58, -10, 4, -1}}};

// AV1's regular filter. Its taps are all even, so they are halved here and so is the first shift.
constexpr Quarters kAv1{{{0, 0, 0, 64, 0, 0, 0, 0},
                         {0, 1, -7, 55, 19, -5, 1, 0},
                         {0, 1, -7, 38, 38, -7, 1, 0},
                         {0, 1, -5, 19, 55, -7, 1, 0}}};

constexpr Quarters kAv1Short{{{0, 0, 0, 64, 0, 0, 0, 0},
                              {0, 0, -6, 55, 19, -4, 0, 0},
                              {0, 0, -6, 38, 38, -6, 0, 0},
                              {0, 0, -4, 19, 55, -6, 0, 0}}};

constexpr Quarters kBilinear{{{0, 0, 0, 64, 0, 0, 0, 0},
                              {0, 0, 0, 48, 16, 0, 0, 0},
                              {0, 0, 0, 32, 32, 0, 0, 0},
                              {0, 0, 0, 16, 48, 0, 0, 0}}};

FilterBank bank_of(const Quarters& usual, const Quarters& short_side, int bias, int shift) {
  FilterBank bank{{}, bias, shift};
  for (int quarter = 0; quarter < 4; ++quarter) {
    std::ranges::copy(usual[quarter], bank.taps[0][quarter]);
    std::ranges::copy(short_side[quarter], bank.taps[1][quarter]);
  }
  return bank;
}

// HEVC truncates between the passes and AV1 rounds. AV1 stops at 12 bits; we keep its rule beyond.
FilterBank bank_for(Filter filter, int depth) {
  if (filter == Filter::hevc) return bank_of(kHevc, kHevc, 0, std::min(depth - 8, 4));
  if (filter == Filter::av1) {
    const int shift = depth >= 12 ? 4 : 2;
    return bank_of(kAv1, kAv1Short, 1 << (shift - 1), shift);
  }
  return bank_of(kBilinear, kBilinear, 0, 0);
}

void check(const Format& format, const Settings& settings) {
  const auto [width, height] = format.size;
  if (std::min(width, height) < 1 || std::max(width, height) > kMaxPictureSide) {
    detail::reject("the picture is {}x{}; each side must be 1 to {}", width, height,
                   kMaxPictureSide);
  }
  if (format.depth < 8 || format.depth > 16) {
    detail::reject("the depth is {}; it must be 8 to 16", format.depth);
  }
  if (settings.chroma && format.chroma == Chroma::none) {
    detail::reject("the picture has no chroma; switch off the chroma option");
  }
  if (const int value = settings.edge_value.value_or(0); value >> format.depth != 0) {
    detail::reject("edge-value {} does not fit {}-bit samples; use 0 to {}", value, format.depth,
                   (1 << format.depth) - 1);
  }
}

}  // namespace

Rules rules_for(const Format& format, const Settings& settings) {
  check(format, settings);
  const int depth = settings.top_8_bits ? 8 : format.depth;
  return {.picture = format.size,
          .depth = depth,
          .edge = settings.edge,
          .edge_value = settings.edge_value.value_or(0) >> (format.depth - depth),
          .filter = settings.filter,
          .bank = bank_for(settings.filter, depth),
          .chroma_shift_x = format.chroma_shift_x(),
          .chroma_shift_y = format.chroma_shift_y()};
}

}  // namespace mvfield::search
