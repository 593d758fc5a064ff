#include "kernels/cpu/loops.hpp"
#include "kernels/cpu/tuned.hpp"

namespace mvfield::kernels::cpu {
namespace {

template <class Sample>
void gather_extended(const search::Surface& plane, Rect tile, Rows<Sample> to) {
  gather_tile(plane, {}, tile, to);
}

template <class Sample>
constexpr PixelKernels<Sample> portable_kernels() {
  using L = Loops<Sample>;
  PixelKernels<Sample> kernels{.sliding_sad = L::sliding_sad,
                               .probe = L::probe,
                               .h264 = L::h264,
                               .separable = L::separable,
                               .chroma = L::chroma,
                               .chroma_pair = L::chroma_pair,
                               .half_planes = L::half_planes,
                               .average = L::average,
                               .weigh = L::weigh,
                               .hide = L::hide,
                               .halve = L::halve,
                               .gather_extended = gather_extended<Sample>};
  search::for_each_metric([&]<Metric kMetric>() {
    kernels.distortion[static_cast<int>(kMetric)] = L::template distortion<kMetric>;
  });
  return kernels;
}

}  // namespace

const InstructionSet& portable_set() {
  static constexpr InstructionSet kSet{
      "portable", {portable_kernels<std::uint8_t>(), portable_kernels<std::uint16_t>()}};
  return kSet;
}

}  // namespace mvfield::kernels::cpu
