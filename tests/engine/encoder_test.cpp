// What an encoder asks of the library beyond a plain search.
#include "tests/support/random.hpp"
#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

constexpr Format kSmallFormat{{160, 96}};

struct OwnBlock {
  Rect area;
  Vector vectors[2];
};

OwnBlock random_block(Size picture, Random& random) {
  const Size size{random.pick({4, 8, 16, 64, random.between(1, 64)}),
                  random.pick({4, 16, random.between(1, 64)})};
  const int reach = random.pick({3, 40, 600});
  const auto vector = [&] {
    return pixels(random.between(-reach, reach) / 4.0, random.between(-reach, reach) / 4.0);
  };
  return {{random.between(0, picture.width - size.width),
           random.between(0, picture.height - size.height), size.width, size.height},
          {vector(), vector()}};
}

/// The part of each plane that belongs to a block.
std::array<Rect, 3> parts_of(Rect luma, const Format& format) {
  const auto up = [](int value, int shift) { return (value + (1 << shift) - 1) >> shift; };
  const int x = up(luma.x, format.chroma_shift_x());
  const int y = up(luma.y, format.chroma_shift_y());
  const Rect chroma{x, y, up(luma.right(), format.chroma_shift_x()) - x,
                    up(luma.bottom(), format.chroma_shift_y()) - y};
  return {luma, chroma, chroma};
}

void check_prediction(const Format& format, const Settings& settings, const Execution& execution,
                      Random& random) {
  Rig rig(format, settings, execution);
  const Image images[] = {render(format, {.seed = 1}, 0), render(format, {.seed = 2}, 0)};
  const Frame frames[] = {rig.prepare(images[0]), rig.prepare(images[1])};
  const Oracle oracle(format, settings);
  for (int turn = 0; turn < 6; ++turn) {
    const auto [area, vectors] = random_block(format.size, random);
    const std::array parts = parts_of(area, format);
    const Picture output{Image(format)};
    Prediction block{area, vectors[0], output.mutable_planes()};
    for (int i = 0; i < (format.interleaved_chroma ? 2 : 3); ++i) {
      const int step = format.sample_bytes() * (i > 0 && format.interleaved_chroma ? 2 : 1);
      block.to[i].data = static_cast<char*>(block.to[i].data) + parts[i].y * block.to[i].stride +
                         std::ptrdiff_t{parts[i].x} * step;
    }
    const Weight weight = turn % 3 == 0 ? Weight{80, -9} : Weight{};
    std::vector<Source> sources{{images[0], vectors[0], weight}};
    if (turn % 2 == 0) {
      rig.estimator.predict(frames[0], {&block, 1}, weight);
    } else {
      rig.estimator.predict(frames[0], {&block, 1}, weight, {frames[1], {&vectors[1], 1}, {60, 3}});
      sources.push_back({images[1], vectors[1], {60, 3}});
    }
    Image expected(format);
    for (int plane = 0; plane < 3; ++plane) {
      for (int y = parts[plane].y; y < parts[plane].bottom(); ++y) {
        for (int x = parts[plane].x; x < parts[plane].right(); ++x) {
          expected.planes[plane].at(x, y) =
              oracle.predict(sources, plane, x, y, {area.width, area.height});
        }
      }
    }
    ASSERT_TRUE(output.read().planes == expected.planes) << describe(Block{area, {vectors[0]}});
  }
}

TEST(Predict, GivesTheCodecsSamplesAndTouchesNoOthers) {
  Random random(5);
  constexpr Size kSize{90, 70};
  for (const Format& format : {Format{kSize, 8, Chroma::yuv420}, Format{kSize, 10, Chroma::yuv422},
                               Format::nv12(kSize), Format::p010(kSize)}) {
    for (const Filter filter : {Filter::h264, Filter::hevc, Filter::av1}) {
      const Settings settings{.filter = filter,
                              .edge = random.pick({Edge::extend, Edge::constant})};
      for (const Execution& execution : {kOneThread, kReference}) {
        check_prediction(format, settings, execution, random);
      }
    }
  }
}

TEST(Predict, RefusesWhatItCannotWrite) {
  Rig rig({{64, 64}, 8, Chroma::yuv420});
  const Frame frame = rig.prepare({}, 0);
  std::uint8_t samples[256];
  const auto refuses = [&](const char* words, const Prediction& block) {
    expect_refusal(words, [&] { rig.estimator.predict(frame, {&block, 1}); });
  };
  refuses("is not within", {{56, 0, 16, 16}, {}, {{{samples, 16}}}});
  refuses("stride is 8", {{0, 0, 16, 16}, {}, {{{samples, 8}}}});
  const Prediction block{{0, 0, 16, 16}, {}, {{{samples, 16}}}};
  expect_refusal("0 second vectors",
                 [&] { rig.estimator.predict(frame, {&block, 1}, {}, {frame}); });
}

// Noise has no slope to follow, so only a seed leads to its motion.
TEST(Seeds, AreScaledByDistance) {
  const Scene scene{.texture = Texture::noise, .motion = {6, -4}};
  Rig exhaustive(kSmallFormat, {.method = Method::full, .range = 8, .subpel = 1});
  const Field near = exhaustive.estimate(scene);
  Rig rig(kSmallFormat, {.preset = Preset::fast, .method = Method::ds});
  for (const int distance : {1, 3, -2}) {
    Pair pair{rig.prepare(scene, 3), rig.prepare(scene, 3 - distance)};
    const Vector truth = pixels(6 * distance, -4 * distance);
    EXPECT_LT(share_with(rig.estimator.estimate(pair), truth), 0.3);
    const mvfield::Seeds seeds{near, distance, 1};
    pair.seeds = {&seeds, 1};
    const Field field = rig.estimator.estimate(pair);
    EXPECT_GT(share_with(field, truth), 0.7) << distance;
    EXPECT_EQ(field.skipped_hints(), 0);
  }
}

