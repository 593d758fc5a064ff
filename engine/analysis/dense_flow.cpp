#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/checks.hpp"
#include "mvfield/analysis.hpp"
#include "mvfield/error.hpp"

namespace mvfield {
namespace {

/// How many blocks each way have a say in a block's vector.
constexpr int kReach = 2;

/// A number for each block, with the outer ones repeated kReach times.
class Lattice {
 public:
  template <class Value>
  Lattice(const Grid& grid, Value value) : stride_(grid.columns + 2 * kReach) {
    values_.reserve(stride_ * (grid.rows + 2 * kReach));
    for (int row = -kReach; row < grid.rows + kReach; ++row) {
      const int first = std::clamp(row, 0, grid.rows - 1) * grid.columns;
      for (int column = -kReach; column < grid.columns + kReach; ++column) {
        values_.push_back(value(first + std::clamp(column, 0, grid.columns - 1)));
      }
    }
  }

  const float* operator[](int row) const { return &values_[(row + kReach) * stride_ + kReach]; }

 private:
  std::ptrdiff_t stride_;
  std::vector<float> values_;
};

float median(float a, float b, float c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

/// Of the 3x3 values around each one in a row.
void medians(const Lattice& values, int row, std::vector<float>& out) {
  const float *a = values[row - 1], *b = values[row], *c = values[row + 1];
  const auto low = [=](int x) { return std::min(std::min(a[x], b[x]), c[x]); };
  const auto middle = [=](int x) { return median(a[x], b[x], c[x]); };
  const auto high = [=](int x) { return std::max(std::max(a[x], b[x]), c[x]); };
  for (int x = 0; x < std::ssize(out); ++x) {
    out[x] = median(std::max(std::max(low(x - 1), low(x)), low(x + 1)),
                    median(middle(x - 1), middle(x), middle(x + 1)),
                    std::min(std::min(high(x - 1), high(x)), high(x + 1)));
  }
}

/// A block that straddles two motions, or is hidden in the reference, matches badly.
Lattice trust_in(const Grid& grid, std::span<const Match> matches) {
  double total = 0;
  for (const Match& match : matches) total += static_cast<double>(match.distortion);
  const auto usual = static_cast<float>(1 + total / (4.0 * grid.count()));
  return {grid, [&](int i) {
            const float trust = usual / (usual + static_cast<float>(matches[i].distortion));
            return trust * trust;
          }};
}

/// Replaces each vector by a step from the median around it towards the weighted geometric median.
/// That drops strays and averages out the rounding to quarter pixels, yet keeps the edges of
/// objects.
class Consensus {
 public:
  Consensus(const Grid& grid, std::span<const Match> all)
      : x_(grid, [all](int i) { return float(all[i].vector.x) / 4; }),
        y_(grid, [all](int i) { return float(all[i].vector.y) / 4; }),
        trust_(trust_in(grid, all)),
        columns_(grid.columns) {}

  void compute(int row) {
    for (auto* sums : {&median_x_, &median_y_, &sum_x_, &sum_y_, &total_})
      sums->assign(columns_, 0);
    medians(x_, row, median_x_);
    medians(y_, row, median_y_);
    for (int other = row - kReach; other <= row + kReach; ++other) {
      for (int right = -kReach; right <= kReach; ++right) {
        add(x_[other] + right, y_[other] + right, trust_[other] + right, sum_x_.data(),
            sum_y_.data(), total_.data());
      }
    }
    for (int i = 0; i < columns_; ++i) {
      median_x_[i] += sum_x_[i] / total_[i];
      median_y_[i] += sum_y_[i] / total_[i];
    }
  }

  float x(int column) const { return median_x_[column]; }
  float y(int column) const { return median_y_[column]; }

 private:
  void add(const float* x, const float* y, const float* trust, float* __restrict sum_x,
           float* __restrict sum_y, float* __restrict total) const {
    for (int i = 0; i < columns_; ++i) {
      const float away_x = x[i] - median_x_[i];
      const float away_y = y[i] - median_y_[i];
      const float weight = trust[i] / (std::abs(away_x) + std::abs(away_y) + 0.25F);
      sum_x[i] += weight * away_x;
      sum_y[i] += weight * away_y;
      total[i] += weight;
    }
  }

  Lattice x_, y_, trust_;
  int columns_;
  std::vector<float> median_x_, median_y_, sum_x_, sum_y_, total_;
};

/// Where a pixel lies between the centres of two blocks.
struct Between {
  int first;
  int second;
  float share;  ///< Of the second.
};

Between between(int pixel, int block, int step, int origin, int count) {
  const float place = (float(pixel) - float(block - 1) / 2) / float(step) - float(origin);
  const float inside = std::clamp(place, 0.0F, float(count - 1));
  const int first = static_cast<int>(inside);
  return {first, std::min(first + 1, count - 1), inside - float(first)};
}

/// The pixels of the line through the centres of a row of blocks.
void spread(const Consensus& row, std::span<const Between> columns, std::vector<float>& line) {
  for (float* out = line.data(); const auto& [first, second, share] : columns) {
    *out++ = row.x(first) + share * (row.x(second) - row.x(first));
    *out++ = row.y(first) + share * (row.y(second) - row.y(first));
  }
}

void blend(const Grid& grid, std::span<const Match> matches, std::span<float> flow) {
  std::vector<Between> columns(grid.picture.width);
  for (int x = 0; x < grid.picture.width; ++x) {
    columns[x] = between(x, grid.block.width, grid.step.width, grid.first_column, grid.columns);
  }
  Consensus consensus(grid, matches);
  std::vector<float> lines[2] = {std::vector<float>(2 * columns.size()),
                                 std::vector<float>(2 * columns.size())};
  for (int y = 0, done = 0; y < grid.picture.height; ++y) {
    const Between rows = between(y, grid.block.height, grid.step.height, grid.first_row, grid.rows);
    for (; done <= rows.second; ++done) {
      consensus.compute(done);
      spread(consensus, columns, lines[done % 2]);
    }
    std::ranges::transform(lines[rows.first % 2], lines[rows.second % 2],
                           &flow[y * lines[0].size()],
                           [share = rows.share](float a, float b) { return a + share * (b - a); });
  }
}

void fill(Rect area, Vector v, int width, std::span<float> flow) {
  for (std::size_t y = area.y; y < static_cast<std::size_t>(area.bottom()); ++y) {
    float* out = &flow[2 * (y * width + area.x)];
    for (int x = 0; x < area.width; ++x) {
      *out++ = float(v.x) / 4;
      *out++ = float(v.y) / 4;
    }
  }
}

}  // namespace

void dense_flow(const Field& field, std::span<float> flow) {
  const Grid& grid = field.grid();
  const auto [width, height] = grid.picture;
  detail::check_count("numbers in the flow", flow.size(), std::size_t{2} * width * height);
  if (grid.block != grid.step) return blend(grid, field.matches(), flow);
  for (const Block& block : field.split()) fill(block.area, block.match.vector, width, flow);
  if (!field.split().empty()) return;
  for (int i = 0; const Match& match : field.matches())
    fill(grid.area(i++), match.vector, width, flow);
}

void dense_flow(const Grid& grid, std::span<const Block> blocks, std::span<float> flow) {
  const auto [width, height] = grid.picture;
  detail::check_count("numbers in the flow", flow.size(), std::size_t{2} * width * height);
  if (grid.block != grid.step) {
    detail::check_count("blocks", blocks.size(), grid.count());
    std::vector<Match> matches(blocks.size());
    std::ranges::transform(blocks, matches.begin(), &Block::match);
    if (!matches.empty()) blend(grid, matches, flow);
    return;
  }
  for (const Block& block : blocks) {
    detail::check_inside("block", block.area, grid.picture);
    fill(block.area, block.match.vector, width, flow);
  }
}

}  // namespace mvfield
