
#include "kernels/host/frame.hpp"

#include "mvfield/error.hpp"
#include "search/rules/detail.hpp"
#include "search/rules/samples.hpp"

namespace mvfield::kernels {
namespace {

using search::Surface;

/// Rows go through all levels in bands of this many, while they are in the cache.
constexpr int kBand = 1 << (search::kMaxLevels - 1);

Surface view_of(PlaneView plane, Size size, int sample_bytes) {
  return {plane.data, plane.stride / sample_bytes, size};
}

Surface own(std::vector<std::uint16_t>& storage, Size size, bool deep) {
  const std::size_t samples = static_cast<std::size_t>(size.width) * size.height;
  storage.resize(deep ? samples : (samples + 1) / 2);
  return {storage.data(), size.width, size};
}

/// One channel of the caller's plane.
struct Channel {
  PlaneView plane;
  int first;
  int step;
};

template <class From, class To>
void convert(const Channel& channel, const Surface& to, int shift, int first_row, int end_row) {
  const Surface from = view_of(channel.plane, to.size, sizeof(From));
  const int width = to.size.width;
  for (int y = first_row; y < end_row; ++y) {
    const From* __restrict in = from.at<From>(channel.first, y);
    To* __restrict out = writable_row<To>(to, y);
    if (channel.step == 1) {
      for (int x = 0; x < width; ++x) out[x] = static_cast<To>(in[x] >> (shift & 15));
    } else {
      for (int x = 0; x < width; ++x)
        out[x] = static_cast<To>(in[std::ptrdiff_t{2} * x] >> (shift & 15));
    }
  }
}

void import(const Setup& setup, const Channel& from, const Surface& to, int first_row,
            int end_row) {
  const auto run = setup.format.depth == 8 ? convert<std::uint8_t, std::uint8_t>
                   : setup.deep()          ? convert<std::uint16_t, std::uint16_t>
                                           : convert<std::uint16_t, std::uint8_t>;
  run(from, to, setup.import_shift(), first_row, end_row);
}

void halve_mask(const Surface& from, const Surface& to, int first_row, int end_row) {
  const search::Extended<std::uint8_t> source{from};
  const int pairs = from.size.width / 2;
  for (int y = first_row; y < end_row; ++y) {
    auto* __restrict out = writable_row<std::uint8_t>(to, y);
    const std::uint8_t* upper = from.at<std::uint8_t>(0, 2 * y);
    const std::uint8_t* lower = from.at<std::uint8_t>(0, std::min(2 * y + 1, from.size.height - 1));
    for (std::ptrdiff_t x = 0; x < pairs; ++x) {
      out[x] = upper[2 * x] | upper[2 * x + 1] | lower[2 * x] | lower[2 * x + 1];
    }
    if (pairs < to.size.width) {
      out[pairs] = static_cast<std::uint8_t>(search::halved_mask(source, pairs, y));
    }
  }
}

}  // namespace

bool HostFrame::serves(const Setup& other) const {
  return setup_.plan.rules.depth == other.plan.rules.depth &&
         setup_.plan.levels >= other.plan.levels &&
         (setup_.uses_chroma() || !other.uses_chroma()) &&
         (setup_.plan.detail_levels >= other.plan.detail_levels);
}

bool HostFrame::converts_luma() const { return setup_.import_shift() != 0; }

bool HostFrame::converts_chroma() const {
  return setup_.uses_chroma() && (converts_luma() || setup_.format.interleaved_chroma);
}

/// A row of a smaller plane is ready once all its luma rows are.
int HostFrame::rows_at(int luma_rows, int shift) const {
  return luma_rows == setup_.format.size.height ? ((luma_rows - 1) >> shift) + 1
                                                : luma_rows >> shift;
}

int HostFrame::detail_rows_at(int luma_rows, int level) const {
  return search::rows_of_detail(rows_at(luma_rows, level), planes_.luma[level].size.height);
}

void HostFrame::lay_out(const PictureView& picture) {
  if (picture.memory == Memory::device) {
    throw InvalidArgument("the picture is in device memory; name the GPU's back end to search it");
  }
  const Format& format = setup_.format;
  const bool masked = picture.mask.data != nullptr;
  put_off_.reset();
  planes_ = {};
  planes_.luma[0] = converts_luma()
                        ? own(luma_[0], format.size, setup_.deep())
                        : view_of(picture.planes[0], format.size, format.sample_bytes());
  planes_.mask[0] = view_of(picture.mask, format.size, 1);
  for (int level = 1; level < setup_.plan.levels; ++level) {
    const Size size = search::level_size(format.size, level);
    planes_.luma[level] = own(luma_[level], size, setup_.deep());
    if (masked) planes_.mask[level] = own(mask_[level], size, false);
  }
  for (int level = 0; level < setup_.plan.detail_levels; ++level) {
    planes_.detail[level] = own(detail_[level], planes_.luma[level].size, setup_.deep());
  }
  for (int i = 0; i < 2 && setup_.uses_chroma(); ++i) {
    planes_.chroma[i] = converts_chroma() ? own(chroma_[i], format.chroma_size(), setup_.deep())
                                          : view_of(picture.planes[1 + i], format.chroma_size(),
                                                    format.sample_bytes());
  }
}

void HostFrame::prepare(const PictureView& picture, int first_row, int end_row) {
  if (first_row == 0) lay_out(picture);
  // One caller cannot halve frames as fast as many threads search them.
  if (workers_.count() > 1 && first_row == 0 && end_row == setup_.format.size.height) {
    put_off_ = picture;
  } else {
    prepare_bands(picture, first_row, end_row);
  }
}

void HostFrame::catch_up() {
  const std::lock_guard lock(catching_up_);
  if (put_off_) prepare_bands(*put_off_, 0, setup_.format.size.height);
  put_off_.reset();
}

void HostFrame::prepare_bands(const PictureView& picture, int first_row, int end_row) const {
  const int first_band = first_row / kBand;
  const int bands = search::divide_up(end_row, kBand) - first_band;
  workers_.spread(bands, workers_.threads_for_a_pair() > 1 ? 8 : bands, [&](int first, int end) {
    for (int band = first_band + first; band < first_band + end; ++band) {
      prepare_rows(picture, std::max(band * kBand, first_row),
                   std::min((band + 1) * kBand, end_row));
    }
  });
  for (int level = 0; level < setup_.plan.detail_levels; ++level) {
    extract_detail(planes_.luma[level], planes_.detail[level], level, setup_.plan.rules.depth,
                   detail_rows_at(first_row, level), detail_rows_at(end_row, level));
  }
}

void HostFrame::prepare_rows(const PictureView& picture, int first_row, int end_row) const {
  if (converts_luma())
    import(setup_, {picture.planes[0], 0, 1}, planes_.luma[0], first_row, end_row);
  if (converts_chroma()) import_chroma(picture, first_row, end_row);
  for (int level = 1; level < setup_.plan.levels; ++level) {
    const int first = rows_at(first_row, level);
    const int end = rows_at(end_row, level);
    kernels_.halve(planes_.luma[level - 1], planes_.luma[level], first, end, setup_.deep());
    if (picture.mask.data != nullptr) {
      halve_mask(planes_.mask[level - 1], planes_.mask[level], first, end);
    }
  }
}

void HostFrame::import_chroma(const PictureView& picture, int first_row, int end_row) const {
  const int shift = setup_.format.chroma_shift_y();
  for (int i = 0; i < 2; ++i) {
    const Channel from = setup_.format.interleaved_chroma ? Channel{picture.planes[1], i, 2}
                                                          : Channel{picture.planes[1 + i], 0, 1};
    import(setup_, from, planes_.chroma[i], rows_at(first_row, shift), rows_at(end_row, shift));
  }
}

search::FramePlanes HostFrame::planes(int rows) {
  catch_up();
  search::FramePlanes planes = planes_;
  for (int level = 0; level < setup_.plan.levels; ++level) {
    planes.luma[level].size.height = rows_at(rows, level);
    planes.detail[level].size.height = detail_rows_at(rows, level);
  }
  for (Surface& chroma : planes.chroma) {
    chroma.size.height = rows_at(rows, setup_.format.chroma_shift_y());
  }
  return planes;
}

}  // namespace mvfield::kernels
