// Makes the planes of frames from their pixels: a few launches for a whole batch.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "kernels/gpu/frame.hpp"

namespace mvfield::kernels::gpu {

/// All frames go through one stream, so a batch that follows it finds even those ready that
/// another thread's batch asked for first.
class Deriver {
 public:
  Deriver(Runtime& runtime, const Setup& setup, const FrameLayout& layout, Stream uploads);

  /// Work that is put on `stream` after this finds all rows ready that have arrived.
  void derive(std::span<const Task> tasks, Stream stream);

 private:
  /// The luma rows of a frame that are new.
  struct Arrival {
    GpuFrame* frame;
    int first_row;
    int end_row;
  };

  enum Part : std::uint8_t { kFullSize, kPyramid };

  void derive_part(std::span<const Task> tasks, Part part);
  void launch_full_size();
  void launch_pyramid();
  void import(Kernel kernel, const PlaneLayout& plane, int source, int channel);
  void halve(Kernel kernel, bool masks, int level);
  void extract_detail(int level);
  void interpolate(const PlaneLayout& plane);

  FillLaunch launch_for(const PlaneLayout& plane) const;
  int filled_rows(const PlaneLayout& plane, int luma_rows, int lag) const;
  template <class MakeFill>
  void fill(Kernel kernel, FillLaunch launch, Size per_thread, MakeFill make_fill, int parts = 1);

  Runtime& runtime_;
  const Setup& setup_;
  const FrameLayout& layout_;
  bool pyramid_only_seeds_;
  Stream uploads_;
  OwnedStream stream_;
  OwnedEvent event_;
  std::mutex mutex_;
  std::vector<Arrival> arrivals_;
};

}  // namespace mvfield::kernels::gpu
