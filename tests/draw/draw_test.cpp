#include "mvfield/draw.h"

#include <climits>
#include <cmath>

#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

constexpr Size kSize{101, 67};
constexpr std::array kDrawings{Drawing::arrows, Drawing::flow, Drawing::cost, Drawing::blocks,
                               Drawing::residual};

/// A surface whose planes are exactly as large as they must be, so that ASan sees a stray write.
class Sheet {
 public:
  explicit Sheet(const Format& format, ColourSpace space = ColourSpace::bt601) {
    MutablePicture planes{};
    for (int i = 0; i < 3; ++i) {
      const Size size = i == 0 ? format.size : format.chroma_size();
      const std::ptrdiff_t stride = std::ptrdiff_t{size.width} * format.sample_bytes() *
                                    (i > 0 && format.interleaved_chroma ? 2 : 1);
      storage_[i].resize(stride * size.height);
      planes[i] = {storage_[i].data(), stride};
    }
    surface = Surface::yuv(format, planes);
    surface.colour_space = space;
  }

  /// Of the pixel at (x, y), in 8-bit levels.
  double level(int component, int x, int y) const {
    const Format& format = surface.format;
    const auto [data, stride, step] = surface.components[component];
    if (component > 0) x >>= format.chroma_shift_x(), y >>= format.chroma_shift_y();
    const auto* row = static_cast<const std::uint8_t*>(data) + y * stride;
    const std::ptrdiff_t index = std::ptrdiff_t{x} * step;
    if (format.depth == 8) return row[index];
    const int sample = reinterpret_cast<const std::uint16_t*>(row)[index];
    return std::ldexp(sample, format.high_aligned ? -8 : 8 - format.depth);
  }

  std::array<double, 3> colour(int x, int y) const {
    return {level(0, x, y), level(1, x, y), level(2, x, y)};
  }

  /// The smallest rectangle that holds all pixels whose first component is not 0.
  Rect marked() const {
    int left = INT_MAX, top = INT_MAX, right = 0, bottom = 0;
    for (int y = 0; y < surface.format.size.height; ++y) {
      for (int x = 0; x < surface.format.size.width; ++x) {
        if (level(0, x, y) == 0) continue;
        left = std::min(left, x), right = std::max(right, x + 1);
        top = std::min(top, y), bottom = y + 1;
      }
    }
    return right == 0 ? Rect{} : Rect{left, top, right - left, bottom - top};
  }

  Surface surface;

 private:
  std::array<std::vector<std::uint8_t>, 3> storage_;
};

/// A search of content that moves by (x, y) pixels.
struct Shot {
  Rig rig;
  DrawInput input;

  explicit Shot(double x, double y, const Settings& settings = {}, const Format& format = {kSize},
                Rect region = {})
      : rig(format, settings) {
    const Scene scene{.motion = {-x, -y}};
    input = {rig.estimator.estimate({rig.prepare(scene, 1), rig.prepare(scene, 0), region}),
             rig.pictures[0].view().planes[0], rig.pictures[1].view().planes[0]};
  }

  void draw_on(const Surface& surface, const Style& style = {}) const {
    draw(rig.estimator.format(), input, surface, style);
  }
};

Sheet rgb_sheet() { return Sheet({kSize, 8, Chroma::yuv444}, ColourSpace::rgb); }

constexpr Style kPureFlow{.drawing = Drawing::flow, .scale = 32, .opacity = 1, .legend = false};

void expect_colour(const Sheet& sheet, int x, int y, std::array<double, 3> expected) {
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(sheet.level(i, x, y), expected[i], 1) << i;
}

TEST(Draw, FlowFollowsTheMiddleburyWheel) {
  const auto expect = [](const Shot& shot, std::array<double, 3> rgb) {
    const Sheet sheet = rgb_sheet();
    shot.draw_on(sheet.surface, kPureFlow);
    expect_colour(sheet, 50, 30, rgb);
  };
  expect(Shot(3, 0), {255, 0, 0});
  expect(Shot(0, 3), {255, 234, 0});
  expect(Shot(-3, 0), {0, 197, 255});
  expect(Shot(0, -3), {103, 0, 255});
  expect(Shot(0, 0), {255, 255, 255});
  Shot backwards(-3, 0);
  backwards.input.later_reference = true;
  expect(backwards, {255, 0, 0});
}

