#include "mvfield/compensate.hpp"

#include "engine/checks.hpp"
#include "engine/engine.hpp"
#include "engine/pixels.hpp"
#include "engine/predict/block_predictor.hpp"
#include "search/text.hpp"

namespace mvfield {
namespace {

/// One channel of a picture that is being predicted.
struct Target {
  const detail::BlockPredictor& predictor;
  detail::Channel channel;
  MutablePlaneView plane;
  int sample_bytes;

  MutablePlaneView at(int x, int y) const {
    const std::ptrdiff_t offset =
        y * plane.stride + std::ptrdiff_t{x} * channel.step * sample_bytes;
    return {static_cast<std::byte*>(plane.data) + offset, plane.stride};
  }
};

/// Calls visit(column, luma area, first vector, second vector) along a row of the grid.
template <class Visit>
void for_each_in_row(const Field& field, int row, Visit visit) {
  const Grid& grid = field.grid();
  const std::span<const Match> first = field.matches();
  const std::span<const Match> second = field.layer(field.is_joint() ? 1 : 0).matches();
  for (int column = 0; column < grid.columns; ++column) {
    const int index = row * grid.columns + column;
    visit(column, grid.area(column, row), first[index].vector, second[index].vector);
  }
}

void place_blocks(const Field& field, const Target& target) {
  const Size coded = field.grid().block;
  const auto place = [&](int /*column*/, Rect luma, Vector first, Vector second) {
    const Rect area = target.channel.part_of(luma);
    if (area.empty()) return;
    target.predictor.predict(target.channel, area, coded, first, second, target.at(area.x, area.y));
  };
  for (const Block& block : field.split()) place(0, block.area, block.match.vector, {});
  if (!field.split().empty()) return;
  for (int row = 0; row < field.grid().rows; ++row) for_each_in_row(field, row, place);
}

/// kernels::overlap_share() for the blocks along one axis.
class Ramp {
 public:
  Ramp(int block, int step) {
    for (int kind = 0; kind < 4; ++kind) {
      const int before = kind % 2, count = before + 1 + kind / 2;
      for (int i = 0; i < block; ++i) {
        shares_[kind][i] =
            static_cast<std::uint16_t>(kernels::overlap_share(i, block, step, before, count));
      }
    }
  }

  const std::uint16_t* of(int index, int count) const {
    return shares_[(index > 0 ? 1 : 0) + (index + 1 < count ? 2 : 0)];
  }

 private:
  std::uint16_t shares_[4][kMaxBlockSide]{};  ///< By which of its two neighbours the block has.
};

template <int Count, class Sample>
void add_run(const Sample* __restrict from, const std::uint16_t* across, std::uint16_t down,
             std::uint32_t* __restrict to) {
  std::uint16_t shares[Count];
  for (int x = 0; x < Count; ++x) shares[x] = static_cast<std::uint16_t>(across[x] * down);
  for (int x = 0; x < Count; ++x) to[x] += std::uint32_t{from[x]} * shares[x];
}

/// Eight at a time, because the compiler's own vector loop is too wide for the usual block.
template <class Sample>
void add_row(const Sample* from, const std::uint16_t* across, std::uint16_t down, std::uint32_t* to,
             int width) {
  int x = 0;
  for (; x + 8 <= width; x += 8) add_run<8>(from + x, across + x, down, to + x);
  for (; x < width; ++x) add_run<1>(from + x, across + x, down, to + x);
}

/// Sums a row of overlapping blocks at a time, and stores the samples that no later row touches.
template <class Sample>
class Blender {
 public:
  Blender(const Field& field, const Target& target)
      : field_(field), grid_(field.grid()), target_(target), channel_(target.channel) {
    const Rect first = grid_.area(0);
    const int right = grid_.area(grid_.columns - 1, 0).right();
    strip_ = channel_.part_of({first.x, first.y, right - first.x, 0});
    sums_.resize(static_cast<std::size_t>(strip_.width) * 2 * grid_.block.height);
    finished_.resize(static_cast<std::size_t>(strip_.width) * grid_.block.height);
  }

  void run() {
    for (int row = 0; row < grid_.rows; ++row) {
      const std::uint16_t* down = down_.of(row, grid_.rows);
      for_each_in_row(field_, row, [&](int column, Rect luma, Vector first, Vector second) {
        const Rect area = channel_.part_of(luma);
        if (area.empty()) return;
        target_.predictor.predict_plain(channel_, area, grid_.block, first, second,
                                        {block_, sizeof block_[0]});
        add(area, luma, across_.of(column, grid_.columns), down);
      });
      Rect done = grid_.area(0, row);
      if (row + 1 < grid_.rows) done.height = grid_.step.height;
      store(channel_.part_of(done).height);
    }
  }

