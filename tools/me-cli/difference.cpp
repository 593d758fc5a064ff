#include "tools/me-cli/difference.hpp"

#include <algorithm>

#include "io/files/text.hpp"

namespace mvfield::cli {
namespace {

using io::text;

std::string describe(const Block& block) {
  const Match& match = block.match;
  return text(
      "vector ({}, {}), predictor ({}, {}), distortion {}, cost {}, intra {}, consistent {}",
      match.vector.x / 4.0, match.vector.y / 4.0, match.predictor.x / 4.0, match.predictor.y / 4.0,
      match.distortion, match.cost, block.intra_cost, block.consistent);
}

std::string difference(const Layer& found, const Layer& expected) {
  if (found.grid() != expected.grid()) return "the grids differ";
  for (int index = 0; index < expected.grid().count(); ++index) {
    const Block block = found.block(index);
    if (block == expected.block(index)) continue;
    return text("the {}x{} block at ({}, {}) has {}, and should have {}", block.area.width,
                block.area.height, block.area.x, block.area.y, describe(block),
                describe(expected.block(index)));
  }
  return "";
}

std::string difference(const Field& found, const Field& expected) {
  if (found.layer_count() != expected.layer_count()) return "the layer counts differ";
  if (found.weight() != expected.weight()) return "the weights differ";
  for (int layer = 0; layer < expected.layer_count(); ++layer) {
    const std::string what = difference(found.layer(layer), expected.layer(layer));
    if (!what.empty()) return text("in layer {}, {}", layer, what);
  }
  if (!std::ranges::equal(found.split(), expected.split())) return "the splits differ";
  if (found.skipped_hints() != expected.skipped_hints()) return "the skipped hints differ";
  return "";
}

}  // namespace

std::string first_difference(const io::FrameFields& found, const io::FrameFields& expected) {
  for (std::size_t index = 0; index < expected.pairs.size(); ++index) {
    const io::PairField& pair = expected.pairs[index];
    const std::string what = difference(found.pairs.at(index).field, pair.field);
    if (!what.empty()) return text("frame {}, ref {}: {}", expected.frame, pair.reference, what);
  }
  const std::string what = expected.joint ? difference(found.joint, expected.joint) : "";
  return what.empty() ? "" : text("frame {}, joint: {}", expected.frame, what);
}

}  // namespace mvfield::cli
