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
  struct Flow {
    std::int64_t reference;
    Size size;
    std::shared_ptr<std::byte> storage;
    std::span<float> values;
  };

 public:
  FloWriter(const std::string& path, const FieldLayout& layout)
      : files_(path, "pair"), layout_(layout) {}

  Ending encode(const FrameFields& fields) override {
    std::vector<Flow> flows;
    for (const PairField& pair : fields.pairs) {
      flows.push_back(blank(pair.reference, pair.field.grid().picture));
      dense_flow(pair.field, flows.back().values);
    }
    return saving(fields.frame, std::move(flows));
  }

  Ending encode(const FrameRows& frame) override {
    std::vector<Flow> flows;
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
      flows.push_back(blank(reference, size));
      dense_flow(grid, best, flows.back().values);
    }
    return saving(frame.frame, std::move(flows));
  }

  void finish() override { files_.finish(); }
  void commit() override { files_.commit(); }

 private:
  Flow blank(std::int64_t reference, Size size) {
    const auto count = static_cast<std::size_t>(std::int64_t{2} * size.width * size.height);
    const auto storage = pool_.take(count * sizeof(float));
    return {reference, size, storage, {reinterpret_cast<float*>(storage.get()), count}};
  }

  Ending saving(std::int64_t frame, std::vector<Flow> flows) {
    return [this, frame, flows = std::move(flows)] {
      for (const Flow& flow : flows) {
        const std::array<std::int32_t, 2> sides{flow.size.width, flow.size.height};
        const std::array numbers{frame, flow.reference};
        files_.add(std::span(numbers).first(layout_.several_references ? 2 : 1),
                   {"PIEH", bytes_of<const std::int32_t>(sides), bytes_of(flow.values)});
      }
    };
  }

  NumberedFiles files_;
  FieldLayout layout_;
  BufferPool pool_;
};

}  // namespace

std::unique_ptr<FieldWriter> write_flo(const std::string& path, const FieldLayout& layout) {
  return std::make_unique<FloWriter>(path, layout);
}

}  // namespace mvfield::io
