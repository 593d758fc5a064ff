// Each value of a row is guessed from those before it, and only the misses are stored. The guesses
// are part of the format: they resemble the search's rules, but must not follow a change in those.

#include "io/vectors/mvf/frame.hpp"

#include <bit>
#include <cstdlib>

#include "io/files/text.hpp"
#include "io/vectors/mvf/bits.hpp"
#include "io/vectors/mvf/places.hpp"

namespace mvfield::io::mvf {
namespace {

std::uint64_t vector_bits(const Match& match) {
  const auto length = [](int difference) {
    return 2 * std::bit_width(static_cast<unsigned>(std::abs(difference))) + 1;
  };
  return length(match.vector.x - match.predictor.x) + length(match.vector.y - match.predictor.y);
}

Vector median(Vector a, Vector b, Vector c) {
  const auto middle = [](std::int16_t p, std::int16_t q, std::int16_t r) {
    return std::max(std::min(p, q), std::min(std::max(p, q), r));
  };
  return {middle(a.x, b.x, c.x), middle(a.y, b.y, c.y)};
}

std::uint64_t samples_in(Rect area) {
  return static_cast<std::uint64_t>(std::max(area.width * area.height, 1));
}

/// Visits every value with its guess. `Coder` either notes the miss or fills in the value, so that
/// writer and reader cannot disagree.
class Guesser {
 public:
  /// The series with no runs. It makes each row take a bit, which bounds a reader's memory.
  static constexpr std::size_t kDistortion = 6;

  Guesser(const FieldLayout& layout, Size picture, std::uint64_t price)
      : layout_(layout), places_(layout, picture), price_(price) {}

  std::size_t series() const {
    // `frame` is not stored, and one place stands for x, y, w and h.
    std::size_t columns = 0;
    visit_columns({}, layout_, [&](const char*, auto) { ++columns; });
    return columns - 4;
  }
  std::size_t distortion_series() const {
    return kDistortion + (layout_.joint ? 1 : 0) + (layout_.settings.candidates > 1 ? 1 : 0);
  }

  /// Each pair may fill every place at every rank, and a joint search adds two rows to a place.
  std::size_t most_rows(std::size_t pairs) const {
    const auto ranks = static_cast<std::size_t>(layout_.settings.candidates);
    return static_cast<std::size_t>(places_.count()) * (pairs * ranks + 2);
  }

  /// False if a row has no place.
  template <typename AnyRow, typename Coder>
  bool walk(std::span<AnyRow> rows, Coder coder) const {
    const Row before_first{.reference = -1, .rank = -1};
    int place = 0;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      AnyRow& row = rows[at];
      const Row& last = at > 0 ? rows[at - 1] : before_first;
      coder.start_row(at);
      code_labels(coder, row, last);
      const bool first = at == 0 || row.reference != last.reference || row.joint != last.joint;
      const int expected = first ? 0 : row.rank > 0 ? place : places_.after(place);
      place = coder.place(row.block.area, expected, places_);
      if (place < 0) return false;
      code_match(coder, row.block.match, guess(rows.first(at), row, last, place), row.rank > 0);
      code_extras(coder, row, last);
    }
    return true;
  }

 private:
  template <typename Coder>
  void code_labels(Coder& coder, auto& row, const Row& last) const {
    const int ranks = layout_.settings.candidates;
    coder(row.reference, last.reference);
    if (layout_.joint) coder(row.joint, last.joint);
    if (ranks > 1) coder(row.rank, row.joint ? 0 : (last.rank + 1) % ranks);
  }

  Match guess(std::span<const Row> earlier, const Row& row, const Row& last, int place) const {
    Match match = last.block.match;
    if (row.rank > 0) return match;
    if (layout_.settings.partitions) {
      match.distortion *= samples_in(row.block.area);
      match.distortion /= samples_in(last.block.area);
      return match;
    }
    const int columns = places_.columns();
    const auto back = [&](int blocks) {
      const auto rows =
          std::size_t(blocks) * std::size_t(row.joint ? 1 : layout_.settings.candidates);
      return rows <= earlier.size() ? earlier[earlier.size() - rows].block.match : Match{};
    };
    const int column = place % columns;
    const Match left = column > 0 ? back(1) : Match{};
    if (place < columns) return {{}, left.vector, left.distortion};
    const Match up = back(columns);
    const Match corner = back(column + 1 < columns ? columns - 1 : columns + 1);
    return {
        {}, median(left.vector, up.vector, corner.vector), (left.distortion + up.distortion) / 2};
  }

  template <typename Coder>
  void code_match(Coder& coder, auto& match, const Match& guess, bool runner_up) const {
    coder(match.predictor.x, guess.predictor.x);
    coder(match.predictor.y, guess.predictor.y);
    const Vector near = runner_up ? guess.vector : match.predictor;
    coder(match.vector.x, near.x);
    coder(match.vector.y, near.y);
    coder(match.distortion, guess.distortion);
    coder(match.cost, match.distortion + price_ * vector_bits(match));
  }

  template <typename Coder>
  void code_extras(Coder& coder, auto& row, const Row& last) const {
    const Settings& settings = layout_.settings;
    if (settings.candidates > 1) coder(row.margin, last.margin);
    if (settings.intra) coder(row.block.intra_cost, last.block.intra_cost);
    if (settings.consistency) coder(row.block.consistent, last.block.consistent);
    if (settings.fades) {
      coder(row.weight.scale, last.weight.scale);
      coder(row.weight.offset, last.weight.offset);
    }
    if (layout_.all_partitions) coder(row.chosen, false);
  }

