// The Scorer for every setting. A wave calls it as one, and scores one candidate at a time: it
// gathers a tile into shared memory, and applies the rules for samples and cells to that.
#pragma once

#include "kernels/gpu/device/isa.hpp"
#include "kernels/gpu/launches.hpp"
#include "search/rules/batches.hpp"
#include "search/rules/metrics.hpp"

namespace mvfield::kernels::gpu {

template <class Instructions>
class TileScorer {
  /// A block is scored in pieces of this side.
  static constexpr int kPiece = 16;
  static constexpr int kTile = kPiece + search::kTaps - 1;

 public:
  using Isa = Instructions;
  using Cost = Wide;
  using Rate = search::Rate<Cost>;
  using Choice = search::Choice<Cost>;

  struct Shared {
    int tile[kTile][kTile];
    int filtered[kTile][kPiece];  ///< The first pass of a separable filter.
    int residual[kPiece][kPiece + 1];
  };

  MVFIELD_DEVICE TileScorer(const StageLaunch& /*launch*/, const search::StageView& view,
                            Shared& shared)
      : view_(view), rules_(*view.rules), shared_(shared) {}

  MVFIELD_DEVICE void load(Rect area) { area_ = area; }
  MVFIELD_DEVICE void pair_with(Vector other) { other_ = other; }
  /// This lane's part of the count.
  MVFIELD_DEVICE Word scored() const { return Isa::lane() == 0 ? scored_ : 0; }

  MVFIELD_DEVICE Cost distortion(Vector v) {
    ++scored_;
    Cost sum = 0;
    MVFIELD_KEEP_LOOP
    for (int plane = 0; plane < (view_.stage->chroma ? 3 : 1); ++plane) {
      const Rect area = plane == 0 ? area_ : search::chroma_area(rules_, area_);
      for (int y = area.y; y < area.bottom(); y += kPiece) {
        for (int x = area.x; x < area.right(); x += kPiece) {
          const Rect piece{x, y, search::least(int{kPiece}, area.right() - x),
                           search::least(int{kPiece}, area.bottom() - y)};
          sum += part_of(plane, piece, v);
        }
      }
    }
    return Wave<Isa>::template sum<Isa::kWave>(sum);
  }

  template <class Batch>
  MVFIELD_DEVICE void offer(const Batch& batch, const Rate& rate, Choice& best) {
    MVFIELD_KEEP_LOOP
    for (int i = 0; i < batch.size(); ++i) {
      const Vector v = batch[i];
      const Cost price = rate(v);
      if (price >= best.cost || (best.scored() && v == best.vector)) continue;
      const Cost cost = distortion(v) + price;
      if (cost < best.cost) best = {v, cost};
    }
  }

  MVFIELD_DEVICE void scan(const search::Window& window, const Rate& rate, const Choice& floor,
                           Choice& best) {
    search::scan_in_turn(*this, window, rate, floor, best);
  }

 private:
  /// A plane without end, at either depth.
  struct Source {
    search::Surface surface;
    search::Outside outside;
    bool deep;

    MVFIELD_DEVICE int inside(int x, int y) const {
      return deep ? *surface.at<Deep>(x, y) : *surface.at<Byte>(x, y);
    }
    MVFIELD_DEVICE int operator()(int x, int y) const {
      const auto at = [this](int column, int row) { return inside(column, row); };
      return search::extended_sample(at, surface.size, outside, x, y);
    }
  };

  MVFIELD_DEVICE Source source(const search::FramePlanes& frame, int plane) const {
    return {plane == 0 ? frame.luma[view_.stage->shape.level] : frame.chroma[plane - 1],
            plane == 0 ? search::luma_outside(rules_) : search::chroma_outside(rules_),
            rules_.depth > 8};
  }

  /// Shares out the samples of a rectangle that is at most kColumns wide. A sample always goes to
  /// the same lane.
  template <int kColumns, class Visit>
  MVFIELD_DEVICE static void for_samples(int width, int height, const Visit& visit) {
    MVFIELD_KEEP_LOOP
    for (int i = Isa::lane(); i < height * kColumns; i += Isa::kWave) {
      if (i % kColumns < width) visit(i % kColumns, i / kColumns);
    }
  }

