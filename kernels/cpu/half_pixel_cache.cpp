#include "kernels/cpu/half_pixel_cache.hpp"

#include <bit>
#include <cstring>
#include <utility>

namespace mvfield::kernels::cpu {
namespace {

constexpr int kCacheLine = 64;
constexpr int kLeastRows = 128;
/// As many references as encoders usually have in use.
constexpr int kSlots = 6;

/// How many slots a thread uses. It takes one more each time that it returns to a reference which
/// it had to give up, so memory follows the references in use and not the frames gone by.
class SlotCount {
 public:
  int after_miss(std::uint64_t serial) {
    if (std::ranges::count(missed_, serial) != 0) count_ = std::min(count_ + 1, kSlots);
    missed_[misses_++ % missed_.size()] = serial;
    return count_;
  }

 private:
  std::array<std::uint64_t, kSlots> missed_{};
  std::size_t misses_ = 0;
  int count_ = 2;
};

}  // namespace

template <class Sample>
HalfPixelCache<Sample>& HalfPixelCache<Sample>::of_thread(std::uint64_t serial,
                                                          const search::Surface& plane, int rows,
                                                          const search::Rules& rules,
                                                          const PixelKernels<Sample>& kernels,
                                                          int slot) {
  thread_local std::array<HalfPixelCache, kSlots> caches;
  thread_local std::uint64_t uses = 0;
  thread_local SlotCount slots;
  const search::Outside outside = search::luma_outside(rules);
  auto cache = std::ranges::find_if(caches, [&](const HalfPixelCache& other) {
    return other.serial_ == serial && other.plane_.data == plane.data &&
           other.plane_.size == plane.size && other.outside_ == outside;
  });
  const bool found = cache != caches.end();
  if (!found) {
    // The latest may be the other half of a bi-prediction.
    const bool is_free = slot != kOldestSlot && (slot == 0 || caches[slot].last_use_ != uses);
    cache = is_free ? caches.begin() + slot
                    : std::ranges::min_element(caches.begin(),
                                               caches.begin() + slots.after_miss(serial), {},
                                               &HalfPixelCache::last_use_);
  }
  // A ring that is taller than it needs to be loses more to cache misses than it saves in tiles.
  const unsigned tiles =
      std::clamp(rows, kLeastRows, std::max(plane.size.height + 2 * kChunk, kLeastRows)) /
      kHalfTile.height;
  const int ring_shift = std::bit_width(tiles - 1);
  if (!found || cache->ring_shift_ < ring_shift) {
    cache->serial_ = 0;  // In case there is no memory for the ring.
    cache->reset(plane, ring_shift);
  }
  cache->serial_ = serial;
  cache->last_use_ = ++uses;
  cache->outside_ = outside;
  cache->peak_ = rules.peak();
  cache->kernels_ = &kernels;
  return *cache;
}

template <class Sample>
void HalfPixelCache<Sample>::reset(const search::Surface& plane, int ring_shift) {
  constexpr int kLine = kCacheLine / sizeof(Sample);
  plane_ = plane;
  right_ = plane.size.width + search::kTapsBefore;
  ring_shift_ = ring_shift;
  const int columns = (kLeft + right_) / kHalfTile.width + 2;
  // Odd counts of cache lines spread the rows of a block, and its planes, over the cache's sets.
  pitch_ = (columns * kHalfTile.width / kLine | 1) * std::ptrdiff_t{kLine};
  plane_step_ = ((ring() + 1) * kHalfTile.height + 1) * pitch_;
  samples_.resize(std::max<std::size_t>(samples_.size(), 4 * plane_step_ + kLine));
  origin_ = samples_.data() + kLeft +
            -reinterpret_cast<std::uintptr_t>(samples_.data()) % kCacheLine / sizeof(Sample);
  tiles_.assign(static_cast<std::size_t>(columns) << ring_shift_, kNoRow);
  squares_.assign(tiles_.size(), kNoRow);

  const auto start = [&](int half_x, int half_y) {
    return origin_ + ((half_y & 1) * 2 + (half_x & 1)) * plane_step_ + (half_y >> 1) * pitch_ +
           (half_x >> 1);
  };
  for (int i = 0; i < 16; ++i) {
    const search::HalfPair pair = search::h264_half_pair(i & 3, i >> 2);
    starts_[i] = {start(pair.x0, pair.y0), start(pair.x1, pair.y1)};
  }
}

template <class Sample>
void HalfPixelCache<Sample>::make_square(int square, int row) {
  for (int i = 0; i < 4; ++i) make_tile((square >> ring_shift_) + (i & 1), row + (i >> 1));
  squares_[square] = row;
}

template <class Sample>
void HalfPixelCache<Sample>::make_tile(int column, int row) {
  const auto index = [&](int in_column, int of_row) {
    return (in_column << ring_shift_) + (of_row & (ring() - 1));
  };
  if (std::exchange(tiles_[index(column, row)], row) == row) return;
  for (int user = std::max(column - 1, 0); user <= column; ++user) {
    squares_[index(user, row)] = squares_[index(user, row - 1)] = kNoRow;
  }

  const int place = row & (ring() - 1);
  constexpr Size kSource{kHalfTile.width + 2 * kHalfMargin.width,
                         kHalfTile.height + 2 * kHalfMargin.height};
  TileBuffer<Sample, kSource.width, kSource.height> spare;
  const int x = column * kHalfTile.width - kLeft;
  const Rect source{x - kHalfMargin.width, row * kHalfTile.height - kTop - kHalfMargin.height,
                    kSource.width, kSource.height};
  const Rows<const Sample> from = kernels_->view_or_gather(plane_, outside_, source, spare.rows());
  const Rows<Sample> to = Rows<Sample>{origin_, pitch_}.at(x, place * kHalfTile.height);
  kernels_->half_planes(from.at(kHalfMargin.width, kHalfMargin.height), to, plane_step_, peak_);
  if (place != 0) return;

  // The first tile of the ring also stands after the last, so that no block wraps round.
  for (int plane = 0; plane < 4; ++plane) {
    for (int y = 0; y < kHalfTile.height; ++y) {
      std::memcpy(to[ring() * kHalfTile.height + y] + plane * plane_step_,
                  to[y] + plane * plane_step_, kHalfTile.width * sizeof(Sample));
    }
  }
}

template <class Sample>
void HalfPixelCache<Sample>::predict(Rect area, Vector v, Rows<Sample> to) {
  for (int y = 0; y < area.height; y += kChunk) {
    for (int x = 0; x < area.width; x += kWidest) {
      const Halves halves = fetch(area.x + x + (v.x >> 2), area.y + y + (v.y >> 2), v);
      kernels_->average({halves.first, pitch_}, {halves.second, pitch_}, to.at(x, y),
                        {std::min(kWidest, area.width - x), std::min(kChunk, area.height - y)});
    }
  }
}

template class HalfPixelCache<std::uint8_t>;
template class HalfPixelCache<std::uint16_t>;

}  // namespace mvfield::kernels::cpu
