// Gather and scatter: rectangles of planes to and from a pitched buffer, in host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "mvfield/geometry.hpp"

namespace mvfield {

/// A plane of samples. `Sample` is uint8_t or uint16_t, and const for a plane that is only read.
template <class Sample>
struct Plane {
  Sample* data = nullptr;
  std::ptrdiff_t stride = 0;  ///< In samples.
  Size size;

  constexpr Sample* row(int y) const { return data + y * stride; }
};

struct Tile {
  int x = 0;
  int y = 0;
  Size size{};  ///< All zero means the layout's tile size.
  int plane = 0;
  bool enabled = true;  ///< A tile that is switched off keeps its slot, and is not touched.

  /// The tile that starts `offset` samples after the first of a plane with a positive `stride`.
  static Tile at_offset(std::ptrdiff_t offset, std::ptrdiff_t stride, Size size = {},
                        int plane = 0);
};

/// Tile i starts at sample i * tile_stride of a buffer, and its rows are `pitch` samples apart.
struct TileLayout {
  Size tile;                       ///< The size of a slot, and of tiles that name none.
  std::ptrdiff_t pitch = 0;        ///< 0 means tile.width.
  std::ptrdiff_t tile_stride = 0;  ///< 0 means pitch * tile.height.

  constexpr std::ptrdiff_t row_step() const { return pitch != 0 ? pitch : tile.width; }
  constexpr std::ptrdiff_t tile_step() const {
    return tile_stride != 0 ? tile_stride : row_step() * tile.height;
  }
  /// The samples that a buffer needs for `count` tiles.
  constexpr std::size_t samples(std::size_t count) const {
    if (count == 0) return 0;
    return (count - 1) * tile_step() + (tile.height - 1) * row_step() + tile.width;
  }
};

/// What becomes of the part of a tile that lies outside its plane.
enum class Padding : std::uint8_t {
  extend,    ///< Gather repeats the nearest sample. Scatter drops the part.
  constant,  ///< Gather fills in a value. Scatter drops the part.
  none,      ///< The call throws InvalidArgument.
};

struct Border {
  Padding padding = Padding::extend;
  int value = 0;
};

/// Copies tiles into `buffer`. Everything is checked before anything is written.
template <class Sample>
void gather(std::span<const Plane<const Sample>> planes, std::span<const Tile> tiles,
            const TileLayout& layout, std::span<Sample> buffer, Border border = {});

/// The inverse of gather(). Where tiles overlap, the later one wins.
template <class Sample>
void scatter(std::span<const Sample> buffer, const TileLayout& layout, std::span<const Tile> tiles,
             std::span<const Plane<Sample>> planes, Border border = {});

/// Gathers into two buffers in turn, so that the next tiles load while these are in use.
template <class Sample>
class TileStream {
 public:
  /// `capacity` is the most tiles in one request. With `background` false, no thread is used.
  TileStream(const TileLayout& layout, std::size_t capacity, Border border = {},
             bool background = true);
  TileStream(const TileStream&) = delete;
  TileStream& operator=(const TileStream&) = delete;
  TileStream(TileStream&&) noexcept;
  TileStream& operator=(TileStream&&) noexcept;
  ~TileStream();

  /// Starts to load the idle buffer. The samples must stay unchanged until next() returns.
  void request(std::span<const Plane<const Sample>> planes, std::span<const Tile> tiles);
  /// Waits for the request. Its buffer stays valid until the second request after it.
  std::span<const Sample> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mvfield
