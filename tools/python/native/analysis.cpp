// Scene cuts and statistics of frames.
#include <algorithm>

#include "tools/python/native/bindings.hpp"

namespace mvfield::python {
namespace {

SceneAnalyser analyser_for(const Picture& picture, const Options& options) {
  const nb::gil_scoped_release released;
  return SceneAnalyser(io::luma_only(picture.image.format),
                       execution_for(options.execution, picture.place));
}

std::vector<PictureView> views_of(const std::vector<const Picture*>& pictures) {
  std::vector<PictureView> views(pictures.size());
  std::ranges::transform(pictures, views.begin(), [](auto* one) { return one->image.view; });
  return views;
}

/// In the order of Python's FrameStats.
auto row_of(const FrameStats& stats) {
  const GlobalMotion& motion = stats.motion;
  return std::tuple(stats.scene_cut, stats.badly_matched, stats.novelty, motion.pan_x, motion.pan_y,
                    motion.zoom, motion.rotation, motion.inliers, stats.weight.scale,
                    stats.weight.offset, stats.mean_motion, stats.motion_95);
}

auto analyse(const SceneAnalyser& analyser, const std::vector<const Picture*>& run, int first,
             int count, double pixel_aspect) {
  const auto stats = analyser.with_pixel_aspect(pixel_aspect).analyse(views_of(run), first, count);
  std::vector<decltype(row_of({}))> rows(stats.size());
  std::ranges::transform(stats, rows.begin(), row_of);
  return rows;
}

}  // namespace

void bind_analysis(nb::module_& module) {
  module.attr("FRAMES_BEFORE_CUT") = SceneAnalyser::kFramesBefore;
  module.attr("FRAMES_AFTER_CUT") = SceneAnalyser::kFramesAfter;
  nb::class_<SceneAnalyser>(module, "Analyser")
      .def(nb::new_(&analyser_for))
      .def("analyse", &analyse, WithoutGil());
}

}  // namespace mvfield::python
