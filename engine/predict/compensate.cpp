#include "mvfield/compensate.hpp"

#include "engine/checks.hpp"
#include "engine/predict/channels.hpp"
#include "kernels/cpu/table.hpp"
#include "kernels/cpu/tuned.hpp"
#include "mvfield/error.hpp"
#include "search/plan/plan.hpp"

namespace mvfield {
namespace {

using kernels::cpu::Rows;

struct Request {
  const Format& format;
  const Field& field;
  std::span<const PictureView> references;
  const MutablePicture& prediction;
  search::Rules rules;
};

/// Predicts the blocks of one channel.
template <class Sample>
class ChannelPredictor {
 public:
  ChannelPredictor(const Request& request, int index, int lost_bits)
      : request_(request),
        channel_(request.format, index),
        shift_x_(index > 0 ? request.rules.chroma_shift_x : 0),
        shift_y_(index > 0 ? request.rules.chroma_shift_y : 0),
        block_(request.field.grid().block) {
    for (int side = 0; const PictureView& reference : request.references) {
      const Weight weight = request.field.weight(side);
      sides_[side].weight = {weight.scale, weight.offset * (1 << lost_bits)};
      sides_[side].plane = detail::plain_surface(reference, channel_, sides_[side].storage);
      ++side;
    }
  }

  int shift_x() const { return shift_x_; }
  int shift_y() const { return shift_y_; }

  /// The channel's samples in an area of luma. One of chroma goes with its top-left luma sample.
  Rect part_of(Rect luma) const {
    const auto up = [](int value, int shift) { return (value + (1 << shift) - 1) >> shift; };
    const int x = up(luma.x, shift_x_);
    const int y = up(luma.y, shift_y_);
    return {x, y, up(luma.right(), shift_x_) - x, up(luma.bottom(), shift_y_) - y};
  }

  Rows<const Sample> predict(Rect area, Vector first, Vector second) {
    const Rows<const Sample> samples = predict_from(sides_[0], area, first);
    if (request_.references.size() == 1) return samples;
    const Rows<Sample> mean = sides_[0].block.rows();
    kernels_.average(samples, predict_from(sides_[1], area, second), mean,
                     {area.width, area.height});
    return mean;
  }

  void store(Rows<const Sample> samples, Rect area) const {
    detail::store_tile(samples, area, request_.prediction, channel_);
  }

 private:
  struct Side {
    search::Surface plane;
    Weight weight;
    std::vector<Sample> storage;
    kernels::cpu::BlockBuffer<Sample> block;
  };

  Rows<const Sample> predict_from(Side& side, Rect area, Vector v) {
    const Rows<Sample> spare = side.block.rows();
    if (channel_.plane > 0) return predictor_.chroma(side.plane, area, v, spare);
    return predictor_.weighted(predictor_.luma(side.plane, area, block_, v, spare),
                               {area.width, area.height}, side.weight, spare);
  }

