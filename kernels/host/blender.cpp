#include "kernels/host/blender.hpp"

#include <utility>

#include "kernels/cpu/tiles.hpp"

namespace mvfield::kernels {
namespace {

using cpu::Rows;

search::Surface surface_of(const Component& plane) {
  return {plane.data, plane.stride / plane.bytes, plane.size};
}

/// With the vector of its first sample.
template <class Sample>
void predict_area(const HostKernels& kernels, const Neighbourhood& around, int neighbour, Rect area,
                  Rows<Sample> to) {
  const Prediction::Source source{surface_of(around.neighbours[neighbour]),    area.x, area.y,
                                  around.vector_at(neighbour, area.x, area.y), {},     0};
  kernels.predict({around.rules,
                   false,
                   {area.width, area.height},
                   {kBlendBlock, kBlendBlock},
                   {&source, 1},
                   {to.data, to.stride * std::ptrdiff_t{sizeof(Sample)}}});
}

/// Blends the rows of a plane from `top` up to `bottom`, which are multiples of kTileStep.
template <class Sample>
class Band {
 public:
  Band(const HostKernels& kernels, const Blend& blend, int top, int bottom)
      : kernels_(kernels), blend_(blend), around_(blend.around), top_(top), bottom_(bottom) {}

  void run() {
    const int block_height = kBlendBlock >> around_.shift_y;
    fill(top_ - kTileStep, kTileStep, 0);
    for (int y = top_; y <= bottom_;) {
      const int count = std::min(block_height - y % block_height, bottom_ + kTileStep - y);
      fill(y, count, kTileStep);
      for (int row = 0; row < count; row += kTileStep) blend_tiles_at(y - kTileStep + row, row);
      for (int plane = 0; plane <= around_.count; ++plane) {
        std::copy_n(rows(plane)[count], kTileStep * stride_, rows(plane)[0]);
      }
      y += count;
    }
  }

 private:
  /// Plane 0 is the frame's, and the others are its predictions.
  Rows<Sample> rows(int plane) { return {&samples_[plane * plane_step_], stride_}; }

  /// Puts `count` rows from `y`, which lie in one row of blocks, at `row` of each plane.
  void fill(int y, int count, int row) {
    const Rect extended{-kTileStep, y, (tiles_ + 1) * kTileStep, count};
    cpu::gather_tile(surface_of(around_.frame), {}, extended, rows(0).at(0, row));
    const int inside = y < 0 ? 0 : std::min(count, size_.height - y);
    for (int i = 0; i < around_.count; ++i) {
      std::copy_n(rows(0)[row], count * stride_, rows(i + 1)[row]);
      if (inside > 0) predict_rows(i, y, inside, rows(i + 1).at(kTileStep, row));
    }
  }

  /// Blocks that share a vector are predicted as one.
  void predict_rows(int neighbour, int y, int count, Rows<Sample> to) const {
    const int step = kBlendBlock >> around_.shift_x;
    for (int x = 0, end = 0; x < size_.width; x = end) {
      const Vector vector = around_.vector_at(neighbour, x, y);
      const int limit = std::min(x + kMaxBlockSide, size_.width);
      while ((end += step) < limit && around_.vector_at(neighbour, end, y) == vector) continue;
      predict_area(kernels_, around_, neighbour, {x, y, std::min(end, limit) - x, count},
                   to.at(x, 0));
    }
  }

  /// As Blend::tuning_at(), in fewer steps.
  void tune_tiles_at(int y) {
    const BlendTuning* upper = blend_.tunings + around_.block_at(0, y);
    const BlendTuning* lower = blend_.tunings + around_.block_at(0, y + kTileStep);
    BlendTuning left = Blend::milder(*upper, *lower);
    for (int i = 0; i < tiles_; ++i) {
      const int column =
          std::min((i * kTileStep << around_.shift_x) / kBlendBlock, around_.blocks.width - 1);
      const BlendTuning right = Blend::milder(upper[column], lower[column]);
      const BlendTuning both = Blend::milder(std::exchange(left, right), right);
      tolerances_[i] = both.tolerance, emphases_[i] = both.emphasis;
    }
  }

  /// That finishes their upper half.
  void blend_tiles_at(int y, int row) {
    tune_tiles_at(y);
    kernels_.blend({blend_, tiles_, tolerances_.data(), emphases_.data(), rows(0)[row], plane_step_,
                    changes_.data(), stride_});
    for (int i = 0; y >= top_ && i < std::min(kTileStep, size_.height - y); ++i) {
      write_row(y + i, &changes_[i * stride_ + kTileStep]);
    }
    const auto lower = changes_.begin() + kTileStep * stride_;
    std::copy(lower, changes_.end(), changes_.begin());
    std::fill(lower, changes_.end(), 0);
  }

