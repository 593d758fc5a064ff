
#include "tools/me-encode/x265/records.hpp"

#include <bit>

namespace mvfield::encode {
namespace {

// x265's own numbers, which its public header does not name.
constexpr std::array<std::uint8_t, 4> kModes{2, 1, 1, 5};  // By Kind.
constexpr std::uint8_t kUndecidedLuma = 255;
constexpr std::uint8_t kChromaAsLuma = 36;

constexpr std::array kSliceTypes{X265_TYPE_IDR, X265_TYPE_P, X265_TYPE_BREF, X265_TYPE_B};

/// x265 compares these with its own settings before it reads a record.
x265_analysis_validate expected_settings(const x265_param& parameters, Size source) {
  return {.maxNumReferences = parameters.maxNumReferences,
          .analysisReuseLevel = parameters.analysisLoadReuseLevel,
          .sourceWidth = source.width,
          .sourceHeight = source.height,
          .keyframeMax = parameters.keyframeMax,
          .keyframeMin = parameters.keyframeMin,
          .openGOP = parameters.bOpenGOP,
          .bframes = parameters.bframes,
          .bPyramid = parameters.bBPyramid,
          .maxCUSize = static_cast<int>(parameters.maxCUSize),
          .minCUSize = static_cast<int>(parameters.minCUSize),
          .intraRefresh = parameters.bIntraRefresh,
          .lookaheadDepth = parameters.lookaheadDepth,
          .cuTree = parameters.rc.cuTree};
}

x265_weight_param weight_of(Weight weight) {
  return {.log2WeightDenom = 6,
          .inputWeight = weight.scale,
          .inputOffset = weight.offset,
          .wtPresent = weight != Weight{}};
}

}  // namespace

Records::Records(const x265_param& parameters, Size source)
    : tree_(static_cast<int>(parameters.maxCUSize)) {
  const auto trees = [&](int side) { return (side + tree_ - 1) / tree_; };
  data_.numCuInHeight = trees(source.height);
  data_.numCUsInFrame = trees(source.width) * trees(source.height);
  data_.numPartitions = tree_ * tree_ / 16;
  data_.saveParam = expected_settings(parameters, source);
  weights_.fill(weight_of({}));

  luma_modes_.resize(std::size_t{data_.numCUsInFrame} * data_.numPartitions, kUndecidedLuma);
  const std::size_t units = luma_modes_.size() / 4;
  depths_.resize(units);
  qp_offsets_.resize(units);
  directions_.resize(units);
  for (int list = 0; list < 2; ++list) {
    references_[list].resize(units);
    vectors_[list].resize(units);
    predictors_[list].resize(units);
  }
  modes_.resize(units);
  merges_.resize(units);
  chroma_modes_.resize(units, kChromaAsLuma);
  shapes_.resize(units);
}

x265_analysis_data Records::of(const Coding& coding) {
  data_.poc = static_cast<std::uint32_t>(coding.number);
  data_.sliceType = kSliceTypes[static_cast<int>(coding.type)];
  data_.lookahead.keyframe = coding.type == FrameType::key;
  weights_[0] = weight_of(coding.weight);
  data_.depthBytes = 0;
  for (const Unit& unit : coding.units) {
    for (int i = 0; i < unit.parts(); ++i)
      write(data_.depthBytes++, unit, unit.mode_of(i), coding.qp);
  }
  point_at_arrays();
  return data_;
}

void Records::write(std::size_t i, const Unit& unit, const Mode& mode, int frame_qp) {
  const auto& [kind, motion, index] = mode;
  shapes_[i] = static_cast<std::uint8_t>(unit.shape);
  depths_[i] = std::countr_zero(static_cast<unsigned>(tree_ / unit.square.side));
  qp_offsets_[i] = static_cast<std::int8_t>(unit.qp - frame_qp);
  modes_[i] = kModes[static_cast<int>(kind)];
  merges_[i] = kind == Kind::merge || kind == Kind::skip ? 1 : 0;
  directions_[i] = (motion[0].used() ? 1 : 0) | (motion[1].used() ? 2 : 0);
  for (int list = 0; list < 2; ++list) {
    references_[list][i] = motion[list].reference;
    vectors_[list][i].x = motion[list].vector.x;
    vectors_[list][i].y = motion[list].vector.y;
    predictors_[list][i] = index[list];
  }
}

void Records::point_at_arrays() {
  intra_ = {.depth = depths_.data(),
            .modes = luma_modes_.data(),
            .partSizes = reinterpret_cast<char*>(shapes_.data()),
            .chromaModes = chroma_modes_.data(),
            .cuQPOff = qp_offsets_.data()};
  inter_ = {.depth = depths_.data(),
            .modes = modes_.data(),
            .partSize = shapes_.data(),
            .mergeFlag = merges_.data(),
            .interDir = directions_.data(),
            .mvpIdx = {predictors_[0].data(), predictors_[1].data()},
            .refIdx = {references_[0].data(), references_[1].data()},
            .mv = {vectors_[0].data(), vectors_[1].data()},
            .cuQPOff = qp_offsets_.data()};
  data_.intraData = &intra_;
  data_.interData = &inter_;
  data_.wt = weights_.data();
}

}  // namespace mvfield::encode