 private:
  void add(Rect area, Rect luma, const std::uint16_t* across, const std::uint16_t* down) {
    std::uint16_t spaced[kMaxBlockSide];
    if (const int shift = channel_.shift_x; shift != 0) {
      for (int x = 0; x < area.width; ++x) spaced[x] = across[((area.x + x) << shift) - luma.x];
      across = spaced;
    }
    std::uint32_t* sums = &sums_[area.x - strip_.x];
    const int shift = channel_.shift_y;
    for (int y = 0; y < area.height; ++y, sums += strip_.width) {
      add_row(block_[y], across, down[((area.y + y) << shift) - luma.y], sums, area.width);
    }
  }

  void store(int rows) {
    const std::ptrdiff_t count = std::ptrdiff_t{rows} * strip_.width;
    std::transform(sums_.begin(), sums_.begin() + count, finished_.begin(),
                   [](std::uint32_t sum) { return static_cast<Sample>((sum + 2048) >> 12); });
    // The lower half of the sums is always zero.
    std::copy_n(sums_.begin() + count, finished_.size(), sums_.begin());
    channel_.store(finished_.data(), strip_.width, {strip_.width, rows},
                   target_.at(strip_.x, strip_.y));
    strip_.y += rows;
  }

  const Field& field_;
  const Grid& grid_;
  const Target& target_;
  const detail::Channel& channel_;
  Sample block_[kMaxBlockSide][kMaxBlockSide];
  Ramp across_{grid_.block.width, grid_.step.width};
  Ramp down_{grid_.block.height, grid_.step.height};
  Rect strip_;
  std::vector<std::uint32_t> sums_;
  std::vector<Sample> finished_;
};

void fill(const Target& target, const Field& field) {
  if (field.grid().block == field.grid().step) return place_blocks(field, target);
  if (target.sample_bytes == 1) return Blender<std::uint8_t>(field, target).run();
  Blender<std::uint16_t>(field, target).run();
}

/// The field's vectors on a grid, side by side. A split is spread over its smallest squares.
std::pair<Grid, std::vector<Vector>> vector_grid(const Field& field) {
  if (field.split().empty()) {
    std::vector<Vector> vectors;
    for (int side = 0; side < (field.is_joint() ? 2 : 1); ++side) {
      for (const Match& match : field.layer(side).matches()) vectors.push_back(match.vector);
    }
    return {field.grid(), vectors};
  }
  const Grid& grid = field.layer(field.layer_count() - 1).grid();
  const int side = grid.block.width;
  std::vector<Vector> vectors(grid.count());
  for (const Block& block : field.split()) {
    for (int y = block.area.y; y < block.area.bottom(); y += side) {
      const int first =
          (y / side - grid.first_row) * grid.columns + block.area.x / side - grid.first_column;
      std::fill_n(&vectors[first], search::divide_up(block.area.width, side), block.match.vector);
    }
  }
  return {grid, vectors};
}

void fill_on_device(std::span<kernels::Compensation> components, const Field& field) {
  kernels::DeviceKernels& kernels = detail::device_kernels(&detail::Engine::executor_of(field));
  const auto [grid, vectors] = vector_grid(field);
  for (kernels::Compensation& component : components) {
    component.grid = grid;
    component.block = field.grid().block;
  }
  kernels.compensate(components, vectors);
}

void predict(const Format& format, const Field& field, std::span<const PictureView> references,
             const MutablePicture& prediction) {
  const search::Rules rules = detail::source_rules(format, field.settings());
  detail::check_field(field, format.size);
  if (field.is_joint() != (references.size() == 2)) {
    detail::reject("a joint field needs two references, and any other field one");
  }
  detail::BlockPredictor predictor(detail::Engine::executor_of(field), format, rules,
                                   field.settings().top_8_bits ? 8 : format.depth);
  for (int side = 0; const PictureView& reference : references) {
    predictor.add_reference(reference, field.weight(side++), format.size.height,
                            detail::next_serial());
  }
  const bool on_device = detail::lie_on_device(references);
  std::vector<Target> targets;
  std::vector<kernels::Compensation> components;
  for (int index = 0; index < (format.chroma == Chroma::none ? 1 : 3); ++index) {
    const detail::Channel channel(format, index);
    const MutablePlaneView plane = prediction[channel.plane];
    if (plane.data == nullptr) continue;
    predictor.check(channel, plane, channel.size.width);
    targets.push_back({predictor, channel, plane, format.sample_bytes()});
    if (on_device) components.push_back(predictor.compensation(index, prediction));
  }
  if (on_device) return fill_on_device(components, field);
  for (const Target& target : targets) fill(target, field);
}

}  // namespace

void compensate(const Format& format, const Field& field, const PictureView& reference,
                const MutablePicture& prediction) {
  predict(format, field, {&reference, 1}, prediction);
}

void compensate(const Format& format, const Field& joint, const PictureView& first_reference,
                const PictureView& second_reference, const MutablePicture& prediction) {
  predict(format, joint, std::array{first_reference, second_reference}, prediction);
}

}  // namespace mvfield
