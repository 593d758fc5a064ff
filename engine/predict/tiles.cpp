#include "mvfield/tiles.hpp"

#include <condition_variable>
#include <cstdlib>
#include <functional>
#include <limits>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/checks.hpp"
#include "kernels/cpu/tiles.hpp"
#include "mvfield/error.hpp"
#include "search/text.hpp"

namespace mvfield {
namespace {

Size size_of(const Tile& tile, const TileLayout& layout) {
  return tile.size == Size{} ? layout.tile : tile.size;
}

/// A tile that is far outside reads as one that is just outside, whose corners cannot overflow.
Rect area_of(const Tile& tile, const TileLayout& layout, Size plane) {
  const Size size = size_of(tile, layout);
  return {std::clamp(tile.x, -size.width, plane.width),
          std::clamp(tile.y, -size.height, plane.height), size.width, size.height};
}

void check_layout(const TileLayout& layout) {
  const auto [width, height] = layout.tile;
  if (std::min(width, height) < 1 || std::max(width, height) > kMaxPictureSide) {
    detail::reject("the layout's tile is {}x{}; each side must be 1 to {}", width, height,
                   kMaxPictureSide);
  }
  if (layout.row_step() < width || layout.tile_step() < width) {
    detail::reject("the layout's pitch and tile stride must each be 0, or at least {}", width);
  }
}

template <class Sample>
void check_plane(const Plane<Sample>& plane, int index) {
  const auto [width, height] = plane.size;
  if (plane.data != nullptr && width > 0 && height > 0 && std::abs(plane.stride) >= width) return;
  detail::reject(
      "plane {} is {}x{} with a stride of {}; it needs samples, and a stride of at least its width",
      index, width, height, plane.stride);
}

template <class Sample>
void check_tile(const Tile& tile, std::span<const Plane<Sample>> planes, const TileLayout& layout,
                Padding padding) {
  if (tile.plane < 0 || tile.plane >= std::ssize(planes)) {
    detail::reject("a tile names plane {}, but there are {}", tile.plane, planes.size());
  }
  check_plane(planes[tile.plane], tile.plane);
  const auto [width, height] = size_of(tile, layout);
  if (width < 1 || height < 1 || width > layout.tile.width || height > layout.tile.height) {
    detail::reject("a tile is {}x{}; it must be 1x1 to the layout's {}x{}", width, height,
                   layout.tile.width, layout.tile.height);
  }
  if (padding == Padding::none) {
    detail::check_inside("tile", {tile.x, tile.y, width, height}, planes[tile.plane].size);
  }
}

template <class Sample>
void check_all(std::span<const Plane<Sample>> planes, std::span<const Tile> tiles,
               const TileLayout& layout, std::size_t buffer_size, Border border) {
  check_layout(layout);
  if (buffer_size < layout.samples(tiles.size())) {
    detail::reject("the buffer has {} samples; {} tiles need {}", buffer_size, tiles.size(),
                   layout.samples(tiles.size()));
  }
  constexpr int kPeak = std::numeric_limits<Sample>::max();
  if (border.value < 0 || border.value > kPeak) {
    detail::reject("the border's value is {}; it must be 0 to {}", border.value, kPeak);
  }
  for (const Tile& tile : tiles) {
    if (tile.enabled) check_tile(tile, planes, layout, border.padding);
  }
}

template <class Sample>
kernels::cpu::Rows<Sample> slot_of(std::span<Sample> buffer, const TileLayout& layout,
                                   std::size_t index) {
  return {&buffer[index * layout.tile_step()], layout.row_step()};
}

template <class Sample>
void gather_checked(std::span<const Plane<const Sample>> planes, std::span<const Tile> tiles,
                    const TileLayout& layout, std::span<Sample> buffer, Border border) {
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    if (!tiles[i].enabled) continue;
    const Plane<const Sample>& plane = planes[tiles[i].plane];
    kernels::cpu::gather_tile({plane.data, plane.stride, plane.size},
                              {border.padding == Padding::constant, border.value},
                              area_of(tiles[i], layout, plane.size), slot_of(buffer, layout, i));
  }
}

}  // namespace

Tile Tile::at_offset(std::ptrdiff_t offset, std::ptrdiff_t stride, Size size, int plane) {
  if (offset < 0 || stride < 1 || std::max(offset / stride, offset % stride) > INT32_MAX) {
    detail::reject("offset {} with a stride of {} names no sample; give coordinates instead",
                   offset, stride);
  }
  return {static_cast<int>(offset % stride), static_cast<int>(offset / stride), size, plane};
}

