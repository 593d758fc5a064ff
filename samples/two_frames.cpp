// Finds the motion between two frames, and builds the picture that it predicts.
#include <cstdio>

#include "footage.hpp"

int main() {
  const Luma before = film(0);
  const Luma now = film(1);

  const mvfield::Estimator estimator({.size = kSize}, {.preset = mvfield::Preset::balanced});
  const mvfield::Field field = estimator.estimate(
      {.frame = estimator.prepare(view_of(now)), .reference = estimator.prepare(view_of(before))});

  const mvfield::Block block = field.best().block(field.grid().count() / 2);
  std::printf("The block at (%d, %d) comes from (%+.2f, %+.2f) pixels away.\n", block.area.x,
              block.area.y, block.match.vector.x / 4.0, block.match.vector.y / 4.0);

  Luma predicted(now.size());
  mvfield::compensate(estimator.format(), field, view_of(before),
                      {{{.data = predicted.data(), .stride = kSize.width}}});
  double error = 0;
  for (std::size_t i = 0; i < now.size(); ++i) error += std::abs(now[i] - predicted[i]);
  error /= static_cast<double>(now.size());
  std::printf("The prediction is off by %.2f levels on average.\n", error);
  return error < 2 ? 0 : 1;
}
