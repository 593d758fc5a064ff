#include "io/vectors/field_writer.hpp"

#include <algorithm>
#include <array>

#include "io/files/output_file.hpp"
#include "io/files/text.hpp"
#include "io/vectors/rows.hpp"
#include "mvfield/analysis.hpp"

namespace mvfield::io {
namespace {

class FloWriter final : public FieldWriter {
 public:
  FloWriter(const std::string& path, const FieldLayout& layout)
      : files_(path, "pair"), layout_(layout) {}

  void write(const FrameFields& fields) override {
    for (const PairField& pair : fields.pairs) {
      const Size size = pair.field.grid().picture;
      dense_flow(pair.field, flow_of(size));
      add(fields.frame, pair.reference, size);
    }
  }

  void write(const FrameRows& frame) override {
    const Size size = frame.origin.size;
    for (auto row = frame.rows.begin(); row != frame.rows.end() && !row->joint;) {
      const std::int32_t reference = row->reference;
      std::vector<Block> best;
      for (; row != frame.rows.end() && !row->joint && row->reference == reference; ++row) {
        if (row->rank == 0 && row->chosen) best.push_back(row->block);
      }
      const Grid grid = layout_.grid(size);
      if (std::ssize(best) < grid.count()) {
        fail("frame {} has vectors for only a part of its picture; write .csv or .npy",
             frame.frame);
      }
      dense_flow(grid, best, flow_of(size));
      add(frame.frame, reference, size);
    }
  }

  void finish() override { files_.finish(); }
  void commit() override { files_.commit(); }

 private:
  std::span<float> flow_of(Size size) {
    flow_.resize(static_cast<std::size_t>(std::int64_t{2} * size.width * size.height));
    return flow_;
  }

  void add(std::int64_t frame, std::int64_t reference, Size size) {
    const std::array<std::int32_t, 2> sides{size.width, size.height};
    const std::array numbers{frame, reference};
    files_.add(std::span(numbers).first(layout_.several_references ? 2 : 1),
               {"PIEH", bytes_of<const std::int32_t>(sides), bytes_of<float>(flow_)});
  }

  NumberedFiles files_;
  FieldLayout layout_;
  std::vector<float> flow_;
};

}  // namespace

std::unique_ptr<FieldWriter> write_flo(const std::string& path, const FieldLayout& layout) {
  return std::make_unique<FloWriter>(path, layout);
}

}  // namespace mvfield::io
