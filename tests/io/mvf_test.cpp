#include <array>

#include "io/vectors/mvf/bits.hpp"
#include "io/vectors/mvf/convert.hpp"
#include "io/vectors/mvf/file.hpp"
#include "tests/io/scratch.hpp"
#include "tests/support/random.hpp"

namespace mvfield::io {
namespace {

using test::Random;
using testing::HasSubstr;

class Mvf : public Scratch {
 protected:
  /// Frames 0 to 2 of an 8x8 video, whose header `edit` has changed and with `extra` before each.
  std::string altered_file(const auto& edit, const std::string& extra = "") const {
    const MvfHeader header(FieldLayout{}, {});
    std::string bytes(mvf::kFileSignature);
    bytes += mvf::record_bytes(mvf::kHead, edit(header.lines()));
    mvf::Index index;
    for (int frame = 0; frame < 3; ++frame) {
      const std::string body = mvf::encode_frame(one_block(frame), {}) + "more series";
      const std::size_t offset = (bytes += extra).size();
      index.add(frame, offset, (bytes += mvf::record_bytes(mvf::kFrame, body)).size());
    }
    return save("altered.mvf", bytes + mvf::tail_bytes(index));
  }

  static FrameRows one_block(int frame) {
    return {frame, {{8, 8}}, {{.frame = frame, .block = {{0, 0, 8, 8}, {{1, -2}, {}, 30, 62}}}}};
  }
};

TEST_F(Mvf, AnySeriesComesBack) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const int zeros = random.pick({0, 40, 90, 100});
    const int shift = random.pick({0, 2, 63});
    const int least_dropped = random.pick({0, 30, 60});
    std::vector<std::uint64_t> numbers(static_cast<std::size_t>(random.between(1, 200)));
    for (std::uint64_t& number : numbers) {
      const auto value = static_cast<std::int64_t>(random.next()) >>
                         random.between(least_dropped, random.pick({least_dropped, 63}));
      if (!random.percent(zeros)) number = static_cast<std::uint64_t>(value) << shift;
    }
    mvf::BitWriter writer;
    mvf::put_series(writer, numbers, random.percent(70));
    mvf::BitReader reader(writer.bytes());
    std::vector<std::uint64_t> read(numbers.size());
    mvf::get_series(reader, read);
    ASSERT_EQ(read, numbers) << "seed " << seed;
    ASSERT_TRUE(!reader.failed() && reader.bits_left() < 8) << "seed " << seed;
  }
}

FieldLayout random_layout(Random& random) {
  FieldLayout layout{{.preset = Preset::fast,
                      .range = random.between(0, 6),
                      .subpel = random.pick({1, 4}),
                      .metric = random.pick({Metric::sad, Metric::ssd}),
                      .lambda = random.pick({0, 4, 40, kMaxLambda}),
                      .partitions = random.percent(50),
                      .fades = random.percent(20),
                      .intra = random.percent(20),
                      .consistency = random.percent(20)}};
  layout.all_partitions = layout.settings.partitions && random.percent(30);
  if (layout.settings.partitions) return layout;
  layout.settings.block = {random.between(4, 40), random.between(4, 40)};
  layout.settings.overlap = random.between(0, 2);
  layout.settings.candidates = random.pick({1, 1, 2, 8});
  layout.joint = random.percent(30);
  return layout;
}

FrameFields search_noise(Random& random, const FieldLayout& layout) {
  const Size size{random.between(1, 100), random.between(1, 100)};
  const Estimator estimator({size, 16}, layout.settings, {.backend = Backend::cpu, .threads = 1});
  std::array<std::vector<std::uint16_t>, 3> samples;
  std::vector<Frame> frames;
  for (auto& plane : samples) {
    plane.resize(PlaneShape{size.width, size.height}.bytes());
    for (std::uint16_t& sample : plane) sample = static_cast<std::uint16_t>(random.next());
    frames.push_back(estimator.prepare({{{{plane.data(), std::ptrdiff_t{2} * size.width}}}}));
  }
  const Rect region = random.percent(20) ? Rect{size.width / 2, size.height / 2, 1, 1} : Rect{};
  const Field back = estimator.estimate({frames[1], frames[0], region});
  const Field forth = estimator.estimate({frames[1], frames[2], region});
  return {1,
          {{0, back}, {2, forth}},
          layout.joint ? estimator.refine_jointly({frames[1], frames[0], back, frames[2], forth})
                       : Field()};
}