TEST(Draw, RedIsTheSameInEveryYuvFormat) {
  const Shot moving(3, 0);
  for (const Format& format : {Format{kSize, 8, Chroma::yuv420}, Format{kSize, 10, Chroma::yuv422},
                               Format{kSize, 16, Chroma::yuv444}, Format{kSize, 12, Chroma::yuv411},
                               Format::nv12(kSize), Format::p010(kSize)}) {
    const Sheet sheet(format);
    moving.draw_on(sheet.surface, kPureFlow);
    expect_colour(sheet, 50, 30, {81.5, 90.2, 240});
    // The last chroma sample of an odd picture has fewer pixels, and is still covered whole.
    moving.draw_on(sheet.surface, {.drawing = Drawing::flow, .min_length = 999, .opacity = 1});
    expect_colour(sheet, kSize.width - 1, kSize.height - 1, {235, 128, 128});
  }
}

TEST(Draw, HonoursMatrixRangeAndOpacity) {
  const Shot shot(3, 0);
  Sheet sheet({kSize, 8, Chroma::yuv444}, ColourSpace::bt709);
  shot.draw_on(sheet.surface, kPureFlow);
  expect_colour(sheet, 50, 30, {62.6, 102.3, 240});
  sheet.surface.colour_space = ColourSpace::bt2020;
  sheet.surface.full_range = true;
  shot.draw_on(sheet.surface, kPureFlow);
  expect_colour(sheet, 50, 30, {67, 92.4, 255});

  const Sheet black = rgb_sheet();
  Style faint = kPureFlow;
  faint.opacity = 0.25;
  shot.draw_on(black.surface, faint);
  expect_colour(black, 50, 30, {64, 0, 0});
}

TEST(Draw, PackedRgbEqualsPlanarAndKeepsAlpha) {
  const Shot shot(2, -3);
  for (const Drawing drawing : kDrawings) {
    const Sheet planar = rgb_sheet();
    shot.draw_on(planar.surface, {drawing});
    std::vector<std::array<std::uint8_t, 4>> pixels(std::size_t(kSize.width) * kSize.height,
                                                    {77, 0, 0, 0});
    // Bottom-up, for a negative stride.
    const MutablePlaneView plane{&pixels[pixels.size() - kSize.width], kSize.width * -4L};
    shot.draw_on(Surface::packed_rgb(kSize, plane, "abgr"), {drawing});
    for (int i = 0; const auto& [alpha, blue, green, red] : pixels) {
      ASSERT_EQ(planar.colour(i % kSize.width, kSize.height - 1 - i / kSize.width),
                (std::array<double, 3>{double(red), double(green), double(blue)}));
      ASSERT_EQ(alpha, 77);
      ++i;
    }
  }
}

TEST(Draw, EveryDrawingTakesEveryKindOfField) {
  for (const Size size : {kSize, Size{1, 1}, Size{330, 5}}) {
    for (const Settings& settings :
         {Settings{.partitions = true}, Settings{.preset = Preset::smooth},
          Settings{.block = Size{64, 4}, .metric = Metric::ssd, .chroma = true, .candidates = 2}}) {
      const Shot shot(2, 1, settings, Format::p010(size));
      for (const Drawing drawing : kDrawings) {
        const Sheet sheet(Format::p010(size));
        shot.draw_on(sheet.surface, {drawing});
        if ((drawing != Drawing::arrows && drawing != Drawing::flow) || size == kSize) {
          EXPECT_FALSE(sheet.marked().empty());
        }
      }
    }
  }
}

TEST(Draw, MapsKeepToARegion) {
  const Shot shot(2, 1, {}, {kSize}, {20, 20, 40, 20});
  for (const Drawing drawing : {Drawing::flow, Drawing::cost, Drawing::blocks, Drawing::residual}) {
    const Sheet sheet({kSize});
    shot.draw_on(sheet.surface, {drawing});
    EXPECT_EQ(sheet.marked(), (Rect{16, 16, 48, 32}));
  }
}

