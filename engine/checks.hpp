// Checks of the caller's arguments. Each throws InvalidArgument.
#pragma once

#include "mvfield/estimator.hpp"
#include "search/rules/stage.hpp"

namespace mvfield::detail {

inline constexpr int kMaxThreads = 1024;

void check_execution(const Execution& execution, const Settings& settings);
void check_frame_format(const Format& format);
void check_odd_plane(const char* name, PlaneView plane, int samples, int sample_bytes);
/// An encoder has its planes checked for every block, so the usual ones pass without a call.
inline void check_plane(const char* name, PlaneView plane, int samples, int sample_bytes) {
  const bool usual = sample_bytes == 1 && plane.data != nullptr && plane.stride >= samples &&
                     plane.stride <= kMaxPictureSide;
  if (!usual) check_odd_plane(name, plane, samples, sample_bytes);
}
void check_picture(const PictureView& picture, const Format& format, bool with_chroma);
void check_on_host(const PictureView& picture);
void check_field(const Field& field, Size picture);
void check_inside(const char* what, Rect area, Size picture);
void check_count(const char* what, std::size_t given, std::size_t wanted);
void check_reach(const char* what, Vector vector);
void check_weight(Weight weight, const search::Rules& rules);
void check_block(Rect area, Vector vector, const search::Rules& rules);
void check_pair(const Pair& pair, const Settings& settings, const search::Rules& rules);
void check_rates(std::span<const std::uint16_t> lambdas, std::span<const std::uint16_t> costs);

}  // namespace mvfield::detail
