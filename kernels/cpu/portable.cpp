#include "kernels/cpu/loops.hpp"

namespace mvfield::kernels::cpu {
namespace {

template <class Sample>
constexpr PixelKernels<Sample> portable_kernels() {
  using L = Loops<Sample>;
  return {.distortion = {L::sad, L::ssd, L::satd},
          .sliding_sad = L::sliding_sad,
          .scout = L::scout,
          .h264 = L::h264,
          .separable = L::separable,
          .chroma = L::chroma,
          .half_planes = L::half_planes,
          .average = L::average,
          .weigh = L::weigh,
          .hide = L::hide,
          .halve = L::halve};
}

}  // namespace

const KernelTable& portable_table() {
  static constexpr KernelTable kTable{portable_kernels<std::uint8_t>(),
                                      portable_kernels<std::uint16_t>()};
  return kTable;
}

}  // namespace mvfield::kernels::cpu
