// A prepared frame in host memory.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "kernels/host/kernels.hpp"
#include "kernels/host/workers.hpp"

namespace mvfield::kernels {

/// The caller's planes are used where they are, unless their samples have to be converted.
class HostFrame final : public FrameStore {
 public:
  HostFrame(const Setup& setup, const HostKernels& kernels, Workers& workers)
      : setup_(setup), kernels_(kernels), workers_(workers) {}

  void prepare(const PictureView& picture, int first_row, int end_row) override;

  /// Whether it holds every plane that searches with another setup read.
  bool serves(const Setup& other) const;

  /// The planes, cut off after some luma rows so that no kernel can read ahead of the writer.
  search::FramePlanes planes(int rows);

 private:
  using Storage = std::vector<std::uint16_t>;

  void lay_out(const PictureView& picture);
  void prepare_bands(const PictureView& picture, int first_row, int end_row) const;
  void catch_up();
  void prepare_rows(const PictureView& picture, int first_row, int end_row) const;
  void import_chroma(const PictureView& picture, int first_row, int end_row) const;
  bool converts_luma() const;
  bool converts_chroma() const;
  int rows_at(int luma_rows, int shift) const;
  int detail_rows_at(int luma_rows, int level) const;

  const Setup& setup_;
  const HostKernels& kernels_;
  Workers& workers_;
  std::mutex catching_up_;
  std::optional<PictureView> put_off_;  ///< A picture that the first search of it will prepare.
  search::FramePlanes planes_;
  Storage luma_[search::kMaxLevels];
  Storage detail_[search::kMaxLevels];
  Storage mask_[search::kMaxLevels];
  Storage chroma_[2];
};

}  // namespace mvfield::kernels
