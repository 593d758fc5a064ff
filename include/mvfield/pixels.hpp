// Work on whole pictures, done where they lie, so that those on a GPU need not come to the host.
//
//   const mvfield::PixelWork pixels(estimator);
//   const mvfield::OwnedPicture ours = pixels.copy(format, decoded, mvfield::Memory::device);
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "mvfield/estimator.hpp"

namespace mvfield {

/// Planes that follow each other with no padding.
struct OwnedPicture {
  Format format;  ///< Planar, with the samples in the low bits.
  PictureView view;
  MutablePicture planes{};
  std::shared_ptr<const void> owner{};  ///< The memory is recycled when its last copy goes.
};

/// A cheap, shared handle. Any thread may call any function, and each returns when its work is
/// done. Device memory is read after the work on the estimator's stream, or on the default one.
class PixelWork {
 public:
  /// For host memory only.
  PixelWork() = default;
  /// Also for the memory of the estimator's GPU, if it has one. Its format does not matter.
  explicit PixelWork(const Estimator& estimator);

  /// The samples are unspecified. Without a GPU, every kind of memory is host memory.
  OwnedPicture make(const Format& format, Memory memory) const;
  /// Also copies a mask. The picture may belong to any context of the GPU.
  OwnedPicture copy(const Format& format, const PictureView& picture, Memory memory) const;

  /// The sum of the squared differences of luma, as it is stored. Both lie on the host, or neither.
  std::uint64_t squared_error(const Format& format, const PictureView& first,
                              const PictureView& second) const;

  /// A checksum of each picture's planes and mask, as .mvf files keep. All lie on the host, or
  /// none.
  void fingerprint(const Format& format, std::span<const PictureView> pictures,
                   std::span<std::uint32_t> fingerprints) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace mvfield
