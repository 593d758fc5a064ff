
#include "io/vectors/field_writer.hpp"

#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "io/files/output_file.hpp"
#include "io/files/text.hpp"
#include "io/vectors/mvf/file.hpp"
#include "io/vectors/rows.hpp"

namespace mvfield::io {
namespace {

/// The most that any value takes in either format, with its separator.
constexpr std::size_t kWidestValue = 24;

/// Collects a frame's rows, so that they reach the file together or not at all.
/// `Encoding` has `put(char*, value)` and `end_row(char*)`, which return the new end.
template <typename Encoding>
class RowBuffer final : private RowSink {
 public:
  struct Rows {
    std::string bytes;
    std::size_t count;
  };

  template <typename Frame>
  static Rows encode(const Frame& frame, const FieldLayout& layout) {
    RowBuffer buffer(layout);
    if constexpr (std::is_same_v<Frame, FrameRows>) {
      for (const Row& row : frame.rows) buffer.add(row);
    } else {
      list_rows(frame, layout, buffer);
    }
    return {buffer.bytes_.substr(0, buffer.used_), buffer.rows_encoded_};
  }

 private:
  explicit RowBuffer(const FieldLayout& layout) : layout_(layout) {
    visit_columns({}, layout_, [&](const char*, auto) { widest_row_ += kWidestValue; });
  }

  /// Growing it afresh for each frame would take as long as filling it.
  static std::string& room() {
    thread_local std::string bytes;
    return bytes;
  }

  void add(const Row& row) override { keep(put_row(room_for(1), row, layout_), 1); }

  [[gnu::flatten]] void add_grid(const Row& common, const Layer& layer) override {
    // Stores through a char* may alias anything but local copies.
    const FieldLayout layout = layout_;
    const Grid grid = layer.grid();
    Row row = common;
    const Match* match = layer.matches().data();
    const auto columns = static_cast<std::size_t>(grid.columns);
    for (int y = 0; y < grid.rows; ++y) {
      char* out = room_for(columns);
      for (int x = 0; x < grid.columns; ++x) {
        row.block = {grid.area(x, y), *match++};
        out = put_row(out, row, layout);
      }
      keep(out, columns);
    }
  }

  static char* put_row(char* out, const Row& row, const FieldLayout& layout) {
    visit_columns(row, layout, [&](const char*, auto value) { out = Encoding::put(out, value); });
    return Encoding::end_row(out);
  }

  char* room_for(std::size_t rows) {
    if (const std::size_t needed = used_ + rows * widest_row_; bytes_.size() < needed) {
      bytes_.resize(needed);
    }
    return bytes_.data() + used_;
  }

  void keep(const char* end, std::size_t rows) {
    used_ = static_cast<std::size_t>(end - bytes_.data());
    rows_encoded_ += rows;
  }

  FieldLayout layout_;
  std::size_t widest_row_ = 0;
  std::string& bytes_ = room();
  std::size_t used_ = 0;
  std::size_t rows_encoded_ = 0;
};

/// A number and its comma. Nearly all values are small, and a copy beats a conversion.
struct Spelling {
  std::array<char, 7> text{};
  std::uint8_t length = 0;
};

constexpr auto kSpellings = [] {
  std::array<Spelling, 4096> spellings{};
  for (int value = 0; Spelling& spelling : spellings) {
    for (int unit = 1000; unit > 0; unit /= 10) {
      if (value < unit && unit > 1) continue;
      spelling.text[spelling.length++] = static_cast<char>('0' + value / unit % 10);
    }
    spelling.text[spelling.length++] = ',';
    ++value;
  }
  return spellings;
}();

struct CsvEncoding {
  [[gnu::noinline]] static char* convert(char* out, std::int64_t value) {
    out = std::to_chars(out, out + kWidestValue - 1, value).ptr;
    *out = ',';
    return out + 1;
  }

  static char* put(char* out, std::int64_t value) {
    const auto index = static_cast<std::size_t>(value);
    if (index >= kSpellings.size()) return convert(out, value);
    std::memcpy(out, &kSpellings[index], sizeof(Spelling));
    return out + kSpellings[index].length;
  }

