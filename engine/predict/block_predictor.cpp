#include "engine/predict/block_predictor.hpp"

#include "engine/checks.hpp"
#include "engine/pixels.hpp"
#include "search/text.hpp"

namespace mvfield::detail {
namespace {

using Source = kernels::Prediction::Source;

/// Room for all that the prediction of a block reads, of either type of sample.
struct PlainTile {
  static constexpr int kSide = kMaxBlockSide + 2 * search::kTaps;
  std::uint16_t samples[kSide * kSide];
};

/// Moves a source to a plain copy of what it reads. Where that ends before the plane does, nothing
/// is read, so the rule for edges still holds.
template <class Sample>
void move_to_copy(Source& source, const Channel& channel, Size size, PlainTile& tile) {
  const Size plane = source.plane.size;
  const int x = source.x + (source.vector.x >> (2 + channel.shift_x));
  const int y = source.y + (source.vector.y >> (2 + channel.shift_y));
  const int before = channel.plane == 0 ? search::kTapsBefore : 0;
  const int after = channel.plane == 0 ? search::kTaps : 1;
  const int left = std::clamp(x - before, 0, plane.width - 1);
  const int top = std::clamp(y - before, 0, plane.height - 1);
  const Size copied{std::clamp(x + size.width + after, left + 1, plane.width) - left,
                    std::clamp(y + size.height + after, top + 1, plane.height) - top};
  const std::ptrdiff_t step = channel.step;
  const int shift = channel.shift;
  auto* to = reinterpret_cast<Sample*>(tile.samples);
  for (int row = 0; row < copied.height; ++row, to += PlainTile::kSide) {
    const Sample* from = source.plane.at<Sample>(channel.first + left * channel.step, top + row);
    for (int i = 0; i < copied.width; ++i) to[i] = static_cast<Sample>(from[i * step] >> shift);
  }
  source = {{tile.samples, PlainTile::kSide, copied},
            source.x - left,
            source.y - top,
            source.vector,
            source.weight,
            0};
}

}  // namespace

search::Rules source_rules(const Format& format, Settings settings) {
  settings.top_8_bits = settings.chroma = false;
  return search::rules_for(format, settings);
}

void BlockPredictor::add_reference(const PictureView& picture, Weight weight, int rows,
                                   std::uint64_t serial) {
  weight.offset *= 1 << (rules_.depth - search_depth_);
  references_[count_++] = {&picture, weight, rows, serial};
}

void BlockPredictor::check(const Channel& channel, MutablePlaneView to, int samples) const {
  const int bytes = format_.sample_bytes();
  check_plane("prediction's", {to.data, to.stride}, samples * channel.step, bytes);
  for (const Reference& reference : std::span(references_, count_)) {
    const PlaneView from = reference.picture->planes[channel.plane];
    check_plane("reference's", from, channel.size.width * channel.step, bytes);
    if (from.data == to.data) {
      reject("the prediction would overwrite its reference; give it planes of its own");
    }
  }
}

kernels::Compensation BlockPredictor::compensation(int component, const MutablePicture& to) const {
  kernels::Compensation what{
      .rules = rules_, .is_chroma = component > 0, .sides = static_cast<int>(count_)};
  for (std::size_t side = 0; side < count_; ++side) {
    what.references[side] = component_of(format_, *references_[side].picture, component);
    what.weights[side] = references_[side].weight;
  }
  PictureView target;
  for (std::size_t i = 0; i < to.size(); ++i) target.planes[i] = {to[i].data, to[i].stride};
  what.to = component_of(format_, target, component);
  return what;
}

Source BlockPredictor::source_of(std::size_t side, const Channel& channel, Rect area,
                                 Vector vector) const {
  const auto& [picture, weight, rows, serial] = references_[side];
  const PlaneView plane = picture->planes[channel.plane];
  const int height = rows == format_.size.height ? channel.size.height : rows >> channel.shift_y;
  return {{plane.data, plane.stride >> (format_.depth > 8 ? 1 : 0), {channel.size.width, height}},
          area.x,
          area.y,
          vector,
          weight,
          serial};
}

/// Out of line, so that a plain block does not pay for its room.
[[gnu::noinline]] void BlockPredictor::predict_from_copies(const Channel& channel, Size size,
                                                           Size block, std::span<Source> sources,
                                                           MutablePlaneView to) const {
  const auto move = format_.depth > 8 ? move_to_copy<std::uint16_t> : move_to_copy<std::uint8_t>;
  PlainTile tiles[2];
  for (std::size_t side = 0; side < count_; ++side) move(sources[side], channel, size, tiles[side]);
  executor_.predict({rules_, channel.plane > 0, size, block, sources, to});
}

void BlockPredictor::predict_plain(const Channel& channel, Rect area, Size block, Vector first,
                                   Vector second, MutablePlaneView to) const {
  const Size size{area.width, area.height};
  Source both[] = {source_of(0, channel, area, first),
                   source_of(count_ - 1, channel, area, second)};
  const std::span sources(both, count_);
  if (!channel.is_plain()) return predict_from_copies(channel, size, block, sources, to);
  executor_.predict({rules_, channel.plane > 0, size, block, sources, to});
}

[[gnu::noinline]] void BlockPredictor::predict_through_tile(const Channel& channel, Rect area,
                                                            Size block, Vector first, Vector second,
                                                            MutablePlaneView to) const {
  PlainTile tile;
  const Size size{area.width, area.height};
  predict_plain(channel, area, block, first, second,
                {tile.samples, std::ptrdiff_t{PlainTile::kSide} * format_.sample_bytes()});
  if (format_.depth > 8) return channel.store(tile.samples, PlainTile::kSide, size, to);
  channel.store(reinterpret_cast<const std::uint8_t*>(tile.samples), PlainTile::kSide, size, to);
}

[[gnu::flatten]] void BlockPredictor::predict(const Channel& channel, Rect area, Size block,
                                              Vector first, Vector second,
                                              MutablePlaneView to) const {
  if (channel.is_plain()) return predict_plain(channel, area, block, first, second, to);
  predict_through_tile(channel, area, block, first, second, to);
}

[[gnu::flatten]] void BlockPredictor::predict(const Prediction& block, Vector second) const {
  const Size coded{block.area.width, block.area.height};
  const bool wants_chroma = format_.chroma != Chroma::none &&
                            (block.to[1].data != nullptr || block.to[2].data != nullptr);
  const auto predict_channel = [&](const Channel& channel) {
    const MutablePlaneView to = block.to[channel.plane];
    const Rect area = channel.part_of(block.area);
    if (to.data == nullptr || area.empty()) return;
    check(channel, to, area.width);
    predict(channel, area, coded, block.vector, second, to);
  };
  predict_channel(Channel(format_, 0));
  for (int index = 1; index < 3 && wants_chroma; ++index) predict_channel(Channel(format_, index));
}

}  // namespace mvfield::detail