TEST_F(Mvf, TheRowsOfAnySearchComeBack) {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    Random random(seed);
    const FieldLayout layout = random_layout(random);
    const FrameFields fields = search_noise(random, layout);
    const auto writer = create_field_writer(path("a.mvf"), layout);
    writer->write(fields);
    writer->finish();
    writer->commit();
    FrameRows expected;
    collect_rows(fields, layout, expected);
    ASSERT_FALSE(expected.rows.empty());
    ASSERT_TRUE(MvfReader(path("a.mvf")).read(1).rows == expected.rows) << "seed " << seed;
  }
}

TEST_F(Mvf, FilesOfVersion1AreReadAndWrittenAsEver) {
  for (const std::string name : {"ranks", "split", "trees"}) {
    SCOPED_TRACE(name);
    const std::string stem = MVFIELD_TEST_DATA "/version1_" + name;
    convert_mvf(std::array{stem + ".mvf"}, std::array{path("a.csv")});
    EXPECT_EQ(load("a.csv"), InputFile(stem + ".csv").read_rest());

    MvfReader file(stem + ".mvf");
    MvfWriter writer(path("a.mvf"), file.header());
    for (auto frame = file.first(); frame < file.end(); ++frame) writer.write(file.read(frame));
    writer.finish();
    writer.commit();
    EXPECT_TRUE(load("a.mvf") == InputFile(stem + ".mvf").read_rest());
  }
}

TEST_F(Mvf, FingerprintsNeverChangeAndIgnoreTheStride) {
  const Format format{{37, 5}, 8, Chroma::yuv420};
  const std::string bytes = pattern(packed_bytes(format), 1);
  PictureView view = packed_view(format, reinterpret_cast<const std::byte*>(bytes.data()));
  EXPECT_EQ(fingerprint(Image{format, view}, true), 960202811U);
  EXPECT_EQ(fingerprint(Image{format, view}, false), 4166084371U);
  EXPECT_EQ(fingerprint(std::array{Hint{{1, 2, 3, 4}, {5, -6}}}), 893266600U);
  std::string padded;
  for (std::size_t y = 0; y < 5; ++y) padded += bytes.substr(37 * y, 37) + "pad";
  view.planes[0] = {padded.data(), 40};
  EXPECT_EQ(fingerprint(Image{format, view}, false), 4166084371U);
}

TEST_F(Mvf, NoFlippedBitAndNoCutGoesUnseen) {
  const std::string whole = InputFile(altered_file(std::identity())).read_rest();
  const auto check = [&](const std::string& bytes) {
    std::filesystem::remove(path("a.mvf"));  // ext4 takes far longer to overwrite it.
    convert_mvf(std::array{save("a.mvf", bytes)}, {});
  };
  check(whole);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ 1 << at % 8);
    EXPECT_THROW(check(flipped), Error) << at;
    EXPECT_THROW(check(whole.substr(0, at)), Error) << at;
  }
}

TEST_F(Mvf, ALaterReleaseMayAddKeysColumnsAndRecords) {
  const auto grow = [](std::string lines) {
    return lines.insert(lines.size() - 1, ",depth\nnew=1");
  };
  const std::string file = altered_file(grow, mvf::record_bytes("NOTE", "anything"));
  MvfReader reader(file);
  for (const int frame : {2, 0, 1}) EXPECT_TRUE(reader.read(frame).rows == one_block(frame).rows);
  EXPECT_THAT(convert_mvf(std::array{file}, {}).notes, testing::ElementsAre(HasSubstr("depth")));
  EXPECT_THROW(reader.read(3), InvalidArgument);
}

TEST_F(Mvf, ConvertingNeverWritesOverAPart) {
  const std::string bytes = InputFile(altered_file(std::identity())).read_rest();
  const std::array parts{save("a.mvf.partial", bytes)};
  EXPECT_THROW(convert_mvf(parts, std::array{path("a.mvf")}), InvalidArgument);
  EXPECT_EQ(load("a.mvf.partial"), bytes);
}

TEST_F(Mvf, ALaterVersionIsRefusedByName) {
  const std::string file = altered_file([](std::string lines) { return lines.replace(8, 1, "2"); });
  EXPECT_THAT(error_of([&] { return MvfReader(file); }), HasSubstr("version '2'"));
}

TEST_F(Mvf, AWriterTakesOnlyTheNextFrameAndBlocksOfItsGrid) {
  MvfWriter writer(path("a.mvf"), MvfHeader(FieldLayout{}, {}));
  writer.write(one_block(5));
  EXPECT_THROW(writer.write(one_block(7)), InvalidArgument);
  FrameRows stray = one_block(6);
  stray.rows[0].block.area.x = 1;
  EXPECT_THROW(writer.write(stray), InvalidArgument);
  EXPECT_EQ(MvfReader(path("a.mvf.partial")).end(), 6);
}

}  // namespace
}  // namespace mvfield::io