TEST(Draw, ScaledArrowsHaveTheVectorsLengthToTheQuarterPixel) {
  for (const double length : {3.0, 3.25, 3.5}) {
    const Shot shot(length, 0, {.block = Size{32, 32}}, {kSize}, {40, 40, 1, 1});
    ASSERT_EQ(shot.input.field.matches()[0].vector, pixels(-length, 0));
    const Sheet sheet = rgb_sheet();
    shot.draw_on(sheet.surface, {.scale = 8});
    EXPECT_EQ(sheet.marked().width, 8 * length);
    EXPECT_EQ(sheet.marked().x, 48 - 4 * length);
  }
}

TEST(Draw, ShortVectorsNoneAndNoOpacityLeaveThePictureAlone) {
  const Shot shot(2, 0, {}, {kSize}, {32, 16, 32, 32});
  for (const Style& style : {Style{.min_length = 2.25}, Style{Drawing::none},
                             Style{.drawing = Drawing::cost, .opacity = 0}}) {
    const Sheet sheet({kSize});
    shot.draw_on(sheet.surface, style);
    EXPECT_TRUE(sheet.marked().empty());
  }
}

TEST(Draw, TheResidualOfAPerfectMatchIsMidGrey) {
  const Shot shot(2, 1, {}, {kSize, 10});
  const Sheet sheet = rgb_sheet();
  shot.draw_on(sheet.surface, {Drawing::residual});
  for (int x = 16; x < 80; ++x) expect_colour(sheet, x, 30, {128, 128, 128});
}

TEST(Draw, CostIsHotterWhereTheMatchIsWorseAndHasAKey) {
  constexpr Format kLarge{{352, 160}};
  Rig rig(kLarge);
  const Image reference = render(kLarge, {}, 0);
  Image frame = reference;
  frame.luma().fill({32, 32, 16, 16}, 0);
  const DrawInput input{rig.estimate(frame, reference)};
  const Sheet with(kLarge), without(kLarge);
  draw(kLarge, input, with.surface, {Drawing::cost});
  draw(kLarge, input, without.surface, {.drawing = Drawing::cost, .legend = false});
  EXPECT_GT(with.level(0, 40, 40), with.level(0, 100, 40) + 100);
  EXPECT_GT(with.level(0, 330, 131), without.level(0, 330, 131) + 100);
}

TEST(Draw, OptionsRoundTripAndShareNoNameWithTheSearch) {
  Style style;
  for (const auto& [name, value] : {std::pair{"draw", "cost"},
                                    {"scale", "2.5"},
                                    {"min-length", "0.25"},
                                    {"opacity", "0.5"},
                                    {"spacing", "24"},
                                    {"legend", "0"}}) {
    set_option(style, name, value);
    EXPECT_EQ(get_option(style, name), value);
  }
  EXPECT_EQ(style, (Style{Drawing::cost, 2.5, 0.25, 0.5, 24, false}));
  for (const Option& option : draw_options()) {
    EXPECT_EQ(std::ranges::count(options(), option.name, &Option::name), 0);
  }
}

TEST(Draw, RefusesBadArgumentsBeforeDrawing) {
  Shot shot(2, 0);
  const Sheet sheet({kSize});
  expect_refusal("opacity", [&] { shot.draw_on(sheet.surface, {.opacity = 2}); });
  expect_refusal("scale", [&] { shot.draw_on(sheet.surface, {.scale = NAN}); });
  expect_refusal("101x67", [&] { shot.draw_on(Sheet(Format{{64, 64}}).surface); });
  expect_refusal("null", [&] { shot.draw_on(Surface::planar_rgb(kSize, {})); });
  expect_refusal("4:4:4", [&] { shot.draw_on(Sheet({kSize}, ColourSpace::rgb).surface); });
  expect_refusal("order", [&] { Surface::packed_rgb(kSize, {}, "rga"); });
  shot.input = {shot.input.field};
  expect_refusal("needs pixels", [&] { shot.draw_on(sheet.surface, {Drawing::residual}); });
  EXPECT_TRUE(sheet.marked().empty());
}

