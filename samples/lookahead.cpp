// A lookahead that tracks the camera through a clip. Each frame is prepared once, and is searched
// while the next one is decoded.
#include <array>
#include <cstdio>

#include "footage.hpp"

int main() {
  constexpr int kFrames = 8;
  const mvfield::Estimator estimator({.size = kSize}, {.intra = true});

  // A frame's pixels must outlive its handle: two are being searched while a third is written.
  std::array<Luma, 3> pictures{film(0), film(1)};
  mvfield::Frame previous = estimator.prepare(view_of(pictures[0]));
  double travelled = 0;
  for (int n = 1; n < kFrames; ++n) {
    const mvfield::Pair pair{estimator.prepare(view_of(pictures[n % 3])), previous};
    mvfield::Field field;
    mvfield::Pending search = estimator.submit({&pair, 1}, {&field, 1});
    pictures[(n + 1) % 3] = film(n + 1);
    search.wait();

    const mvfield::GlobalMotion motion = mvfield::global_motion(field);
    std::printf("frame %d: pan (%+.2f, %+.2f), zoom %.4f\n", n, motion.pan_x, motion.pan_y,
                motion.zoom);
    travelled += motion.pan_x;
    previous = pair.frame;
  }
  return std::abs(travelled / (kFrames - 1) - kPan.x / 4.0) < 0.1 ? 0 : 1;
}
