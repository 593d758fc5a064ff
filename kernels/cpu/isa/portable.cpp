#include "kernels/cpu/instruction_sets.hpp"
#include "kernels/cpu/loops.hpp"

namespace mvfield::kernels::cpu {
namespace {

template <class Sample>
void gather_extended(const search::Surface& plane, Rect tile, Rows<Sample> to) {
  gather_tile(plane, {}, tile, to);
}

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
          .halve = L::halve,
          .gather_extended = gather_extended<Sample>};
}

}  // namespace

const InstructionSet& portable_set() {
  static constexpr InstructionSet kSet{
      "portable", {portable_kernels<std::uint8_t>(), portable_kernels<std::uint16_t>()}};
  return kSet;
}

}  // namespace mvfield::kernels::cpu