  const Request& request_;
  detail::Channel channel_;
  int shift_x_;
  int shift_y_;
  Size block_;
  const kernels::cpu::PixelKernels<Sample>& kernels_ =
      kernels::cpu::instruction_set().table.of<Sample>();
  kernels::cpu::Predictor<Sample> predictor_{request_.rules, kernels_};
  Side sides_[2];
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

template <class Sample>
void place_blocks(const Field& field, ChannelPredictor<Sample>& channel) {
  const auto place = [&](int /*column*/, Rect luma, Vector first, Vector second) {
    const Rect area = channel.part_of(luma);
    if (!area.empty()) channel.store(channel.predict(area, first, second), area);
  };
  for (const Block& block : field.split()) place(0, block.area, block.match.vector, {});
  if (!field.split().empty()) return;
  for (int row = 0; row < field.grid().rows; ++row) for_each_in_row(field, row, place);
}

/// A block's share of its samples along one axis, in 64ths. Where two overlap, one fades into the
/// other.
class Ramp {
 public:
  Ramp(int block, int step) {
    const int overlap = block - step;
    for (auto& shares : shares_) std::ranges::fill(shares, 64);
    for (int i = 0; i < overlap; ++i) {
      const auto rise = static_cast<std::uint16_t>((64 * (2 * i + 1) + overlap) / (2 * overlap));
      shares_[1][i] = shares_[3][i] = rise;
      shares_[2][step + i] = shares_[3][step + i] = 64 - rise;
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
  Blender(const Field& field, ChannelPredictor<Sample>& channel)
      : field_(field), grid_(field.grid()), channel_(channel) {
    const Rect first = grid_.area(0);
    const int right = grid_.area(grid_.columns - 1, 0).right();
    strip_ = channel.part_of({first.x, first.y, right - first.x, 0});
    sums_.resize(static_cast<std::size_t>(strip_.width) * 2 * grid_.block.height);
    finished_.resize(static_cast<std::size_t>(strip_.width) * grid_.block.height);
  }

  void run() {
    for (int row = 0; row < grid_.rows; ++row) {
      const std::uint16_t* down = down_.of(row, grid_.rows);
      for_each_in_row(field_, row, [&](int column, Rect luma, Vector first, Vector second) {
        const Rect area = channel_.part_of(luma);
        if (area.empty()) return;
        add(channel_.predict(area, first, second), area, luma, across_.of(column, grid_.columns),
            down);
      });
      Rect done = grid_.area(0, row);
      if (row + 1 < grid_.rows) done.height = grid_.step.height;
      store(channel_.part_of(done).height);
    }
  }

 private:
  void add(Rows<const Sample> samples, Rect area, Rect luma, const std::uint16_t* across,
           const std::uint16_t* down) {
    std::uint16_t spaced[kMaxBlockSide];
    if (const int shift = channel_.shift_x(); shift != 0) {
      for (int x = 0; x < area.width; ++x) spaced[x] = across[((area.x + x) << shift) - luma.x];
      across = spaced;
    }
    const Rows<std::uint32_t> sums{&sums_[area.x - strip_.x], strip_.width};
    const int shift = channel_.shift_y();
    for (int y = 0; y < area.height; ++y) {
      add_row(samples[y], across, down[((area.y + y) << shift) - luma.y], sums[y], area.width);
    }
  }

  void store(int rows) {
    const std::ptrdiff_t count = std::ptrdiff_t{rows} * strip_.width;
    std::transform(sums_.begin(), sums_.begin() + count, finished_.begin(),
                   [](std::uint32_t sum) { return static_cast<Sample>((sum + 2048) >> 12); });
    // The lower half of the sums is always zero.
    std::copy_n(sums_.begin() + count, finished_.size(), sums_.begin());
    channel_.store({finished_.data(), strip_.width}, {strip_.x, strip_.y, strip_.width, rows});
    strip_.y += rows;
  }

  const Field& field_;
  const Grid& grid_;
  ChannelPredictor<Sample>& channel_;
  Ramp across_{grid_.block.width, grid_.step.width};
  Ramp down_{grid_.block.height, grid_.step.height};
  Rect strip_;
  std::vector<std::uint32_t> sums_;
  std::vector<Sample> finished_;
};

template <class Sample>
void predict_channel(const Request& request, int index, int lost_bits) {
  ChannelPredictor<Sample> channel(request, index, lost_bits);
  const Grid& grid = request.field.grid();
  if (grid.block == grid.step) return place_blocks(request.field, channel);
  Blender(request.field, channel).run();
}

bool is_wanted(const Request& request, int index) {
  const detail::Channel channel(request.format, index);
  return channel.size.width > 0 && request.prediction[channel.plane].data != nullptr;
}

void check_channel(const Request& request, int index) {
  const detail::Channel channel(request.format, index);
  const MutablePlaneView to = request.prediction[channel.plane];
  const int samples = channel.size.width * channel.step;
  detail::check_plane("prediction's", {to.data, to.stride}, samples, request.format.sample_bytes());
  for (const PictureView& reference : request.references) {
    const PlaneView from = reference.planes[channel.plane];
    detail::check_on_host(reference);
    detail::check_plane("reference's", from, samples, request.format.sample_bytes());
    if (from.data == to.data) {
      throw InvalidArgument(
          "the prediction would overwrite its reference; give it planes of its own");
    }
  }
}

void predict(const Format& format, const Field& field, std::span<const PictureView> references,
             const MutablePicture& prediction) {
  Settings settings = field.settings();
  const int lost_bits = settings.top_8_bits ? format.depth - 8 : 0;
  settings.top_8_bits = settings.chroma = false;
  const Request request{format, field, references, prediction, search::rules_for(format, settings)};
  detail::check_field(field, format.size);
  if (field.is_joint() != (references.size() == 2)) {
    throw InvalidArgument("a joint field needs two references, and any other field one");
  }
  for (int index = 0; index < 3; ++index) {
    if (is_wanted(request, index)) check_channel(request, index);
  }
  const auto run =
      format.depth > 8 ? predict_channel<std::uint16_t> : predict_channel<std::uint8_t>;
  for (int index = 0; index < 3; ++index) {
    if (is_wanted(request, index)) run(request, index, lost_bits);
  }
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
