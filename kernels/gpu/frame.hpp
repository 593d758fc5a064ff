// A frame on the device. prepare() only uploads: the Deriver makes the planes when a search first
// needs them, for all frames of a batch at once.
#pragma once

#include <atomic>

#include "kernels/gpu/layout.hpp"
#include "kernels/gpu/uploader.hpp"

namespace mvfield::kernels::gpu {

class GpuFrame final : public FrameStore {
 public:
  /// The caller's planes, in the order of PictureView, and then the mask.
  static constexpr int kMask = 3;

  GpuFrame(Runtime& runtime, const Setup& setup, const FrameLayout& layout, Uploader& uploader);

  void prepare(const PictureView& picture, int first_row, int end_row) override;
  void release() noexcept override;

  const search::FramePlanes& planes() const { return planes_; }
  /// Where the device finds one of the caller's planes. Null if it is not used.
  PlaneView source(int plane) const { return sources_[plane]; }
  /// The caller's pixels are in device memory, where the caller's stream may still be writing.
  bool resident() const { return resident_; }
  /// Luma rows whose upload is queued.
  int arrived() const { return arrived_; }

  /// The Deriver's count of luma rows that are queued: for the full size, and for the pyramid.
  std::array<int, 2> derived{};

 private:
  struct Input {
    PlaneView view;
    std::size_t row_bytes;
    int shift_y;
  };

  std::array<Input, 4> inputs_of(const PictureView& picture) const;
  void lay_out(const PictureView& picture);
  void upload(const PictureView& picture, int first_row, int end_row);

  Runtime& runtime_;
  const Setup& setup_;
  const FrameLayout& layout_;
  Uploader& uploader_;
  Storage samples_;
  Storage masks_;
  Storage uploads_;
  OwnedEvent uploaded_;
  search::FramePlanes planes_;
  std::array<PlaneView, 4> sources_{};
  bool resident_ = false;
  bool borrows_ = false;  ///< The device may still be reading the caller's pinned memory.
  std::atomic<int> arrived_ = 0;
};

/// The rows of a smaller plane that some luma rows complete.
int rows_at(int luma_rows, int luma_height, int shift);

}  // namespace mvfield::kernels::gpu
