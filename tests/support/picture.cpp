#include "tests/support/picture.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "mvfield/estimator.hpp"

namespace mvfield::test {
namespace {

constexpr int kMask = 3;
constexpr int kRubbish = 0xa5;

std::ptrdiff_t page() { return sysconf(_SC_PAGESIZE); }

std::ptrdiff_t round_up(std::ptrdiff_t value, std::ptrdiff_t unit) {
  return (value + unit - 1) / unit * unit;
}

std::ptrdiff_t pitch_for(Stride stride, std::ptrdiff_t row_bytes, int sample_bytes) {
  switch (stride) {
    case Stride::tight: return row_bytes;
    case Stride::padded: return round_up(row_bytes + 1, 64);
    case Stride::fenced: return round_up(row_bytes, page()) + page();
    default: return ((row_bytes / sample_bytes + 2) | 1) * sample_bytes;
  }
}

std::shared_ptr<std::byte> map_closed(std::ptrdiff_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::byte*>(memory), [bytes](std::byte* start) { munmap(start, bytes); }};
}

void open_pages(std::byte* start, std::ptrdiff_t bytes) {
  if (mprotect(start, bytes, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
}

/// Where the samples of Y, Cb or Cr are stored.
struct Channel {
  int plane;
  int first;
  int step;
  int shift;
};

Channel channel_of(const Format& format, int plane) {
  const int shift = format.high_aligned && format.depth > 8 ? 16 - format.depth : 0;
  if (plane > 0 && format.interleaved_chroma) return {1, plane - 1, 2, shift};
  return {plane, 0, 1, shift};
}

}  // namespace

GuardedPlane::GuardedPlane(int row_bytes, int rows, int sample_bytes, Layout layout)
    : row_bytes_(row_bytes), rows_(rows), fenced_(layout.stride == Stride::fenced) {
  const std::ptrdiff_t pitch = pitch_for(layout.stride, row_bytes, sample_bytes);
  const std::ptrdiff_t used = (rows - 1) * pitch + row_bytes;
  const std::ptrdiff_t room = round_up(used, page());
  mapping_ = map_closed(room + 2 * page());
  std::byte* start = mapping_.get() + page();
  if (!fenced_) {
    open_pages(start, room);
    std::memset(start, kRubbish, room);
  }
  if (layout.at_end) start += room - used;
  const bool upwards = layout.stride == Stride::negative;
  first_ = upwards ? start + (rows - 1) * pitch : start;
  stride_ = upwards ? -pitch : pitch;
}

std::byte* GuardedPlane::open_row(int y) const {
  if (fenced_) open_pages(mapping_.get() + page() + y * stride_, stride_ - page());
  return row(y);
}

PlaneView GuardedPlane::copy_to(Buffer& buffer, const Estimator& estimator, Memory memory) const {
  if (first_ == nullptr) return {};
  const std::ptrdiff_t pitch = fenced_ ? row_bytes_ : std::abs(stride_);
  const std::ptrdiff_t stride = stride_ < 0 ? -pitch : pitch;
  const std::ptrdiff_t first = stride_ < 0 ? (rows_ - 1) * pitch : 0;
  std::vector<std::byte> bytes((rows_ - 1) * pitch + row_bytes_, std::byte{kRubbish});
  for (int y = 0; y < rows_; ++y) std::memcpy(&bytes[first + y * stride], row(y), row_bytes_);
  buffer = estimator.allocate(bytes.size(), memory);
  buffer.write(0, bytes);
  return {buffer.data() + first, stride};
}

Picture::Picture(Image image, Layout layout) : Picture(std::move(image), layout, 0) {
  show(image_.format.size.height);
}

Picture Picture::hidden(Image image, Layout layout) { return {std::move(image), layout, 0}; }

Picture::Picture(Image image, Layout layout, int rows) : image_(std::move(image)), shown_(rows) {
  const Format& format = image_.format;
  for (int i = 0; i < 3; ++i) {
    const Channel channel = channel_of(format, i);
    const Size size = image_.planes[i].size;
    if (channel.plane != i || size.width == 0) continue;
    planes_[i] = {size.width * channel.step * format.sample_bytes(), size.height,
                  format.sample_bytes(), layout};
  }
  if (!image_.mask.values.empty()) {
    planes_[kMask] = {format.size.width, format.size.height, 1, layout};
  }
}

void Picture::write_row(int plane, int y) const {
  const Samples& from = plane == kMask ? image_.mask : image_.planes[plane];
  if (from.values.empty()) return;
  const Channel to = plane == kMask ? Channel{kMask, 0, 1, 0} : channel_of(image_.format, plane);
  void* row = planes_[to.plane].open_row(y);
  for (int x = 0; x < from.size.width; ++x) {
    const int place = to.first + x * to.step;
    if (plane != kMask && image_.format.depth > 8) {
      static_cast<std::uint16_t*>(row)[place] =
          static_cast<std::uint16_t>(from.at(x, y) << to.shift);
    } else {
      static_cast<std::uint8_t*>(row)[place] = static_cast<std::uint8_t>(from.at(x, y));
    }
  }
}

void Picture::show(int rows) {
  const int shift = image_.format.chroma_shift_y();
  for (; shown_ < rows; ++shown_) {
    write_row(0, shown_);
    write_row(kMask, shown_);
    if ((shown_ & shift) != shift && shown_ + 1 < image_.format.size.height) continue;
    write_row(1, shown_ >> shift);
    write_row(2, shown_ >> shift);
  }
}

PictureView Picture::view() const {
  const auto of = [&](int i) {
    return PlaneView{planes_[i].view().data, planes_[i].view().stride};
  };
  return {{of(0), of(1), of(2)}, of(kMask)};
}

std::array<MutablePlaneView, 3> Picture::mutable_planes() const {
  return {planes_[0].view(), planes_[1].view(), planes_[2].view()};
}

Image Picture::read() const {
  Image image = image_;
  for (int i = 0; i < 3; ++i) {
    const Channel from = channel_of(image.format, i);
    Samples& to = image.planes[i];
    for (int y = 0; y < to.size.height; ++y) {
      const void* row = planes_[from.plane].row(y);
      for (int x = 0; x < to.size.width; ++x) {
        const int place = from.first + x * from.step;
        to.at(x, y) = image.format.depth > 8
                          ? static_cast<const std::uint16_t*>(row)[place] >> from.shift
                          : static_cast<const std::uint8_t*>(row)[place];
      }
    }
  }
  return image;
}

PictureView Picture::copy_to(const Estimator& estimator, Memory memory) {
  const auto of = [&](int i) { return planes_[i].copy_to(copies_[i], estimator, memory); };
  PictureView view{{of(0), of(1), of(2)}, of(kMask)};
  view.memory = copies_[0].memory();
  return view;
}

}  // namespace mvfield::test
