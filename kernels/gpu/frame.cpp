#include "kernels/gpu/frame.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/gpu/resources.hpp"

namespace mvfield::kernels::gpu {
namespace {

/// A block, as a tuned kernel rounds it up, fits in the border beyond the reach of the filters.
int border_for(const search::Plan& plan) {
  int side = 0;
  for (const search::Stage& stage : plan.stages) {
    side = std::max({side, stage.shape.block.width, stage.shape.block.height});
  }
  return round_up(side, kChunkBytes) + kChunkBytes;
}

/// The shapes of a tree are all wide enough to have the same taps.
Size block_with_fractions(const search::Plan& plan) {
  const auto found = std::ranges::find_if(plan.stages, [](const search::Stage& stage) {
    return stage.precision < search::kWholePixel;
  });
  return found == plan.stages.end() ? Size{} : found->shape.block;
}

/// Lays planes one after another.
struct Slab {
  int sample_bytes;
  std::size_t bytes = 0;

  PlaneLayout add(Size size, int shift_y, int border, int copies = 1) {
    PlaneLayout plane{size, shift_y, border, round_up(size.width, 2 * kChunkBytes) + 2 * border};
    plane.origin = bytes + std::size_t(border) * (plane.stride + 1) * sample_bytes;
    bytes += static_cast<std::size_t>(plane.samples()) * sample_bytes * copies;
    return plane;
  }
};

}  // namespace

FrameLayout::FrameLayout(const Setup& setup)
    : levels(setup.plan.levels), filtered_for(block_with_fractions(setup.plan)) {
  const Format& format = setup.format;
  const search::Rules& rules = setup.plan.rules;
  const int planes = filtered_for == Size{} ? 1 : (rules.filter == Filter::h264 ? 4 : 16);
  Slab samples{setup.deep() ? 2 : 1};
  Slab masks{1};
  for (int level = 0; level < levels; ++level) {
    const Size size = search::level_size(format.size, level);
    luma[level] = samples.add(size, level, border_for(setup.plan), level == 0 ? planes : 1);
    luma[level].outside = search::luma_outside(rules);
    mask[level] = masks.add(size, level, 0);
    if (level >= setup.plan.detail_levels) continue;
    detail[level] = samples.add(size, level, luma[level].border, level == 0 ? planes : 1);
    detail[level].outside = luma[level].outside;
    detail[level].is_detail = true;
  }
  for (int i = 0; i < 2 && setup.uses_chroma(); ++i) {
    chroma[i] = samples.add(format.chroma_size(), format.chroma_shift_y(), kChromaBorder);
    chroma[i].outside = search::chroma_outside(rules);
  }
  bytes = samples.bytes;
  mask_bytes = masks.bytes;
}

namespace {

constexpr std::size_t kSlots = 4;
constexpr std::size_t kSlotBytes = 4 << 20;
/// Less than this is not worth waking a thread for.
constexpr std::size_t kThreadBytes = 128 << 10;

PlaneView from_row(PlaneView plane, int row) {
  return {static_cast<const std::byte*>(plane.data) + row * plane.stride, plane.stride};
}

void pack(std::byte* to, PlaneView from, std::size_t row_bytes, int rows) {
  if (from.stride == static_cast<std::ptrdiff_t>(row_bytes)) {
    std::memcpy(to, from.data, row_bytes * rows);
    return;
  }
  for (int y = 0; y < rows; ++y) std::memcpy(to + y * row_bytes, from_row(from, y).data, row_bytes);
}

}  // namespace

Uploader::Uploader(Runtime& runtime, Workers& workers)
    : runtime_(runtime), stream_(runtime), workers_(workers) {
  while (ring_.size() < kSlots) ring_.emplace_back(runtime);
}

bool Uploader::upload(std::byte* to, PlaneView from, std::size_t row_bytes, int rows,
                      Memory memory) {
  if (rows == 0) return false;
  if (memory == Memory::pinned && from.stride > 0) {
    const auto stride = static_cast<std::size_t>(from.stride);
    runtime_.copy(to, {from.data, row_bytes, static_cast<std::size_t>(rows), stride}, stream_);
    return true;
  }
  const int band = static_cast<int>(kSlotBytes / row_bytes);
  for (int y = 0; y < rows; y += band) {
    stage(to + y * row_bytes, from_row(from, y), row_bytes, std::min(band, rows - y));
  }
  return false;
}

void Uploader::stage(std::byte* to, PlaneView from, std::size_t row_bytes, int rows) {
  const std::lock_guard lock(mutex_);
  Slot& slot = ring_[next_++ % kSlots];
  runtime_.wait(slot.drained);
  const std::size_t bytes = row_bytes * rows;
  std::byte* pinned = slot.memory.reserve(bytes);
  const int precision = std::max(static_cast<int>(kThreadBytes / row_bytes), 1);
  const auto copy = [&](int first, int end) {
    pack(pinned + first * row_bytes, from_row(from, first), row_bytes, end - first);
  };
  workers_.spread(rows, precision, copy);
  runtime_.copy(to, {pinned, bytes}, stream_);
  runtime_.record(slot.drained, stream_);
}

int rows_at(int luma_rows, int luma_height, int shift) {
  return luma_rows == luma_height ? ((luma_rows - 1) >> shift) + 1 : luma_rows >> shift;
}

GpuFrame::GpuFrame(Runtime& runtime, const Setup& setup, const FrameLayout& layout,
                   Uploader& uploader)
    : runtime_(runtime),
      setup_(setup),
      layout_(layout),
      uploader_(uploader),
      samples_(runtime, Memory::device),
      masks_(runtime, Memory::device),
      uploads_(runtime, Memory::device),
      uploaded_(runtime) {
  const std::byte* samples = samples_.reserve(layout.bytes);
  for (int level = 0; level < layout.levels; ++level) {
    planes_.luma[level] = layout.luma[level].in(samples);
    if (level < setup.plan.detail_levels) planes_.detail[level] = layout.detail[level].in(samples);
  }
  for (int i = 0; i < 2 && setup.uses_chroma(); ++i)
    planes_.chroma[i] = layout.chroma[i].in(samples);
}

std::array<GpuFrame::Input, 4> GpuFrame::inputs_of(const PictureView& picture) const {
  const Format& format = setup_.format;
  const auto width = static_cast<std::size_t>(format.size.width);
  std::array<Input, 4> inputs{};
  inputs[0] = {picture.planes[0], width * format.sample_bytes(), 0};
  inputs[kMask] = {picture.mask, width, 0};
  const int channels = format.interleaved_chroma ? 2 : 1;
  const auto chroma_samples = static_cast<std::size_t>(format.chroma_size().width) * channels;
  for (int i = 1; i <= 2 / channels && setup_.uses_chroma(); ++i) {
    inputs[i] = {picture.planes[i], chroma_samples * format.sample_bytes(),
                 format.chroma_shift_y()};
  }
  return inputs;
}

void GpuFrame::lay_out(const PictureView& picture) {
  derived = {};
  arrived_ = 0;
  resident_ = picture.memory == Memory::device;
  const bool masked = picture.mask.data != nullptr;
  for (int level = 0; level < layout_.levels; ++level) {
    planes_.mask[level] =
        masked ? layout_.mask[level].in(masks_.reserve(layout_.mask_bytes)) : search::Surface{};
  }

  const std::array<Input, 4> inputs = inputs_of(picture);
  const int height = setup_.format.size.height;
  std::array<std::size_t, 5> starts{};
  for (int i = 0; i < 4; ++i) {
    sources_[i] = inputs[i].view;
    const int rows =
        inputs[i].view.data != nullptr ? rows_at(height, height, inputs[i].shift_y) : 0;
    starts[i + 1] = starts[i] + round_up<std::size_t>(inputs[i].row_bytes * rows, kChunkBytes);
  }
  for (int i = 0; i < 4 && !resident_; ++i) {
    if (inputs[i].view.data == nullptr) continue;
    sources_[i] = {uploads_.reserve(starts.back()) + starts[i],
                   static_cast<std::ptrdiff_t>(inputs[i].row_bytes)};
  }
}

void GpuFrame::upload(const PictureView& picture, int first_row, int end_row) {
  auto* const callers = static_cast<Stream>(setup_.execution.stream);
  if (callers != nullptr && picture.memory == Memory::pinned) {
    // That stream may still be writing the pixels, and rows that lie bottom-up are staged here.
    const auto staged = [](const Input& input) { return input.view.stride < 0; };
    if (std::ranges::any_of(inputs_of(picture), staged)) runtime_.wait(callers);
    Queue{runtime_, uploader_.stream()}.follow(callers, uploaded_);
  }
  const int height = setup_.format.size.height;
  for (int i = 0; const auto& [view, row_bytes, shift_y] : inputs_of(picture)) {
    const PlaneView to = sources_[i++];
    if (view.data == nullptr) continue;
    const int first = rows_at(first_row, height, shift_y);
    const PlaneView from{static_cast<const std::byte*>(view.data) + first * view.stride,
                         view.stride};
    auto* place = static_cast<std::byte*>(const_cast<void*>(to.data)) + first * to.stride;
    const int rows = rows_at(end_row, height, shift_y) - first;
    borrows_ |= uploader_.upload(place, from, row_bytes, rows, picture.memory);
  }
}

void GpuFrame::prepare(const PictureView& picture, int first_row, int end_row) {
  if (first_row == 0) lay_out(picture);
  if (!resident_) {
    try {
      upload(picture, first_row, end_row);
      if (borrows_) runtime_.record(uploaded_, uploader_.stream());
    } catch (...) {
      wait_quietly(runtime_, uploader_.stream());
      throw;
    }
  }
  arrived_ = end_row;
}

void GpuFrame::release() noexcept {
  if (std::exchange(borrows_, false)) wait_quietly<Event>(runtime_, uploaded_);
}

}  // namespace mvfield::kernels::gpu