  void write_row(int y, const std::int16_t* changes) const {
    const auto* from = reinterpret_cast<const Sample*>(blend_.source.row(y));
    auto* to = reinterpret_cast<Sample*>(const_cast<std::uint8_t*>(blend_.to.row(y)));
    const int depth = sizeof(Sample) == 1 ? 8 : blend_.depth;
    const auto write = [=, width = size_.width](auto step, auto shift) {
      for (std::ptrdiff_t x = 0; x < width; ++x) {
        to[x * step] = static_cast<Sample>(changed_sample(from[x], changes[x], depth) << shift);
      }
    };
    // With constants, the compiler vectorises the loop.
    if (!blend_.to.is_plain()) return write(blend_.to.step, blend_.to.shift);
    write(std::integral_constant<int, 1>(), std::integral_constant<int, 0>());
  }

  const HostKernels& kernels_;
  const Blend& blend_;
  const Neighbourhood& around_;
  int top_;
  int bottom_;
  Size size_ = around_.frame.size;
  int tiles_ = search::divide_up(size_.width, kTileStep) + 1;
  std::ptrdiff_t stride_ = (tiles_ + 1) * kTileStep + TileRow::kBlendSlack;
  std::ptrdiff_t plane_step_ = stride_ * (kTileStep + kBlendBlock);
  std::vector<Sample> samples_ = std::vector<Sample>(plane_step_ * (around_.count + 1));
  std::vector<std::int16_t> changes_ = std::vector<std::int16_t>(stride_ * kTileSide);
  std::vector<std::uint16_t> tolerances_ = std::vector<std::uint16_t>(stride_ / kTileStep, 1);
  std::vector<std::uint16_t> emphases_ = tolerances_;
};

template <class Sample>
void blend_tiles_as(const TileRow& row) {
  const Blend& blend = row.blend;
  const int scale = 1 << (kBlendDepth - blend.around.rules.depth);
  const auto place = [&](int i) { return i / kTileSide * row.stride + i % kTileSide; };
  for (std::ptrdiff_t index = 0; index < row.tiles; ++index) {
    const Sample* frame = static_cast<const Sample*>(row.samples) + index * kTileStep;
    TileBlend mean(blend.rule, {row.tolerances[index], row.emphases[index]});
    Tile tile{};
    for (int neighbour = 0; neighbour < blend.around.count; ++neighbour) {
      const Sample* prediction = frame + (neighbour + 1) * row.plane_step;
      for (int i = 0; i < kTileSamples; ++i) {
        tile.values[i] = (prediction[place(i)] - frame[place(i)]) * scale;
      }
      mean.add(tile, blend.shares[neighbour]);
    }
    for (int i = 0; i < kTileSamples; ++i) tile.values[i] = frame[place(i)] * scale;
    mean.finish(tile);
    for (int i = 0; i < kTileSamples; ++i) {
      std::int16_t& change = row.changes[index * kTileStep + place(i)];
      change = static_cast<std::int16_t>(change + tile.values[i]);
    }
  }
}

template <class Sample>
NoiseProbe probe_as(const HostKernels& kernels, const Probing& probing, int probe) {
  const Neighbourhood& around = probing.around;
  const Rect tile = probing.tile(probe);
  cpu::TileBuffer<Sample, 2 * kTileSide, kTileSide> spare, predicted;
  const auto frame = cpu::view_or_gather(surface_of(around.frame), {}, tile, spare.rows());
  const auto own = [&](int x, int y) -> int { return frame[y][x]; };
  if (around.count == 0) return probe_tile(own, own);
  predict_area(kernels, around, probe / probing.place_count(), tile, predicted.rows());
  return probe_tile(own, [&](int x, int y) -> int { return predicted.rows()[y][x]; });
}

}  // namespace

void blend_tiles(const TileRow& row) {
  (row.blend.depth > 8 ? blend_tiles_as<std::uint16_t> : blend_tiles_as<std::uint8_t>)(row);
}

void HostBlender::blend(std::span<const Blend> planes) {
  // A band predicts eight rows more than it blends, so there are few of them.
  const int rows = search::divide_up(planes[0].to.size.height, kBlendBlock);
  const int bands = std::clamp(rows / 4, 1, workers_.count());
  workers_.spread(bands * static_cast<int>(planes.size()), 1, [&](int first, int end) {
    for (int part = first; part < end; ++part) {
      const Blend& plane = planes[part / bands];
      const int height = search::divide_up(plane.to.size.height, kTileStep) * kTileStep;
      const auto edge = [&](int band) {
        return std::min(rows * band / bands * kBlendBlock >> plane.around.shift_y, height);
      };
      const int top = edge(part % bands), bottom = edge(part % bands + 1);
      plane.depth > 8 ? Band<std::uint16_t>(kernels_, plane, top, bottom).run()
                      : Band<std::uint8_t>(kernels_, plane, top, bottom).run();
    }
  });
}

void HostBlender::probe(std::span<const Probing> planes, std::span<NoiseProbe> probes) {
  for (NoiseProbe* next = probes.data(); const Probing& plane : planes) {
    const auto take =
        plane.around.rules.depth > 8 ? probe_as<std::uint16_t> : probe_as<std::uint8_t>;
    for (int i = 0; i < plane.count(); ++i) *next++ = take(kernels_, plane, i);
  }
}

}  // namespace mvfield::kernels
