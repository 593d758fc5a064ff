#include "tools/me-encode/rate/bound.hpp"

#include <cmath>

#include "tools/me-encode/decide/residual.hpp"

namespace mvfield::encode {
namespace {

constexpr int kSide = 8;
using Errors = std::array<std::int16_t, kSide * kSide>;

constexpr double kHeaderBits = 300;
constexpr double kBitsOfARow = 40;  ///< Of trees, which may start a stream of its own.
constexpr std::array kModeBits{14.0, 30.0, 7.0, 3.0};  // By Kind.
/// Without these, the largest frames that we have seen came to 1.13 and 0.78 of the sum.
constexpr double kKeyMargin = 1.5, kMargin = 1.15;

template <class Sample>
class PlaneBound {
 public:
  PlaneBound(const Scene& scene, int plane)
      : scene_(scene),
        format_(scene.picture.source->image.format),
        plane_(plane),
        shift_x_(plane > 0 ? format_.chroma_shift_x() : 0),
        shift_y_(plane > 0 ? format_.chroma_shift_y() : 0),
        size_(plane > 0 ? format_.chroma_size() : format_.size) {}

  /// Of the blocks that start within a part.
  double bits_in(Rect part, const Mode& mode, int qp) const {
    // Above 29, HEVC's QP for chroma rises more slowly.
    const double own_qp = plane_ > 0 && qp > 29 ? std::max(29 + (qp - 29) * 0.55, qp - 6.0) : qp;
    const auto step = static_cast<float>(std::exp2((own_qp - 4) / 6 + format_.depth - 8));
    const auto first = [](int start) { return (start + kSide - 1) & -kSide; };
    double bits = 0;
    for (int y = first(part.y >> shift_y_); y < part.bottom() >> shift_y_; y += kSide) {
      for (int x = first(part.x >> shift_x_); x < part.right() >> shift_x_; x += kSide) {
        bits += bits_at_most(errors_at(x, y, mode.motion), step);
      }
    }
    return bits;
  }

 private:
  int sample(const io::Image& image, int x, int y) const {
    return io::row_of<Sample>(
        image.view.planes[plane_],
        std::clamp(y, 0, size_.height - 1))[std::clamp(x, 0, size_.width - 1)];
  }

  /// Bilinear, in sixteenths.
  int predicted(int list, Motion motion, int x, int y) const {
    const io::Image& image = scene_.lists[list][motion.reference]->picture;
    const int across = motion.vector.x >> shift_x_, down = motion.vector.y >> shift_y_;
    x += across >> 2, y += down >> 2;
    const auto row = [&](int at) {
      return sample(image, x, at) * (4 - (across & 3)) + sample(image, x + 1, at) * (across & 3);
    };
    return row(y) * (4 - (down & 3)) + row(y + 1) * (down & 3);
  }

  Errors errors_at(int left, int top, const Prediction& motion) const {
    const io::Image& frame = scene_.picture.source->image;
    int beside = 0;
    for (int i = 0; i < kSide; ++i)
      beside += sample(frame, left + i, top - 1) + sample(frame, left - 1, top + i);
    Errors errors;
    for (int i = 0; std::int16_t& error : errors) {
      const int x = left + i % kSide, y = top + i / kSide;
      const auto from = [&](int list) { return predicted(list, motion[list], x, y); };
      const int first = motion[0].used() ? from(0) : (motion[1].used() ? from(1) : beside);
      const int second = motion[0].used() && motion[1].used() ? from(1) : first;
      error = static_cast<std::int16_t>(sample(frame, x, y) - (first + second + 16) / 32);
      ++i;
    }
    return errors;
  }

  const Scene& scene_;
  const Format& format_;
  int plane_;
  int shift_x_;
  int shift_y_;
  Size size_;
};

double bits_of(const Scene& scene, const Unit& unit, Rect part, const Mode& mode) {
  const Format& format = scene.picture.source->image.format;
  double bits = kModeBits[static_cast<std::size_t>(mode.kind)];
  const int planes = mode.kind == Kind::skip ? 0 : static_cast<int>(io::plane_count(format));
  for (int plane = 0; plane < planes; ++plane) {
    bits += io::with_sample_type(format, [&]<typename Sample>() {
      return PlaneBound<Sample>(scene, plane).bits_in(part, mode, unit.qp);
    });
  }
  return bits;
}

}  // namespace

double bits_at_most(const Scene& scene, const Coding& coding) {
  const Size size = scene.rules.size;
  double bits = kHeaderBits + kBitsOfARow * size.height / scene.rules.max_unit;
  for (const Unit& unit : coding.units) {
    if (unit.square.x >= size.width || unit.square.y >= size.height) continue;
    for (int i = 0; i < unit.parts(); ++i)
      bits += bits_of(scene, unit, unit.square.part(unit.shape, i), unit.mode_of(i));
  }
  return (coding.type == FrameType::key ? kKeyMargin : kMargin) * bits;
}

io::Image faded(const io::Image& image, io::BufferPool& pool) {
  const io::Canvas canvas = io::packed_copy(image, pool);
  const int grey = 1 << (image.format.depth - 1);
  for (std::size_t plane = 0; plane < io::plane_count(image.format); ++plane) {
    const io::PlaneShape shape = io::plane_shape(image.format, plane);
    io::with_sample_type(image.format, [&]<typename Sample>() {
      for (Sample& sample :
           std::span(io::row_of<Sample>(canvas.planes[plane], 0), shape.bytes() / sizeof(Sample))) {
        sample = static_cast<Sample>((sample + grey) / 2);
      }
    });
  }
  return canvas.image;
}

}  // namespace mvfield::encode
