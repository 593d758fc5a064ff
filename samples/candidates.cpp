// A search inside an encoder's loop. The reference is still being reconstructed, each row of blocks
// has its own lambda and predictors, and all work stays on the caller's thread.
#include <algorithm>
#include <cstdio>

#include "footage.hpp"

namespace {

constexpr int kBlock = 16;

/// Stands in for the encoder of the previous frame, which runs some rows ahead.
class Reconstruction {
 public:
  explicit Reconstruction(const mvfield::Estimator& estimator)
      : estimator_(estimator), frame_(estimator.prepare_by_rows(view_of(luma_))) {}

  const mvfield::Frame& with_rows(int rows) {
    std::copy_n(source_.begin() + written_, rows * kSize.width - written_,
                luma_.begin() + written_);
    written_ = rows * kSize.width;
    estimator_.rows_ready(frame_, rows);
    return frame_;
  }

 private:
  const mvfield::Estimator& estimator_;
  Luma source_ = film(0);
  Luma luma_ = Luma(source_.size());
  mvfield::Frame frame_;
  int written_ = 0;
};

}  // namespace

int main() {
  const mvfield::Estimator estimator({.size = kSize},
                                     {.range = 32, .filter = mvfield::Filter::hevc},
                                     {.backend = mvfield::Backend::cpu, .threads = 1});
  const Luma source = film(1);
  const mvfield::Frame frame = estimator.prepare(view_of(source));
  Reconstruction reconstruction(estimator);

  std::vector<mvfield::Vector> predictors(estimator.grid().columns);
  std::vector<std::uint16_t> lambdas(predictors.size());
  std::vector<mvfield::Candidate> merges(predictors.size());
  std::vector<mvfield::Match> scores(predictors.size());
  int merged = 0;
  for (int y = 0; y < kSize.height; y += kBlock) {
    const mvfield::Rect row{0, y, kSize.width, std::min(kBlock, kSize.height - y)};
    const mvfield::Frame& reference = reconstruction.with_rows(estimator.rows_needed(row));
    std::ranges::fill(lambdas, y < kSize.height / 2 ? 4 : 6);  // As rate control sees fit.
    const mvfield::Field field = estimator.estimate({.frame = frame,
                                                     .reference = reference,
                                                     .region = row,
                                                     .predictors = predictors,
                                                     .lambdas = lambdas});

    // Reusing the upper block's vector would take no bits at all. One call scores the whole row.
    for (int column = 0; column < field.grid().columns; ++column) {
      merges[column] = {field.grid().area(column), predictors[column]};
    }
    estimator.score(frame, reference, merges, scores);
    for (std::size_t column = 0; const mvfield::Match& found : field.matches()) {
      if (scores[column].distortion <= found.cost) {
        ++merged;
      } else {
        predictors[column] = found.vector;
      }
      ++column;
    }
  }
  std::printf("%d of %d blocks reuse the vector above them.\n", merged, estimator.grid().count());
  return predictors[predictors.size() / 2] == kPan ? 0 : 1;
}
