// An Image in memory, as a caller might hold it. Every plane lies between pages that fault.
#pragma once

#include <memory>

#include "mvfield/buffer.hpp"
#include "tests/support/image.hpp"

namespace mvfield {
class Estimator;
}

namespace mvfield::test {

enum class Stride : std::uint8_t {
  tight,
  padded,    ///< A multiple of 64 bytes.
  odd,       ///< An odd number of samples.
  negative,  ///< Odd, and bottom-up.
  fenced,    ///< Each row has a page that faults after it, and faults itself until it is shown.
};

struct Layout {
  Stride stride = Stride::tight;
  bool at_end = true;  ///< The samples touch the guard page after them, or else the one before.
};

class GuardedPlane {
 public:
  GuardedPlane() = default;
  GuardedPlane(int row_bytes, int rows, int sample_bytes, Layout layout);

  MutablePlaneView view() const { return {first_, stride_}; }
  std::byte* row(int y) const { return first_ + y * stride_; }
  /// Makes a row accessible.
  std::byte* open_row(int y) const;
  PlaneView copy_to(Buffer& buffer, const Estimator& estimator, Memory memory) const;

 private:
  std::shared_ptr<std::byte> mapping_;
  std::byte* first_ = nullptr;
  std::ptrdiff_t stride_ = 0;
  int row_bytes_ = 0;
  int rows_ = 0;
  bool fenced_ = false;
};

/// Copies share their memory.
class Picture {
 public:
  explicit Picture(Image image, Layout layout = {});
  /// Its rows hold rubbish, or fault, until they are shown.
  static Picture hidden(Image image, Layout layout = {});
  /// Writes the first `rows` luma rows, and the chroma rows that they complete.
  void show(int rows);

  const Image& image() const { return image_; }
  PictureView view() const;
  std::array<MutablePlaneView, 3> mutable_planes() const;
  /// What the planes hold now.
  Image read() const;
  /// A copy in the estimator's own memory, valid while this picture lives.
  PictureView copy_to(const Estimator& estimator, Memory memory);

 private:
  Picture(Image image, Layout layout, int rows);
  void write_row(int plane, int y) const;

  Image image_;
  std::array<GuardedPlane, 4> planes_;  ///< The last is the mask.
  std::array<Buffer, 4> copies_;
  int shown_ = 0;
};

}  // namespace mvfield::test
