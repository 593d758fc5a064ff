#include "tools/me-encode/decide/quarter_planes.hpp"

namespace mvfield::encode {

// The method has no pyramid, so a frame costs nothing to prepare.
Estimator QuarterPlanes::predictor_for(Size coded) {
  const auto bordered = [](int side) { return (side + 2 * kBorder + kTile - 1) / kTile * kTile; };
  // An odd number of tiles keeps a block's rows out of each other's place in the cache.
  return Estimator({{bordered(coded.width) | kTile, bordered(coded.height)}},
                   {.method = Method::ds, .filter = Filter::hevc},
                   {.backend = Backend::cpu, .threads = 1});
}

QuarterPlanes::QuarterPlanes(const Estimator& predictor, const io::Image& picture, bool exact,
                             io::BufferPool& lumas, io::BufferPool& fractions)
    : predictor_(predictor),
      exact_(exact),
      size_(predictor.format().size),
      luma_(copy_luma(picture, size_, lumas, kBorder)),
      frame_(predictor.prepare(luma_.view)),
      fractions_(io::make_canvas({{size_.width, 15 * size_.height}}, fractions).image),
      states_(std::size_t{16} * (size_.width / kTile) * (size_.height / kTile)) {}

void QuarterPlanes::make_tile(int phase, int column, int row) const {
  std::atomic<State>& state = state_of(phase, column, row);
  if (State seen = kEmpty; !state.compare_exchange_strong(seen, kBusy)) return state.wait(kBusy);
  const Rect area{column * kTile, row * kTile, kTile, kTile};
  auto* to =
      const_cast<std::uint8_t*>(plane(phase)) + std::ptrdiff_t{area.y} * size_.width + area.x;
  const mvfield::Prediction tile{
      area,
      {static_cast<std::int16_t>(phase % 4), static_cast<std::int16_t>(phase / 4)},
      {{{to, size_.width}}}};
  predictor_.predict(frame_, {&tile, 1});
  state.store(kReady, std::memory_order_release);
  state.notify_all();
}

}  // namespace mvfield::encode
