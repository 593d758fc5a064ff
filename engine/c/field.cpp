// Reads fields, and what follows from them.
#include <algorithm>
#include <bit>

#include "engine/c/boundary.hpp"
#include "engine/checks.hpp"
#include "mvfield/compensate.hpp"
#include "mvfield/error.hpp"

using namespace mvfield;
using namespace mvfield::detail;

namespace {

const mvfield_match* c_matches(const Match* matches) {
  static_assert(sizeof(Match) == sizeof(mvfield_match));
  return reinterpret_cast<const mvfield_match*>(matches);
}

mvfield_motion c_motion(const GlobalMotion& motion) {
  return {motion.pan_x, motion.pan_y, motion.zoom, motion.rotation, motion.inliers};
}

Block block_of(const Field& field, int layer, int index) {
  if (layer != MVFIELD_SPLIT) return field.layer(layer).block(index);
  const std::span<const Block> split = field.split();
  if (index >= 0 && index < std::ssize(split)) return split[index];
  throw InvalidArgument("there is no block " + std::to_string(index) + "; the split has " +
                        std::to_string(split.size()));
}

}  // namespace

void mvfield_field_free(mvfield_field* field) { delete field; }

mvfield_status mvfield_field_describe(const mvfield_field* field, mvfield_field_info* info) {
  return guarded([&] {
    const Field& ours = finished(field);
    write_struct(
        info, "info",
        {.layer_count = ours.layer_count(),
         .split_count = field->on_device ? 0 : static_cast<int>(ours.split().size()),
         .reference_count = ours.is_joint() ? 2 : 1,
         .skipped_hints = ours.skipped_hints(),
         .weights = {to_c(ours.weight(0)), to_c(ours.is_joint() ? ours.weight(1) : Weight{})},
         .candidates_scored = ours.candidates_scored()});
  });
}

mvfield_status mvfield_field_layer(const mvfield_field* field, int index, mvfield_layer* layer) {
  return guarded([&] {
    const bool on_device = required(field, "field").on_device;
    const Layer ours = (on_device ? field->field : finished(field)).layer(index);
    write_struct(layer, "layer",
                 {.grid = to_c(ours.grid()),
                  .matches = on_device ? nullptr : c_matches(ours.matches().data()),
                  .device_matches = c_matches(ours.device_matches())});
  });
}

mvfield_status mvfield_field_vectors(const mvfield_field* field, int layer, mvfield_vector* vectors,
                                     size_t count) {
  return guarded([&] {
    const std::span<const Match> matches = finished(field).layer(layer).matches();
    check_count("vectors", count, matches.size());
    std::ranges::transform(matches, array_of(vectors, count, "vectors").begin(),
                           [](const Match& m) { return mvfield_vector{m.vector.x, m.vector.y}; });
  });
}

mvfield_status mvfield_field_block(const mvfield_field* field, int layer, int index,
                                   mvfield_block* block) {
  return guarded([&] {
    const Block ours = block_of(finished(field), layer, index);
    write_struct(block, "block",
                 {.area = std::bit_cast<mvfield_rect>(ours.area),
                  .match = std::bit_cast<mvfield_match>(ours.match),
                  .intra_cost = ours.intra_cost,
                  .consistent = ours.consistent});
  });
}

mvfield_status mvfield_compensate(const mvfield_field* field, const mvfield_picture* reference,
                                  const mvfield_picture* second_reference,
                                  const mvfield_mutable_plane prediction[3]) {
  return guarded([&] {
    const Field& ours = finished(field);
    const Format& format = field->estimator.format();
    const PictureView first = picture_of(reference, "reference");
    MutablePicture planes;
    for (int i = 0; const auto& plane : array_of(prediction, planes.size(), "prediction")) {
      planes[i++] = {plane.data, plane.stride};
    }
    if (second_reference == nullptr) return compensate(format, ours, first, planes);
    compensate(format, ours, first, picture_of(second_reference, "second_reference"), planes);
  });
}

mvfield_status mvfield_global_motion(const mvfield_field* field, mvfield_motion* motion) {
  return guarded([&] { required(motion, "motion") = c_motion(global_motion(finished(field))); });
}