TEST(Draw, TheCInterfaceDrawsAndRefuses) {
  const Shot shot(3, 0);
  const mvfield_format grey{sizeof grey, kSize.width, kSize.height};
  mvfield_estimator* estimator = nullptr;
  ASSERT_EQ(mvfield_estimator_create(&grey, nullptr, &estimator), MVFIELD_OK);
  std::array<mvfield_frame*, 2> frames{};
  for (int i = 0; const PlaneView plane : {shot.input.frame, shot.input.reference}) {
    const mvfield_picture picture{sizeof picture, 0, {{plane.data, plane.stride}}};
    ASSERT_EQ(mvfield_prepare(estimator, &picture, &frames[i++]), MVFIELD_OK);
  }
  const mvfield_pair pair{sizeof pair, frames[0], frames[1]};
  mvfield_field* field = nullptr;
  ASSERT_EQ(mvfield_estimate(estimator, &pair, 1, &field), MVFIELD_OK);

  mvfield_style* style = nullptr;
  ASSERT_EQ(mvfield_style_create(&style), MVFIELD_OK);
  EXPECT_EQ(mvfield_style_set(style, "draw", "lines"), MVFIELD_INVALID_ARGUMENT);
  for (const Option& option : draw_options()) {
    const std::string name(option.name), value = get_option(kPureFlow, name);
    if (value.empty()) continue;
    EXPECT_EQ(mvfield_style_set(style, name.c_str(), value.c_str()), MVFIELD_OK);
  }
  const Sheet sheet = rgb_sheet();
  const mvfield_format rgb{sizeof rgb, kSize.width, kSize.height, 8, MVFIELD_CHROMA_444};
  mvfield_surface surface{sizeof surface, &rgb, {}, MVFIELD_COLOUR_RGB};
  const mvfield_draw_input input{sizeof input, field};
  EXPECT_EQ(mvfield_draw(&input, &surface, style), MVFIELD_INVALID_ARGUMENT);
  for (int i = 0; const Component& ours : sheet.surface.components) {
    surface.components[i++] = {ours.data, ours.stride};
  }
  EXPECT_EQ(mvfield_draw(&input, &surface, style), MVFIELD_OK);
  expect_colour(sheet, 50, 30, {255, 0, 0});

  mvfield_style_free(style);
  mvfield_field_free(field);
  std::ranges::for_each(frames, mvfield_frame_free);
  mvfield_estimator_free(estimator);
}

TEST(Arrows, DoNotStrayOverANoisySky) {
  Rig rig({kSize}, {.lambda = 0});
  const Field field = rig.estimate({.texture = Texture::flat, .noise = 6});
  const Sheet sheet({kSize, 8, Chroma::none});
  draw({kSize}, {field, rig.pictures[0].view().planes[0], rig.pictures[1].view().planes[0]},
       sheet.surface);
  EXPECT_LT(share_with(field, {}), 0.5);
  EXPECT_EQ(sheet.marked(), Rect{});
}

TEST(Legends, AreUprightWhenThePictureIsShownTurned) {
  constexpr Format kWide{{384, 288}, 8, Chroma::none}, kTall{{288, 384}, 8, Chroma::none};
  for (const Drawing drawing : {Drawing::arrows, Drawing::flow}) {
    const Sheet upright(kTall);
    Sheet turned(kWide);
    turned.surface.display = {0, 1, -1, 0};
    draw(kTall, Shot(0, 0, {}, kTall).input, upright.surface, {.drawing = drawing});
    draw(kWide, Shot(0, 0, {}, kWide).input, turned.surface, {.drawing = drawing});
    const Rect key = upright.marked();
    EXPECT_GT(std::min({key.x, key.y / 2, 4 * key.width}), 144);
    double worst = 0;
    for (int i = 0; i < 288 * 384; ++i) {
      const auto [y, x] = std::div(i, 288);
      worst = std::max(worst, std::abs(upright.level(0, x, y) - turned.level(0, y, 287 - x)));
    }
    EXPECT_LE(worst, 1);
  }
}

}  // namespace
}  // namespace mvfield::test