  FieldLayout layout_;
  Places places_;
  std::uint64_t price_;
};

/// Steps through a table of misses that is stored series by series. Sums wrap round.
class Misses {
 public:
  Misses(std::span<std::uint64_t> table, std::size_t rows) : table_(table), rows_(rows) {}
  void start_row(std::size_t row) { at_ = row; }

 protected:
  std::uint64_t& next() { return table_[std::exchange(at_, at_ + rows_)]; }

 private:
  std::span<std::uint64_t> table_;
  std::size_t rows_;
  std::size_t at_ = 0;
};

struct NoteMisses : Misses {
  using Misses::Misses;

  void operator()(auto value, auto guess) {
    next() = static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(guess);
  }

  int place(Rect area, int expected, const Places& places) {
    int found = expected;
    while (found < places.count() && places.area(found) != area) ++found;
    (*this)(found, expected);
    return found < places.count() ? found : -1;
  }
};

struct FillIn : Misses {
  using Misses::Misses;

  template <typename Value>
  void operator()(Value& value, auto guess) {
    value = static_cast<Value>(static_cast<std::uint64_t>(guess) + next());
  }

  int place(Rect& area, int expected, const Places& places) {
    int found = 0;
    (*this)(found, expected);
    if (found < expected || found >= places.count()) return -1;
    area = places.area(found);
    return area.empty() ? -1 : found;
  }
};

/// The cost of a vector's bit, as the first row shows it.
std::uint64_t price_in(std::span<const Row> rows) {
  if (rows.empty()) return 0;
  const Match& match = rows.front().block.match;
  return (match.cost - match.distortion) / vector_bits(match);
}

void put_origin(BitWriter& bits, const FrameRows& frame) {
  const Origin& origin = frame.origin;
  bits.put_wide(static_cast<std::uint64_t>(frame.frame), 32);
  bits.put_wide(static_cast<std::uint64_t>(origin.size.width), 16);
  bits.put_wide(static_cast<std::uint64_t>(origin.size.height), 16);
  bits.put_wide(static_cast<std::uint64_t>(origin.depth), 8);
  bits.put(origin.samples, 32);
  bits.put_wide(origin.links.size(), 8);
  for (const Origin::Link& link : origin.links) {
    bits.put_wide(static_cast<std::uint64_t>(link.reference), 32);
    bits.put(link.samples, 32);
    bits.put(link.hints, 32);
  }
}

std::optional<FrameRows> get_origin(BitReader& bits) {
  const auto number = [&](int count) { return static_cast<int>(bits.get(count)); };
  const auto print = [&] { return static_cast<std::uint32_t>(bits.get(32)); };
  FrameRows frame{.frame = number(32), .origin = {{number(16), number(16)}, number(8), print()}};
  Origin& origin = frame.origin;
  origin.links.resize(bits.get(8));
  for (Origin::Link& link : origin.links) link = {number(32), print(), print()};
  const bool sized = std::max(origin.size.width, origin.size.height) <= kMaxPictureSide;
  if (bits.failed() || frame.frame < 0 || !sized) return std::nullopt;
  return frame;
}

}  // namespace

std::string encode_frame(const FrameRows& frame, const FieldLayout& layout) {
  const std::size_t rows = frame.rows.size();
  const std::uint64_t price = price_in(frame.rows);
  BitWriter bits;
  put_origin(bits, frame);
  bits.put_wide(rows, 32);
  if (rows == 0) return std::string(bits.bytes());
  bits.put_wide(price, 64);

  const Guesser guesser(layout, frame.origin.size, price);
  thread_local std::vector<std::uint64_t> misses;
  misses.resize(guesser.series() * rows);
  if (!guesser.walk(std::span(frame.rows), NoteMisses(misses, rows))) {
    reject("the blocks of frame {} do not fit the file's settings; give it those of the search",
           frame.frame);
  }
  for (std::size_t series = 0; series < guesser.series(); ++series) {
    put_series(bits, std::span(misses).subspan(series * rows, rows),
               series != guesser.distortion_series());
  }
  return std::string(bits.bytes());
}

std::optional<FrameRows> decode_origin(std::string_view body) {
  BitReader bits(body);
  return get_origin(bits);
}

std::optional<FrameRows> decode_frame(std::string_view body, const FieldLayout& layout) {
  BitReader bits(body);
  auto frame = get_origin(bits);
  const std::size_t rows = bits.get(32);
  if (!frame || bits.failed() || rows > bits.bits_left()) return std::nullopt;
  if (rows == 0) return frame;

  const Guesser guesser(layout, frame->origin.size, bits.get_wide(64));
  if (rows > guesser.most_rows(frame->origin.links.size())) return std::nullopt;
  std::vector<std::uint64_t> misses(guesser.series() * rows);
  for (std::size_t series = 0; series < guesser.series(); ++series) {
    get_series(bits, std::span(misses).subspan(series * rows, rows));
    if (bits.failed()) return std::nullopt;
  }
  frame->rows.assign(rows, {.frame = static_cast<std::int32_t>(frame->frame)});
  if (!guesser.walk(std::span(frame->rows), FillIn(misses, rows))) return std::nullopt;
  return frame;
}

}  // namespace mvfield::io::mvf