mvfield_status mvfield_dense_flow(const mvfield_field* field, float* flow, size_t count) {
  return guarded([&] { dense_flow(finished(field), array_of(flow, count, "flow")); });
}

mvfield_status mvfield_auditor_create(const mvfield_format* format, const mvfield_options* options,
                                      mvfield_auditor** auditor) {
  return create(auditor, "auditor", [&] {
    const auto [settings, execution] = options ? *options : mvfield_options{};
    return Auditor(format_of(format), settings, execution);
  });
}

void mvfield_auditor_free(mvfield_auditor* auditor) { delete auditor; }

mvfield_status mvfield_audit(const mvfield_auditor* auditor, const mvfield_picture* frame,
                             const mvfield_picture* reference, const mvfield_field* field,
                             int samples, mvfield_audit_result* result) {
  return guarded([&] {
    const Audit ours =
        required(auditor, "auditor")
            .auditor.audit(picture_of(frame, "frame"), picture_of(reference, "reference"),
                           finished(field), samples);
    write_struct(result, "result",
                 {.blocks = ours.blocks,
                  .optimal = ours.optimal,
                  .cost = ours.cost,
                  .least_cost = ours.least_cost,
                  .worst_excess = ours.worst_excess});
  });
}

mvfield_status mvfield_analyser_create(const mvfield_format* format, const mvfield_options* options,
                                       mvfield_analyser** analyser) {
  return create(analyser, "analyser", [&] {
    return SceneAnalyser(format_of(format), options ? options->execution : Execution{});
  });
}

void mvfield_analyser_free(mvfield_analyser* analyser) { delete analyser; }

mvfield_status mvfield_analyse(const mvfield_analyser* analyser, const mvfield_picture* frame,
                               const mvfield_picture* previous, mvfield_frame_stats* stats) {
  return guarded([&] {
    const FrameStats ours =
        required(analyser, "analyser")
            .analyser.analyse(picture_of(frame, "frame"), picture_of(previous, "previous"));
    write_struct(stats, "stats",
                 {.scene_cut = ours.scene_cut,
                  .novelty = ours.novelty,
                  .badly_matched = ours.badly_matched,
                  .motion = c_motion(ours.motion),
                  .weight = to_c(ours.weight),
                  .mean_motion = ours.mean_motion,
                  .motion_95 = ours.motion_95});
  });
}

mvfield_status mvfield_motion_stats(const mvfield_field* field, double pixel_aspect,
                                    mvfield_frame_stats* stats) {
  return guarded([&] {
    const MotionStats ours = motion_stats(finished(field), pixel_aspect);
    write_struct(stats, "stats",
                 {.motion = c_motion(ours.global),
                  .mean_motion = ours.mean,
                  .motion_95 = ours.percentile_95});
  });
}

mvfield_status mvfield_analyser_set_pixel_aspect(mvfield_analyser* analyser, double aspect) {
  return guarded([&] {
    SceneAnalyser& ours = required(analyser, "analyser").analyser;
    ours = ours.with_pixel_aspect(aspect);
  });
}

static_assert(MVFIELD_FRAMES_BEFORE_CUT == SceneAnalyser::kFramesBefore &&
              MVFIELD_FRAMES_AFTER_CUT == SceneAnalyser::kFramesAfter);

mvfield_status mvfield_is_cut_among(const mvfield_analyser* analyser,
                                    const mvfield_picture* const* frames, size_t count, int frame,
                                    bool complete, int* verdict) {
  return guarded([&] {
    std::vector<PictureView> run;
    for (const mvfield_picture* picture : array_of(frames, count, "frames")) {
      run.push_back(picture_of(picture, "a frame"));
    }
    const auto is_cut = required(analyser, "analyser").analyser.is_cut(run, frame, complete);
    required(verdict, "verdict") = is_cut ? int{*is_cut} : -1;
  });
}

mvfield_status mvfield_is_cut(const mvfield_analyser* analyser, const mvfield_picture* frame,
                              const mvfield_picture* previous, bool* is_cut) {
  return guarded([&] {
    const SceneAnalyser& ours = required(analyser, "analyser").analyser;
    required(is_cut, "is_cut") =
        ours.is_cut(picture_of(frame, "frame"), picture_of(previous, "previous"));
  });
}
