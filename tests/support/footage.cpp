#include "tests/support/footage.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/support/random.hpp"

namespace mvfield::test {
namespace {

struct Point {
  double x;
  double y;
};

/// From 0 to 1.
double lattice(std::uint64_t seed, double x, double y) {
  const auto column = static_cast<std::uint64_t>(static_cast<std::int64_t>(x));
  const auto row = static_cast<std::uint64_t>(static_cast<std::int64_t>(y));
  const std::uint64_t bits =
      scramble(seed + column * 0x9e3779b97f4a7c15 + row * 0xc2b2ae3d27d4eb4f);
  return static_cast<double>(static_cast<std::uint32_t>(bits)) * 0x1p-32;
}

/// Smooth hills from -0.5 to 0.5, about `size` pixels apart.
double hills(std::uint64_t seed, Point p, double size) {
  // A slanted lattice keeps its lines off those of the pixels.
  const Point q{(0.8 * p.x + 0.6 * p.y) / size, (0.8 * p.y - 0.6 * p.x) / size};
  const double x = std::floor(q.x);
  const double y = std::floor(q.y);
  const auto blend = [](double a, double b, double t) { return a + (b - a) * t * t * (3 - 2 * t); };
  return blend(blend(lattice(seed, x, y), lattice(seed, x + 1, y), q.x - x),
               blend(lattice(seed, x, y + 1), lattice(seed, x + 1, y + 1), q.x - x), q.y - y) -
         0.5;
}

double natural(std::uint64_t seed, Point p) {
  return 0.5 + 0.35 * hills(seed, p, 48) + 0.3 * hills(seed + 1, p, 18) +
         0.2 * hills(seed + 2, p, 7) + 0.15 * hills(seed + 3, p, 3);
}

double patchy(std::uint64_t seed, Point p) {
  const double kind = lattice(seed + 4, std::floor(p.x / 40), std::floor(p.y / 28));
  if (kind < 0.15) return 0;
  if (kind < 0.25) return 1;
  return kind < 0.4 ? 0.4 : natural(seed, p);
}

double brightness(Texture texture, std::uint64_t seed, Point p) {
  const double x = std::floor(p.x);
  const double y = std::floor(p.y);
  switch (texture) {
    case Texture::natural: return natural(seed, p);
    case Texture::gentle: return 0.5 + 0.5 * hills(seed, p, 30) + 0.5 * hills(seed + 1, p, 17);
    case Texture::patchy: return patchy(seed, p);
    case Texture::flat: return static_cast<double>(seed % 3) / 2;
    case Texture::stripes:
      return lattice(seed, x - 4 * std::floor(x / 4), y - 6 * std::floor(y / 6));
    case Texture::noise: return lattice(seed, x, y);
    default: return std::round(lattice(seed, x, y));
  }
}

/// Takes the points of a frame to those of frame 0.
class Camera {
 public:
  Camera(Size picture, const Motion& motion, int frame)
      : centre_{(picture.width - 1) / 2.0, (picture.height - 1) / 2.0} {
    const double angle = motion.rotation * std::numbers::pi / 180;
    const Point step{motion.zoom * std::cos(angle), motion.zoom * std::sin(angle)};
    for (int i = 0; i < frame; ++i) {
      const Point pan = turned({motion.pan_x, motion.pan_y});
      pan_ = {pan_.x + pan.x, pan_.y + pan.y};
      turn_ = turned(step);
    }
  }

  Point operator()(Point p) const {
    const Point q = turned({p.x - centre_.x, p.y - centre_.y});
    return {centre_.x + q.x + pan_.x, centre_.y + q.y + pan_.y};
  }

 private:
  Point turned(Point p) const {
    return {turn_.x * p.x - turn_.y * p.y, turn_.y * p.x + turn_.x * p.y};
  }

  Point centre_;
  Point turn_{1, 0};
  Point pan_{0, 0};
};

double seen(const Scene& scene, const Camera& camera, std::uint64_t seed, int frame, Point p) {
  for (std::uint64_t own = seed; const Sprite& sprite : scene.sprites) {
    own = scramble(own + 1);
    const Point q{p.x + frame * sprite.pan_x, p.y + frame * sprite.pan_y};
    const Rect area = sprite.area;
    if (q.x >= area.x && q.x < area.right() && q.y >= area.y && q.y < area.bottom()) {
      return natural(own, q);
    }
  }
  return brightness(scene.texture, seed, camera(p));
}

void render_plane(Image& image, int plane, const Scene& scene, int frame) {
  const Format& format = image.format;
  const Camera camera(format.size, scene.motion, frame);
  const std::uint64_t seed = scramble(scene.seed * 3 + plane + 1);
  const int shift_x = plane > 0 ? format.chroma_shift_x() : 0;
  const int shift_y = plane > 0 ? format.chroma_shift_y() : 0;
  const double gain = image.peak() * (plane > 0 ? 1 : 1 - frame * scene.fade);
  const int noise = scene.noise << (format.depth - 8);
  Random random(seed + frame);
  Samples& samples = image.planes[plane];
  for (int y = 0; y < samples.size.height; ++y) {
    for (int x = 0; x < samples.size.width; ++x) {
      const Point p{static_cast<double>(x << shift_x), static_cast<double>(y << shift_y)};
      const auto value = static_cast<int>(std::lround(gain * seen(scene, camera, seed, frame, p)));
      samples.at(x, y) = std::clamp(value + random.between(-noise, noise), 0, image.peak());
    }
  }
}

}  // namespace

Image render(const Format& format, const Scene& scene, int frame) {
  Image image(format);
  for (int plane = 0; plane < 3; ++plane) render_plane(image, plane, scene, frame);
  const auto [width, height] = format.size;
  image.luma().fill({0, 0, width, scene.letterbox}, 0);
  image.luma().fill({0, height - scene.letterbox, width, scene.letterbox}, 0);
  return image;
}

Samples random_mask(Size size, std::uint64_t seed) {
  Random random(seed);
  Samples mask(size);
  for (int i = random.between(1, 4); i > 0; --i) {
    const Rect area{random.between(-4, size.width - 1), random.between(-4, size.height - 1),
                    random.between(1, 8 + size.width / 2), random.between(1, 8 + size.height / 2)};
    mask.fill(area, random.pick({1, 2, 128, 255}));
  }
  const int speckles = random.pick({0, 0, 1, 30});
  for (int& value : mask.values) value = random.percent(speckles) ? random.between(1, 255) : value;
  return mask;
}

}  // namespace mvfield::test
