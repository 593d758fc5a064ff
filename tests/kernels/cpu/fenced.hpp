// Rectangles of samples, each row of which touches a page that faults.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <new>
#include <vector>

#include "kernels/cpu/tiles.hpp"

namespace mvfield::test {

using kernels::cpu::Rows;

/// A rectangle cannot touch guards on all sides at once, so a test tries both.
enum class Corner : std::uint8_t { top_left, bottom_right };
inline constexpr Corner kCorners[] = {Corner::top_left, Corner::bottom_right};

/// Samples in ordinary memory. It is a Source for the rules in search/rules/samples.hpp.
template <class Sample>
struct Plane {
  Size size;
  std::vector<Sample> samples;

  template <class Value>
  Plane(Size extent, Value value) : size(extent) {
    samples.reserve(static_cast<std::size_t>(size.width) * size.height);
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) samples.push_back(static_cast<Sample>(value(x, y)));
    }
  }

  Rows<const Sample> rows() const { return {samples.data(), size.width}; }
  int operator()(int x, int y) const { return rows()[y][x]; }
};

/// Holds one rectangle at a time, of up to kRows rows of up to a page.
template <class Sample>
class Fenced {
 public:
  static constexpr int kRows = 160;

  /// Rows are `pages` apart, which is 2 or more. If it is negative, they go upwards.
  explicit Fenced(int pages)
      : stride_(pages * page_), bytes_((kRows + 2 * kGuardRows) * std::abs(stride_)) {
    mapping_ = mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping_ == MAP_FAILED) throw std::bad_alloc();
    first_ = static_cast<std::byte*>(mapping_) +
             (kGuardRows + (pages < 0 ? kRows - 1 : 0)) * std::abs(stride_);
    for (int y = 0; y < kRows; ++y) {
      if (mprotect(first_ + y * stride_, page_, PROT_READ | PROT_WRITE) != 0)
        throw std::bad_alloc();
    }
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(mapping_, bytes_); }

  /// A copy of the top left of a plane.
  Rows<Sample> copy(const Plane<Sample>& plane, Size size, Corner corner) {
    const Rows<Sample> rows = place(size, corner);
    for (int y = 0; y < size.height; ++y) std::copy_n(plane.rows()[y], size.width, rows[y]);
    return rows;
  }

  /// Room for an output, with nothing left in it of the one before.
  Rows<Sample> blank(Size size, Corner corner) {
    const Rows<Sample> rows = place(size, corner);
    for (int y = 0; y < size.height; ++y) std::fill_n(rows[y], size.width, Sample{0xa5});
    return rows;
  }

  search::Surface surface(const Plane<Sample>& plane, Corner corner) {
    const Rows<Sample> rows = copy(plane, plane.size, corner);
    return {rows.data, rows.stride, plane.size};
  }

 private:
  static constexpr int kGuardRows = 32;

  Rows<Sample> place(Size size, Corner corner) const {
    constexpr std::ptrdiff_t kBytes = sizeof(Sample);
    const Rows<Sample> all{reinterpret_cast<Sample*>(first_), stride_ / kBytes};
    if (corner == Corner::top_left) return all;
    return all.at(static_cast<int>(page_ / kBytes) - size.width, kRows - size.height);
  }

  std::ptrdiff_t page_ = sysconf(_SC_PAGESIZE);
  std::ptrdiff_t stride_;
  std::size_t bytes_;
  void* mapping_;
  std::byte* first_;
};

}  // namespace mvfield::test
