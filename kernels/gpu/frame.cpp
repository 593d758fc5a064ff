#include "kernels/gpu/frame.hpp"

#include <algorithm>

namespace mvfield::kernels::gpu {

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