template <class Sample>
void gather(std::span<const Plane<const Sample>> planes, std::span<const Tile> tiles,
            const TileLayout& layout, std::span<Sample> buffer, Border border) {
  check_all(planes, tiles, layout, buffer.size(), border);
  gather_checked(planes, tiles, layout, buffer, border);
}

template <class Sample>
void scatter(std::span<const Sample> buffer, const TileLayout& layout, std::span<const Tile> tiles,
             std::span<const Plane<Sample>> planes, Border border) {
  check_all(planes, tiles, layout, buffer.size(), border);
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    if (!tiles[i].enabled) continue;
    const Plane<Sample>& plane = planes[tiles[i].plane];
    kernels::cpu::scatter_tile<Sample>(slot_of(buffer, layout, i),
                                       area_of(tiles[i], layout, plane.size),
                                       {plane.data, plane.stride}, plane.size);
  }
}

template <class Sample>
struct TileStream<Sample>::State {
  TileLayout layout;
  std::size_t capacity = 0;
  Border border;
  std::vector<Sample> buffers[2]{};
  int newest = 0;
  bool requested = false;
  std::vector<Plane<const Sample>> planes{};
  std::vector<Tile> tiles{};

  std::mutex mutex{};
  std::condition_variable_any changed{};
  bool loading = false;
  std::jthread loader{};  ///< Last, so that it ends before all that it uses.

  void load() { gather_checked<Sample>(planes, tiles, layout, buffers[newest], border); }

  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    while (changed.wait(lock, stop, [&] { return loading; })) {
      load();
      loading = false;
      changed.notify_all();
    }
  }
};

template <class Sample>
TileStream<Sample>::TileStream(const TileLayout& layout, std::size_t capacity, Border border,
                               bool background)
    : state_(new State{layout, capacity, border}) {
  check_layout(layout);
  for (std::vector<Sample>& buffer : state_->buffers) buffer.resize(layout.samples(capacity));
  if (background) state_->loader = std::jthread(std::bind_front(&State::serve, state_.get()));
}

template <class Sample>
TileStream<Sample>::TileStream(TileStream&&) noexcept = default;
template <class Sample>
TileStream<Sample>& TileStream<Sample>::operator=(TileStream&&) noexcept = default;
template <class Sample>
TileStream<Sample>::~TileStream() = default;

template <class Sample>
void TileStream<Sample>::request(std::span<const Plane<const Sample>> planes,
                                 std::span<const Tile> tiles) {
  State& state = *state_;
  if (state.requested) throw InvalidArgument("a request is still open; call next() first");
  if (tiles.size() > state.capacity) {
    detail::reject("{} tiles were requested; the stream's capacity is {}", tiles.size(),
                   state.capacity);
  }
  check_all(planes, tiles, state.layout, state.buffers[0].size(), state.border);
  state.planes.assign(planes.begin(), planes.end());
  state.tiles.assign(tiles.begin(), tiles.end());
  state.newest ^= 1;
  state.requested = true;
  if (!state.loader.joinable()) return state.load();
  const std::lock_guard lock(state.mutex);
  state.loading = true;
  state.changed.notify_all();
}

template <class Sample>
std::span<const Sample> TileStream<Sample>::next() {
  State& state = *state_;
  if (!state.requested) throw InvalidArgument("no tiles are on their way; call request() first");
  std::unique_lock lock(state.mutex);
  state.changed.wait(lock, [&] { return !state.loading; });
  state.requested = false;
  return {state.buffers[state.newest].data(), state.layout.samples(state.tiles.size())};
}

template void gather(std::span<const Plane<const std::uint8_t>>, std::span<const Tile>,
                     const TileLayout&, std::span<std::uint8_t>, Border);
template void gather(std::span<const Plane<const std::uint16_t>>, std::span<const Tile>,
                     const TileLayout&, std::span<std::uint16_t>, Border);
template void scatter(std::span<const std::uint8_t>, const TileLayout&, std::span<const Tile>,
                      std::span<const Plane<std::uint8_t>>, Border);
template void scatter(std::span<const std::uint16_t>, const TileLayout&, std::span<const Tile>,
                      std::span<const Plane<std::uint16_t>>, Border);
template class TileStream<std::uint8_t>;
template class TileStream<std::uint16_t>;

}  // namespace mvfield