  static char* put(char* out, QuarterPixels value) {
    static constexpr std::array<std::array<char, 4>, 4> kFractions{
        {{','}, {'.', '2', '5', ','}, {'.', '5', ','}, {'.', '7', '5', ','}}};
    static constexpr std::array<int, 4> kLengths{1, 4, 3, 4};
    const auto magnitude = static_cast<unsigned>(std::abs(value.count));
    *out = '-';
    out = put(out + (value.count < 0 ? 1 : 0), magnitude / 4) - 1;
    std::memcpy(out, kFractions[magnitude % 4].data(), 4);
    return out + kLengths[magnitude % 4];
  }

  static char* end_row(char* out) {
    out[-1] = '\n';
    return out;
  }
};

class CsvWriter final : public FieldWriter {
 public:
  CsvWriter(const std::string& path, const FieldLayout& layout) : file_(path), layout_(layout) {
    file_.append_later(column_names(layout) + '\n');
  }

  Ending encode(const FrameFields& fields) override { return appending(fields); }
  Ending encode(const FrameRows& frame) override { return appending(frame); }
  void finish() override { file_.close(); }
  void commit() override { file_.commit(); }

 private:
  Ending appending(const auto& frame) {
    return [this, rows = RowBuffer<CsvEncoding>::encode(frame, layout_)] {
      file_.append({rows.bytes});
    };
  }

  OutputFile file_;
  FieldLayout layout_;
};

struct NpyEncoding {
  template <typename Value>
  static char* put(char* out, Value value) {
    std::memcpy(out, &value, sizeof value);
    return out + sizeof value;
  }
  static char* put(char* out, QuarterPixels value) {
    return put(out, static_cast<float>(value.count) / 4);
  }
  static char* end_row(char* out) { return out; }

  static std::string type_of(std::signed_integral auto value) { return text("<i{}", sizeof value); }
  static std::string type_of(QuarterPixels /*value*/) { return "<f4"; }
};

class NpyWriter final : public FieldWriter {
 public:
  NpyWriter(const std::string& path, const FieldLayout& layout) : file_(path), layout_(layout) {
    if (!file_.seekable()) reject("{} is not a regular file, which .npy needs; use .csv", path);
    visit_columns({}, layout, [&](const char* name, auto value) {
      columns_ += text("('{}', '{}'), ", name, NpyEncoding::type_of(value));
    });
    file_.append_later(header());
  }

  Ending encode(const FrameFields& fields) override { return appending(fields); }
  Ending encode(const FrameRows& frame) override { return appending(frame); }
  void finish() override { file_.close(); }
  void commit() override { file_.commit(); }

 private:
  Ending appending(const auto& frame) {
    return [this, rows = RowBuffer<NpyEncoding>::encode(frame, layout_)] {
      file_.append({rows.bytes});
      rows_ += rows.count;
      file_.rewrite_start(header());
    };
  }

  /// Version 1.0. The row count has a fixed width, so that it can grow in place.
  std::string header() const {
    constexpr std::string_view kNpySignature("\x93NUMPY\x01\x00", 8);
    constexpr std::size_t kPreamble = kNpySignature.size() + 2;
    constexpr std::size_t kAlignment = 64;
    std::string body =
        text("{{'descr': [{}], 'fortran_order': False, 'shape': ({:20},)}}", columns_, rows_);
    body.append(kAlignment - 1 - (kPreamble + body.size()) % kAlignment, ' ').append("\n");
    return text("{}{}{}{}", kNpySignature, static_cast<char>(body.size() & 0xff),
                static_cast<char>(body.size() >> 8), body);
  }

  OutputFile file_;
  FieldLayout layout_;
  std::size_t rows_ = 0;
  std::string columns_;
};

}  // namespace

bool is_mvf_path(const std::string& path) { return extension_of(path) == ".mvf"; }

void check_field_path(const std::string& path) {
  const std::string extension = extension_of(path);
  if (!is_plain_stream(path) && extension != ".csv" && extension != ".npy" && extension != ".flo" &&
      !is_mvf_path(path)) {
    reject("cannot tell what to write to {}; end the name with .csv, .npy, .flo or .mvf", path);
  }
}

std::unique_ptr<FieldWriter> create_field_writer(const std::string& path, const FieldLayout& layout,
                                                 const Source& source) {
  check_field_path(path);
  if (is_mvf_path(path)) return std::make_unique<MvfWriter>(path, MvfHeader(layout, source));
  const std::string extension = extension_of(path);
  if (extension == ".npy") return std::make_unique<NpyWriter>(path, layout);
  if (extension == ".flo") return write_flo(path, layout);
  return std::make_unique<CsvWriter>(path, layout);
}

}  // namespace mvfield::io
