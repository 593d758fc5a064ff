// A frame on the device: where its planes lie, and how its rows get there.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <mutex>

#include "kernels/backend.hpp"
#include "kernels/gpu/resources.hpp"
#include "kernels/host/workers.hpp"

namespace mvfield::kernels::gpu {

struct PlaneLayout {
  Size size;
  int shift_y = 0;  ///< From luma rows to its own.
  int border = 0;
  int stride = 0;          ///< In samples.
  std::size_t origin = 0;  ///< The offset of sample (0, 0), in bytes.
  search::Outside outside{};
  bool is_detail = false;

  std::ptrdiff_t samples() const { return std::ptrdiff_t{stride} * (size.height + 2 * border); }
  search::Surface in(const std::byte* memory) const { return {memory + origin, stride, size}; }
};

struct FrameLayout {
  explicit FrameLayout(const Setup& setup);

  int levels;
  /// The block whose taps the planes of fractions are made with. Empty if the plan has no
  /// fractions. They follow the first level, each `samples()` after the last: 3 for H.264, and 15
  /// otherwise.
  Size filtered_for;
  std::array<PlaneLayout, search::kMaxLevels> luma{};
  std::array<PlaneLayout, search::kMaxLevels> detail{};  ///< Laid out as luma, with fractions.
  std::array<PlaneLayout, 2> chroma{};  ///< The second is `samples()` after the first.
  std::size_t bytes = 0;

  /// Masks have memory of their own, because most frames have none.
  std::array<PlaneLayout, search::kMaxLevels> mask{};
  std::size_t mask_bytes = 0;
};

/// A driver stages pageable memory with one thread, at a sixth of what the bus can carry. Here
/// several threads fill a ring of pinned buffers while the device drains it.
class Uploader {
 public:
  Uploader(Runtime& runtime, Workers& workers);

  Stream stream() const { return stream_; }

  /// Packs `rows` rows of `row_bytes` at `to`. Returns whether the device will read `from` later.
  bool upload(std::byte* to, PlaneView from, std::size_t row_bytes, int rows, Memory memory);

 private:
  struct Slot {
    explicit Slot(Runtime& runtime) : memory(runtime, Memory::pinned), drained(runtime) {}

    Storage memory;
    OwnedEvent drained;
  };

  void stage(std::byte* to, PlaneView from, std::size_t row_bytes, int rows);

  Runtime& runtime_;
  OwnedStream stream_;
  Workers& workers_;
  std::mutex mutex_;
  std::deque<Slot> ring_;
  std::size_t next_ = 0;
};

// A frame on the device. prepare() only uploads: the Deriver makes the planes when a search first
// needs them, for all frames of a batch at once.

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