  /// This lane's part of a piece's distortion.
  MVFIELD_DEVICE Cost part_of(int plane, Rect piece, Vector v) {
    const int sides = view_.stage->kind == search::StageKind::joint ? 2 : 1;
    MVFIELD_KEEP_LOOP
    for (int turn = 0; turn < sides; ++turn) {
      predict(plane, piece, view_.stage->side ^ turn, turn == 0 ? v : other_, turn != 0);
    }
    subtract(plane, piece);
    Isa::sync_wave();
    const int x = Isa::lane() % 4 * search::kCellSide;
    const int y = Isa::lane() / 4 * search::kCellSide;
    const auto residual = [&](int column, int row) { return shared_.residual[row][column]; };
    const Rect area{0, 0, piece.width, piece.height};
    const Cost sum = x < piece.width && y < piece.height
                         ? search::cell_distortion(view_.stage->metric, residual, area, x, y)
                         : 0;
    Isa::sync_wave();
    return sum;
  }

  /// Leaves the prediction in `residual`, or with `blend` the average of it and what is there.
  MVFIELD_DEVICE void predict(int plane, Rect piece, int side, Vector v, bool blend) {
    const Source reference = source(view_.job->references[side], plane);
    const Weight weight = plane == 0 ? view_.job->tally->weights[side] : Weight{};
    const search::Taps taps = search::taps_for(rules_, search::coded_size(*view_.stage, area_), v);
    const Rect moved{piece.x + (v.x >> 2), piece.y + (v.y >> 2), piece.width, piece.height};
    const bool filters = plane == 0 && !search::is_whole(v);
    if (filters) gather(reference, moved, taps);
    for_samples<kPiece>(piece.width, piece.height, [&](int x, int y) {
      int sample = 0;
      if (plane != 0) {
        sample = search::chroma_sample(rules_, reference, piece.x + x, piece.y + y, v);
      } else {
        sample = filters ? filtered(x, y, v, taps) : reference(moved.x + x, moved.y + y);
        sample = search::weighted(sample, weight, rules_.peak());
      }
      int& place = shared_.residual[y][x];
      place = blend ? search::average(place, sample) : sample;
    });
    if (filters) Isa::sync_wave();
  }

  MVFIELD_DEVICE void gather(const Source& reference, Rect area, const search::Taps& taps) {
    constexpr int kMargin = kTile - kPiece;
    for_samples<kTile>(area.width + kMargin, area.height + kMargin, [&](int x, int y) {
      shared_.tile[y][x] =
          reference(area.x + x - search::kTapsBefore, area.y + y - search::kTapsBefore);
    });
    Isa::sync_wave();
    if (rules_.filter == Filter::h264) return;
    for_samples<kPiece>(area.width, area.height + kMargin, [&](int x, int y) {
      int sum = 0;
      MVFIELD_UNROLL
      for (int i = 0; i < search::kTaps; ++i) sum += taps.across[i] * shared_.tile[y][x + i];
      shared_.filtered[y][x] = taps.first_pass(sum);
    });
    Isa::sync_wave();
  }

  MVFIELD_DEVICE int filtered(int x, int y, Vector v, const search::Taps& taps) const {
    if (rules_.filter == Filter::h264) {
      const auto at = [&](int column, int row) {
        return shared_.tile[row + search::kTapsBefore][column + search::kTapsBefore];
      };
      return search::h264_sample(at, x, y, v.x & 3, v.y & 3, rules_.peak());
    }
    int sum = 0;
    MVFIELD_UNROLL
    for (int i = 0; i < search::kTaps; ++i) sum += taps.down[i] * shared_.filtered[y + i][x];
    return taps.second_pass(sum);
  }

  MVFIELD_DEVICE void subtract(int plane, Rect piece) {
    const Source current = source(view_.job->frame, plane);
    const search::Surface mask = view_.mask();
    const int shift_x = plane == 0 ? 0 : rules_.chroma_shift_x;
    const int shift_y = plane == 0 ? 0 : rules_.chroma_shift_y;
    for_samples<kPiece>(piece.width, piece.height, [&](int x, int y) {
      const int column = piece.x + x;
      const int row = piece.y + y;
      const bool masked = search::is_masked(mask, column << shift_x, row << shift_y);
      int& place = shared_.residual[y][x];
      place = masked ? 0 : current.inside(column, row) - place;
    });
  }

  const search::StageView& view_;
  const search::Rules& rules_;
  Shared& shared_;
  Rect area_;
  Vector other_;
  Word scored_ = 0;
};

}  // namespace mvfield::kernels::gpu
