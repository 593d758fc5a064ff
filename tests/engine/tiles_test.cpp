#include <numeric>

#include "tests/support/random.hpp"
#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

using Bytes = std::vector<std::uint8_t>;

/// 0 1 2 3 / 4 5 6 7 / 8 9 10 11
struct SmallPlane {
  Bytes samples = Bytes(12);
  Plane<const std::uint8_t> plane{samples.data(), 4, {4, 3}};

  SmallPlane() { std::iota(samples.begin(), samples.end(), 0); }

  Bytes gathered(const std::vector<Tile>& tiles, TileLayout layout, Border border = {}) const {
    Bytes buffer(layout.samples(tiles.size()), 99);
    gather<std::uint8_t>({&plane, 1}, tiles, layout, buffer, border);
    return buffer;
  }
};

TEST(Gather, PadsBeyondThePlane) {
  const SmallPlane small;
  EXPECT_EQ(small.gathered({{-1, 2}}, {{3, 2}}), (Bytes{8, 8, 9, 8, 8, 9}));
  EXPECT_EQ(small.gathered({{2, -1}}, {{3, 2}}, {Padding::constant, 77}),
            (Bytes{77, 77, 77, 2, 3, 77}));
  EXPECT_EQ(small.gathered({{INT32_MAX, INT32_MIN}}, {{2, 2}}), Bytes(4, 3));
}

TEST(Gather, LeavesGapsAndSwitchedOffTilesAlone) {
  const std::vector<Tile> tiles{
      Tile::at_offset(6, 4), {.plane = 9, .enabled = false}, {1, 2, {1, 1}}};
  EXPECT_EQ(SmallPlane().gathered(tiles, {.tile = {2, 1}, .tile_stride = 3}),
            (Bytes{6, 7, 99, 99, 99, 99, 9, 99}));
}

TEST(Gather, LaysTilesSideBySide) {
  EXPECT_EQ(SmallPlane().gathered({{2, 1}, {0, 0}}, {{2, 2}, 4, 2}),
            (Bytes{6, 7, 0, 1, 10, 11, 4, 5}));
}

template <class Sample>
Plane<Sample> plane_of(const Picture& picture, int index) {
  const MutablePlaneView view = picture.mutable_planes()[index];
  return {static_cast<Sample*>(view.data), view.stride / std::ptrdiff_t{sizeof(Sample)},
          picture.image().planes[index].size};
}

/// Gathers random tiles from one picture, and scatters them to the same places of another.
template <class Sample>
void expect_round_trip(Layout memory) {
  const Format format{{37, 21}, 8 * sizeof(Sample), Chroma::yuv420};
  const Picture from(render(format, {.texture = Texture::noise}, 0), memory);
  const Picture to(Image(format), memory);
  const TileLayout layout{{9, 7}, 11, 80};
  Random random(1);
  std::vector<Tile> tiles(40);
  for (Tile& tile : tiles) {
    tile = {random.between(-12, 40),
            random.between(-9, 24),
            {random.between(1, 9), random.between(1, 7)},
            random.between(0, 1)};
  }
  std::vector<Sample> buffer(layout.samples(tiles.size()));
  gather<Sample>(std::array{plane_of<const Sample>(from, 0), plane_of<const Sample>(from, 1)},
                 tiles, layout, buffer);
  scatter<Sample>(buffer, layout, tiles,
                  std::array{plane_of<Sample>(to, 0), plane_of<Sample>(to, 1)});

  Image expected(format);
  for (std::size_t slot = 0; slot < tiles.size(); ++slot) {
    const Tile& tile = tiles[slot];
    const Samples& source = from.image().planes[tile.plane];
    for (int i = 0; i < tile.size.width * tile.size.height; ++i) {
      const auto [y, x] = std::div(i, tile.size.width);
      const int value = source.at(std::clamp(tile.x + x, 0, source.size.width - 1),
                                  std::clamp(tile.y + y, 0, source.size.height - 1));
      ASSERT_EQ(buffer[slot * 80 + std::size_t(y * 11 + x)], value);
      expected.planes[tile.plane].fill({tile.x + x, tile.y + y, 1, 1}, value);
    }
  }
  EXPECT_TRUE(to.read().planes == expected.planes);
}

TEST(Scatter, UndoesGatherBetweenGuardPages) {
  for (const Layout layout : {Layout{}, Layout{Stride::negative, false}, Layout{Stride::fenced}}) {
    expect_round_trip<std::uint8_t>(layout);
    expect_round_trip<std::uint16_t>(layout);
  }
}

TEST(Scatter, LetsTheLaterTileWin) {
  Bytes samples(4);
  const Plane<std::uint8_t> plane{samples.data(), 4, {4, 1}};
  scatter<std::uint8_t>(Bytes{1, 2, 3, 4}, {{2, 1}}, std::vector<Tile>{{1, 0}, {0, 0}},
                        {&plane, 1});
  EXPECT_EQ(samples, (Bytes{3, 4, 2, 0}));
}

TEST(Gather, ChecksEverythingBeforeItWrites) {
  const SmallPlane small;
  Bytes buffer(8, 99);
  const auto refuses = [&](const char* words, Tile second, TileLayout layout = {{2, 2}},
                           Border border = {}) {
    expect_refusal(words, [&] {
      gather<std::uint8_t>({&small.plane, 1}, std::array{Tile{}, second}, layout, buffer, border);
    });
  };
  refuses("2x2 at (3, 0) is not within the 4x3", {3, 0}, {{2, 2}}, {Padding::none});
  refuses("names plane 1, but there are 1", {.plane = 1});
  refuses("a tile is 3x1", {.size = {3, 1}});
  refuses("has 8 samples; 2 tiles need 12", {}, {{3, 2}});
  refuses("the layout's tile is 0x0", {}, {});
  refuses("at least 2", {}, {{2, 2}, 1});
  refuses("must be 0 to 255", {}, {{2, 2}}, {Padding::constant, 256});
  expect_refusal("needs samples", [&] {
    gather<std::uint8_t>(std::array<Plane<const std::uint8_t>, 1>{}, std::array{Tile{}}, {{2, 2}},
                         buffer);
  });
  expect_refusal("names no sample", [] { Tile::at_offset(5, -4); });
  EXPECT_EQ(buffer, Bytes(8, 99));
}

TEST(TileStream, KeepsOneBufferWhileItLoadsTheOther) {
  const SmallPlane small;
  for (const bool background : {false, true}) {
    TileStream<std::uint8_t> stream({{2, 1}}, 2, {}, background);
    const auto request = [&](int turn) {
      stream.request({&small.plane, 1}, std::array{Tile{turn % 3, turn % 2}});
    };
    request(0);
    for (int turn = 0; turn < 50; ++turn) {
      const std::span<const std::uint8_t> tiles = stream.next();
      request(turn + 1);
      EXPECT_EQ(Bytes(tiles.begin(), tiles.end()),
                small.gathered({{turn % 3, turn % 2}}, {{2, 1}}));
    }
  }
}

TEST(TileStream, RefusesCallsOutOfTurn) {
  const SmallPlane small;
  TileStream<std::uint8_t> stream({{2, 1}}, 1);
  expect_refusal("call request() first", [&] { stream.next(); });
  expect_refusal("capacity is 1",
                 [&] { stream.request({&small.plane, 1}, std::array<Tile, 2>{}); });
  stream.request({&small.plane, 1}, {});
  expect_refusal("call next() first", [&] { stream.request({&small.plane, 1}, {}); });
}

}  // namespace
}  // namespace mvfield::test