TEST(Pairs, RefuseInputsThatConflict) {
  Rig rig(kSmallFormat, {.fades = true});
  const auto [frame, reference] = std::pair(rig.prepare({}, 1), rig.prepare({}, 0));
  const auto refuses = [&](const char* words, const Pair& pair) {
    expect_refusal(words, [&] { rig.estimator.estimate(pair); });
  };
  const std::vector<std::uint16_t> values(rig.estimator.grid().count());
  refuses("switch off fades", {.frame = frame, .reference = reference, .weight = {60, 0}});
  refuses("give only one",
          {.frame = frame, .reference = reference, .lambdas = values, .vector_costs = values});
  const mvfield::Seeds seeds[] = {{rig.estimator.estimate({frame, reference}), 1, 0},
                                  {Rig({{32, 32}}, {}).estimate({})}};
  refuses("field_distance", {.frame = frame, .reference = reference, .seeds = {seeds, 1}});
  refuses("32x32 picture", {.frame = frame, .reference = reference, .seeds = {seeds + 1, 1}});
}

TEST(Frames, ServeEveryEstimatorOfTheirFormat) {
  const Format format{{160, 96}, 10, Chroma::yuv420};
  const Scene scene{.motion = {3.25, -2}, .noise = 2};
  const Settings all[] = {
      {}, {.method = Method::ds}, {.edge = Edge::constant}, {.chroma = true}, {.top_8_bits = true}};
  for (const Settings& maker : all) {
    Rig first(format, maker);
    const Pair pair = first.pair(scene);
    for (const Settings& user : all) {
      Rig second(format, user);
      const Field shared = second.estimator.estimate(pair);
      EXPECT_EQ(copy_of(shared).layers, copy_of(second.estimate(scene)).layers);
    }
  }
}

TEST(Frames, ThatAreSharedShowTheRowsThatAreReady) {
  const Scene scene{.motion = {1, 2}};
  Picture picture(render(kSmallFormat, scene, 1));
  const Estimator maker(kSmallFormat, {.method = Method::ds}, kOneThread);
  const Frame frame = maker.prepare_by_rows(picture.view());
  Rig user(kSmallFormat, {.range = 8});
  Pair pair{frame, user.prepare(scene, 0), {0, 0, 160, 16}};
  expect_refusal("0 ready", [&] { user.estimator.estimate(pair); });
  for (const Rect region : {pair.region, Rect{}}) {
    pair.region = region;
    maker.rows_ready(frame, user.estimator.rows_needed(region));
    EXPECT_GT(share_with(user.estimator.estimate(pair), pixels(1, 2)), 0.9);
  }
}

TEST(Trees, StartAtTheirRoot) {
  for (const auto& [root, layers] : {std::pair{16, 4}, {32, 7}, {64, 10}}) {
    const Field field = Rig(kSmallFormat, {.block = Size{root, root}, .partitions = true})
                            .estimate({.motion = {2, 1, 1.06}, .noise = 2});
    EXPECT_EQ(field.layer_count(), layers);
    EXPECT_EQ(field.grid().block, (Size{root, root}));
    Samples covered(kSmallFormat.size);
    int samples = 0;
    for (const Block& block : field.split()) {
      covered.fill(block.area, 1);
      samples += block.area.width * block.area.height;
      EXPECT_LE(std::max(block.area.width, block.area.height), root);
    }
    EXPECT_EQ(covered, Samples(kSmallFormat.size, 1));
    EXPECT_EQ(samples, 160 * 96);
  }
}

TEST(Layers, GiveTheirVectorsPacked) {
  const Field field = Rig(kSmallFormat).estimate({.motion = {2, 1, 1.06}});
  std::vector<Vector> vectors(field.matches().size());
  field.best().copy_vectors(vectors);
  EXPECT_TRUE(std::ranges::equal(vectors, field.matches(), {}, {}, &Match::vector));
  expect_refusal("there must be 60", [&] { field.best().copy_vectors({vectors.data(), 3}); });
}

TEST(Logs, NameTheBackEndAndAnySlowPath) {
  std::string lines;
  Execution execution{.expected_pairs = 1};
  execution.log = {[](void* to, int level, const char* line) {
                     *static_cast<std::string*>(to) += std::to_string(level) + " " + line + "\n";
                   },
                   &lines};
  const Estimator estimator({{64, 64}, 16}, {.metric = Metric::satd}, execution);
  EXPECT_TRUE(lines.starts_with("0 cpu (")) << lines;
  EXPECT_TRUE(lines.ends_with("before a GPU could start\n1 " + estimator.slow_path() + "\n"))
      << lines;
}

TEST(Version, OfTheHeadersIsThatOfTheLibrary) {
  const auto [major, rest] = std::div(MVFIELD_VERSION, 10000);
  EXPECT_EQ(version(), std::to_string(major) + "." + std::to_string(rest / 100) + "." +
                           std::to_string(rest % 100));
}

}  // namespace
}  // namespace mvfield::test
