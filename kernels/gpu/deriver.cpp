#include "kernels/gpu/deriver.hpp"

#include <algorithm>

#include "search/rules/detail.hpp"

namespace mvfield::kernels::gpu {
namespace {

using search::divide_up;

void* writable(const search::Surface& surface) { return const_cast<void*>(surface.data); }

}  // namespace

Deriver::Deriver(Runtime& runtime, const Setup& setup, const FrameLayout& layout, Stream uploads)
    : runtime_(runtime),
      setup_(setup),
      layout_(layout),
      pyramid_only_seeds_(std::ranges::all_of(
          setup.plan.stages,
          [](const search::Stage& stage) { return stage.seeding || stage.shape.level == 0; })),
      uploads_(uploads),
      stream_(runtime, true),
      event_(runtime) {}

void Deriver::derive(std::span<const Task> tasks, Stream stream) {
  const std::lock_guard lock(mutex_);
  try {
    derive_part(tasks, kFullSize);
    if (!pyramid_only_seeds_ || std::ranges::any_of(tasks, &Task::seeded))
      derive_part(tasks, kPyramid);
    Queue{runtime_, stream}.follow(stream_, event_);
  } catch (...) {
    wait_quietly<Stream>(runtime_, stream_);
    throw;
  }
}

void Deriver::derive_part(std::span<const Task> tasks, Part part) {
  arrivals_.clear();
  for (const Task& task : tasks) {
    for (FrameStore* store : {task.frame, task.references[0], task.references[1]}) {
      auto* frame = static_cast<GpuFrame*>(store);
      if (frame == nullptr || frame->derived[part] >= task.rows) continue;
      const int rows = part == kPyramid ? frame->derived[kFullSize] : frame->arrived();
      arrivals_.push_back({frame, std::exchange(frame->derived[part], rows), rows});
    }
  }
  if (arrivals_.empty()) return;
  try {
    part == kPyramid ? launch_pyramid() : launch_full_size();
  } catch (...) {
    for (const Arrival& arrival : arrivals_) arrival.frame->derived[part] = arrival.first_row;
    throw;
  }
}

void Deriver::launch_full_size() {
  const Queue queue{runtime_, stream_};
  const auto resident = [](const Arrival& arrival) { return arrival.frame->resident(); };
  if (std::ranges::any_of(arrivals_, resident)) {
    queue.follow(static_cast<Stream>(setup_.execution.stream), event_);
  }
  if (!std::ranges::all_of(arrivals_, resident)) queue.follow(uploads_, event_);

  const Kernel importer = setup_.format.depth == 8 ? Kernel::import_bytes
                          : setup_.deep()          ? Kernel::import_deep
                                                   : Kernel::import_top_bits;
  import(importer, layout_.luma[0], 0, 0);
  import(Kernel::import_bytes, layout_.mask[0], GpuFrame::kMask, 0);
  for (int i = 0; i < 2 && setup_.uses_chroma(); ++i) {
    import(importer, layout_.chroma[i], setup_.format.interleaved_chroma ? 1 : 1 + i, i);
  }
  if (layout_.filtered_for != Size{}) interpolate(layout_.luma[0]);
}

void Deriver::launch_pyramid() {
  for (int level = 1; level < layout_.levels; ++level) {
    halve(setup_.deep() ? Kernel::halve_deep : Kernel::halve_bytes, false, level);
    halve(Kernel::halve_mask, true, level);
  }
  for (int level = 0; level < setup_.plan.detail_levels; ++level) extract_detail(level);
  if (setup_.plan.detail_levels > 0 && layout_.filtered_for != Size{})
    interpolate(layout_.detail[0]);
}

FillLaunch Deriver::launch_for(const PlaneLayout& plane) const {
  return {.rules = setup_.plan.rules,
          .size = plane.size,
          .stride = plane.stride,
          .border = plane.border,
          .outside = plane.outside};
}

/// The row before which a plane can be filled. Each border goes with the row that is next to it.
int Deriver::filled_rows(const PlaneLayout& plane, int luma_rows, int lag) const {
  int rows = rows_at(luma_rows, setup_.format.size.height, plane.shift_y);
  if (plane.is_detail) rows = search::rows_of_detail(rows, plane.size.height);
  if (rows == 0) return -plane.border;
  return rows == plane.size.height ? rows + plane.border : rows - lag;
}

/// `make_fill` takes an Arrival, and returns a Fill that is empty if the frame lacks the plane.
/// `parts` workgroups, side by side, have the same place.
template <class MakeFill>
void Deriver::fill(Kernel kernel, FillLaunch launch, Size per_thread, MakeFill make_fill,
                   int parts) {
  Groups groups{divide_up(launch.stride, kFillColumns * per_thread.width) * parts, 0, 0};
  const auto flush = [&] {
    Queue{runtime_, stream_}.launch(kernel, groups, launch);
    groups.y = groups.z = 0;
  };
  for (const Arrival& arrival : arrivals_) {
    const Fill next = make_fill(arrival);
    if (next.to == nullptr || next.first_row >= next.end_row) continue;
    launch.fills[groups.z++] = next;
    const int rows = next.end_row - next.first_row;
    groups.y = std::max(groups.y, divide_up(rows, kFillRows * per_thread.height));
    if (groups.z == FillLaunch::kCapacity) flush();
  }
  flush();
}

void Deriver::import(Kernel kernel, const PlaneLayout& plane, int source, int channel) {
  const bool mask = source == GpuFrame::kMask;
  const bool interleaved = source == 1 && setup_.format.interleaved_chroma;
  const int from_bytes = kernel == Kernel::import_bytes ? 1 : 2;
  FillLaunch launch = launch_for(plane);
  launch.shift = mask ? 0 : setup_.import_shift();
  launch.step = interleaved ? 2 : 1;
  const Size per_thread{kChunkBytes / (kernel == Kernel::import_deep ? 2 : 1), 1};
  fill(kernel, launch, per_thread, [&](const Arrival& arrival) {
    const search::FramePlanes& planes = arrival.frame->planes();
    const search::Surface& to =
        mask ? planes.mask[0] : (source == 0 ? planes.luma[0] : planes.chroma[channel]);
    const PlaneView from = arrival.frame->source(source);
    return Fill{static_cast<const std::byte*>(from.data) + (interleaved ? channel * from_bytes : 0),
                from.stride / from_bytes, writable(to), filled_rows(plane, arrival.first_row, 0),
                filled_rows(plane, arrival.end_row, 0)};
  });
}

void Deriver::halve(Kernel kernel, bool masks, int level) {
  const PlaneLayout& plane = (masks ? layout_.mask : layout_.luma)[level];
  FillLaunch launch = launch_for(plane);
  launch.from_size = layout_.luma[level - 1].size;
  fill(kernel, launch, {kernel == Kernel::halve_deep ? 2 : 4, 1}, [&](const Arrival& arrival) {
    const search::FramePlanes& planes = arrival.frame->planes();
    const search::Surface* levels = masks ? planes.mask : planes.luma;
    return Fill{levels[level - 1].data, levels[level - 1].stride, writable(levels[level]),
                filled_rows(plane, arrival.first_row, 0), filled_rows(plane, arrival.end_row, 0)};
  });
}

void Deriver::extract_detail(int level) {
  const PlaneLayout& plane = layout_.detail[level];
  FillLaunch launch = launch_for(plane);
  launch.level = level;
  const Kernel kernel = setup_.deep() ? Kernel::detail_deep : Kernel::detail_bytes;
  fill(kernel, launch, {setup_.deep() ? 2 : 4, 1}, [&](const Arrival& arrival) {
    const search::FramePlanes& planes = arrival.frame->planes();
    return Fill{planes.luma[level].data, planes.luma[level].stride, writable(planes.detail[level]),
                filled_rows(plane, arrival.first_row, 0), filled_rows(plane, arrival.end_row, 0)};
  });
}

void Deriver::interpolate(const PlaneLayout& plane) {
  FillLaunch launch = launch_for(plane);
  launch.spacing = plane.samples();
  launch.block = layout_.filtered_for;
  const bool halves = setup_.plan.rules.filter == Filter::h264;
  // The filter reads so many rows below its own.
  const int lag = halves ? 3 : search::kTapsAfter;
  const auto make_fill = [&](const Arrival& arrival) {
    const search::FramePlanes& planes = arrival.frame->planes();
    return Fill{nullptr, 0, writable(plane.is_detail ? planes.detail[0] : planes.luma[0]),
                filled_rows(plane, arrival.first_row, lag),
                filled_rows(plane, arrival.end_row, lag)};
  };
  if (halves) {
    fill(setup_.deep() ? Kernel::half_pixels_deep : Kernel::half_pixels_bytes, launch,
         {kHalvesSide, kHalvesSide}, make_fill);
  } else {
    fill(setup_.deep() ? Kernel::quarter_pixels_deep : Kernel::quarter_pixels_bytes, launch,
         {search::kCellSide, kQuarterRows}, make_fill, 4);
  }
}

}  // namespace mvfield::kernels::gpu
