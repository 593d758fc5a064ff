
#include "search/plan/methods.hpp"

#include <bit>
#include <stdexcept>

namespace mvfield::search {
namespace {

/// The power of two from which a halving search comes within a pixel of the range, or passes it.
int first_stride(int range) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max((range + 1) / 2, 1)))) *
         kPixel;
}

/// Enough repeats for a walk to cross the range.
int crossing(int range) { return 2 * range + 1; }

/// Koga and others, 1981.
Moves three_step(int range) { return {start(), shrink(kSquare, first_stride(range))}; }

/// Jain and Jain, 1981. The square takes over as soon as the stride is down to one pixel.
Moves logarithmic(int range) {
  Move cross = settle(kDiamond, first_stride(range), crossing(range));
  cross.step.precision = 2 * kPixel;
  return {start(), cross, once(kSquare, kPixel)};
}

/// Li, Zeng and Liou, 1994.
Moves new_three_step(int range) {
  const int stride = first_stride(range);
  return {start(), rings(kSquare, kPixel, 1).anchored(), rings(kSquare, stride, 1),
          shrink(kSquare, stride / 2).only(When::beyond_a_pixel),
          once(kSquare, kPixel).only(When::within_a_pixel)};
}

/// Po and Ma, 1996. Their three large steps are for a range of 7; a larger range gets more.
Moves four_step(int range) {
  return {start(), walk(kSquare, 2 * kPixel, std::max(range / 2, 1)), once(kSquare, kPixel)};
}

/// Zhu and Ma, 2000.
Moves diamond(int range) {
  return {start(), walk(kLargeDiamond, kPixel, crossing(range)), once(kDiamond, kPixel)};
}

/// Zhu, Lin and Chau, 2002.
Moves hexagon(int range) {
  return {start(), walk(kHexagon, kPixel, crossing(range)), once(kDiamond, kPixel)};
}

/// Tourapis, 2002, with the fixed threshold of one level a sample. Its temporal predictors are
/// hints.
Moves predictive_zonal(int range) {
  return {near(), walk(kDiamond, kPixel, crossing(range)).above(256)};
}

/// Chen, Zhou and He, 2002. The 16-point hexagon comes in two halves.
Moves uneven_multi_hexagon(int range) {
  static constexpr std::array<Vector, 2> kAcross{{{-1, 0}, {1, 0}}};
  static constexpr std::array<Vector, 2> kDown{{{0, -1}, {0, 1}}};
  static constexpr std::array<Vector, 8> kLeftHalf{
      {{0, -4}, {-2, -3}, {-4, -2}, {-4, -1}, {-4, 0}, {-4, 1}, {-4, 2}, {-2, 3}}};
  static constexpr std::array<Vector, 8> kRightHalf{
      {{0, 4}, {2, 3}, {4, 2}, {4, 1}, {4, 0}, {4, -1}, {4, -2}, {2, -3}}};
  return {near(),
          rings(kAcross, 2 * kPixel, range / 2).anchored(),
          rings(kDown, 2 * kPixel, range / 4),
          window({-2, -2}, {2, 2}),
          rings(kLeftHalf, kPixel, range / 4).anchored(),
          rings(kRightHalf, kPixel, range / 4),
          walk(kHexagon, kPixel, crossing(range)),
          walk(kDiamond, kPixel, crossing(range))};
}

}  // namespace

Moves moves_of(Method method, int range) {
  switch (method) {
    case Method::tss: return three_step(range);
    case Method::tdls: return logarithmic(range);
    case Method::ntss: return new_three_step(range);
    case Method::fss: return four_step(range);
    case Method::ds: return diamond(range);
    case Method::hexbs: return hexagon(range);
    case Method::epzs: return predictive_zonal(range);
    case Method::umh: return uneven_multi_hexagon(range);
    case Method::hier:
    case Method::full: break;
  }
  throw std::logic_error("the method has stages of its own");
}

}  // namespace mvfield::search
