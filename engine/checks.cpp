#include "engine/checks.hpp"

#include <cstdlib>

#include "mvfield/error.hpp"
#include "search/rules/stage.hpp"
#include "search/text.hpp"

namespace mvfield::detail {
namespace {

constexpr int kReach = kMaxRange * search::kWholePixel;
/// Beyond this, the address of a row could overflow.
constexpr std::ptrdiff_t kMaxStride = PTRDIFF_MAX / (2 * kMaxPictureSide);

}  // namespace

void check_odd_plane(const char* name, PlaneView plane, int samples, int sample_bytes) {
  if (plane.data == nullptr) reject("the {} plane is null", name);
  if (plane.stride > kMaxStride || plane.stride < -kMaxStride ||
      std::abs(plane.stride) < std::ptrdiff_t{samples} * sample_bytes) {
    reject("the {} stride is {}, but a row has {} bytes; strides are in bytes", name, plane.stride,
           samples * sample_bytes);
  }
  if (sample_bytes > 1 &&
      (plane.stride % 2 != 0 || reinterpret_cast<std::uintptr_t>(plane.data) % 2 != 0)) {
    reject("the {} plane has 16-bit samples at odd addresses; align it", name);
  }
}

void check_execution(const Execution& execution, const Settings& settings) {
  if (execution.threads < 0 || execution.threads > kMaxThreads) {
    reject("threads is {}; it must be 0 to {}", execution.threads, kMaxThreads);
  }
  const bool gpu = execution.backend == Backend::cuda || execution.backend == Backend::hip;
  if (!gpu && (execution.fields_on_device || execution.stream != nullptr)) {
    throw InvalidArgument("a stream, or fields on the device, need a named GPU back end");
  }
  if (execution.fields_on_device && settings.consistency) {
    throw InvalidArgument("consistency is judged on the host; switch off fields_on_device");
  }
}

void check_frame_format(const Format& format) {
  const auto [width, height] = format.size;
  if (std::min(width, height) < 1 || std::max(width, height) > kMaxPictureSide) {
    reject("the frame is {}x{}; each side must be from 1 to {}", width, height, kMaxPictureSide);
  }
  if (format.depth < 8 || format.depth > 16) {
    reject("the frame has {} bits; it needs 8 to 16", format.depth);
  }
}

void check_picture(const PictureView& picture, const Format& format, bool with_chroma) {
  const int bytes = format.sample_bytes();
  check_plane("luma", picture.planes[0], format.size.width, bytes);
  if (picture.mask.data != nullptr) check_plane("mask", picture.mask, format.size.width, 1);
  if (!with_chroma) return;
  const int width = format.chroma_size().width;
  if (format.interleaved_chroma) return check_plane("CbCr", picture.planes[1], 2 * width, bytes);
  check_plane("Cb", picture.planes[1], width, bytes);
  check_plane("Cr", picture.planes[2], width, bytes);
}

void check_on_host(const PictureView& picture) {
  if (picture.memory != Memory::device) return;
  throw InvalidArgument("the picture is in device memory; this function needs a copy on the host");
}

void check_field(const Field& field, Size picture) {
  const Size own = field.grid().picture;
  if (own == picture) return;
  reject("the field is of a {}x{} picture, but the format is {}x{}", own.width, own.height,
         picture.width, picture.height);
}

void check_inside(const char* what, Rect area, Size picture) {
  if (!area.empty() && area.x >= 0 && area.y >= 0 && area.width <= picture.width - area.x &&
      area.height <= picture.height - area.y) {
    return;
  }
  reject("the {} {}x{} at ({}, {}) is not within the {}x{} picture", what, area.width, area.height,
         area.x, area.y, picture.width, picture.height);
}

void check_count(const char* what, std::size_t given, std::size_t wanted) {
  if (given == wanted) return;
  reject("there are {} {}; there must be {}", given, what, wanted);
}

void check_reach(const char* what, Vector vector) {
  if (std::abs(vector.x) <= kReach && std::abs(vector.y) <= kReach) return;
  reject("the {} ({}, {}) is beyond {} quarter pixels", what, vector.x, vector.y, kReach);
}

void check_block(Rect area, Vector vector, const search::Rules& rules) {
  check_inside("block", area, rules.picture);
  if (area.width > kMaxBlockSide || area.height > kMaxBlockSide) {
    reject("a block is {}x{}; no side may exceed {}", area.width, area.height, kMaxBlockSide);
  }
  check_reach("vector", vector);
  constexpr search::Window kAll{{-kReach, -kReach}, {kReach, kReach}};
  if (!search::limits_of(kAll, rules.edge, rules.picture, area).contains(vector)) {
    reject(
        "the vector ({}, {}) takes the block at ({}, {}) out of the picture; use another edge rule",
        vector.x, vector.y, area.x, area.y);
  }
}

void check_weight(Weight weight, const search::Rules& rules) {
  const int reach = 4 * (rules.peak() + 1);
  if (weight.scale >= 0 && weight.scale <= 255 && weight.offset >= -reach && weight.offset <= reach)
    return;
  reject("a weight's scale must be 0 to 255, and its offset within {}", reach);
}

void check_rates(std::span<const std::uint16_t> lambdas, std::span<const std::uint16_t> costs) {
  if (!lambdas.empty() && !costs.empty()) {
    reject("a table of vector costs takes the place of lambdas; give only one of them");
  }
}

void check_pair(const Pair& pair, const Settings& settings, const search::Rules& rules) {
  for (const Vector predictor : pair.predictors) check_reach("predictor", predictor);
  check_rates(pair.lambdas, pair.vector_costs);
  check_weight(pair.weight, rules);
  if (settings.fades && pair.weight != Weight{}) {
    reject("the pair has a weight of its own; switch off fades, which would estimate another");
  }
  for (const Seeds& seeds : pair.seeds) {
    check_field(seeds.field, rules.picture);
    seeds.field.matches();  // It throws unless they are finished, and on the host.
    if (seeds.field_distance == 0) reject("the field_distance of seeds is 0; count it in frames");
  }
}

}  // namespace mvfield::detail
