// A lookahead that tracks the camera through a clip. The sequence searches in batches, while the
// next frames are decoded.
#include <cstdio>

#include "footage.hpp"

int main() {
  constexpr int kFrames = 8;
  mvfield::Sequence sequence({.intra = true});

  double travelled = 0;
  const auto follow_camera = [&] {
    while (const auto result = sequence.take()) {
      if (result->references.empty()) continue;  // The first frame has none before it.
      const mvfield::GlobalMotion motion = mvfield::global_motion(result->references[0].field);
      std::printf("frame %d: pan (%+.2f, %+.2f), zoom %.4f\n",
                  static_cast<int>(result->frame->number), motion.pan_x, motion.pan_y, motion.zoom);
      travelled += motion.pan_x;
    }
  };

  for (int n = 0; n < kFrames; ++n) {
    // With an owner, the pixels are searched where they lie. Without one, they would be copied.
    const auto luma = std::make_shared<Luma>(film(n));
    sequence.push({.format = {kSize}, .picture = view_of(*luma), .owner = luma});
    follow_camera();
  }
  sequence.finish();
  follow_camera();
  return std::abs(travelled / (kFrames - 1) - kPan.x / 4.0) < 0.1 ? 0 : 1;
}
