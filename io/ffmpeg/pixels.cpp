#include "io/ffmpeg/pixels.hpp"

#include <algorithm>
#include <vector>

#include "io/files/text.hpp"
#include "mvfield/sequence.hpp"

namespace mvfield::io::ffmpeg {
namespace {

AVPixelFormat format_of(const AVFrame& frame) { return static_cast<AVPixelFormat>(frame.format); }
const AVPixFmtDescriptor& layout_of(const AVFrame& frame) {
  return *av_pix_fmt_desc_get(format_of(frame));
}
bool has_alpha(const AVPixFmtDescriptor& layout) {
  return (layout.flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
}

/// Whether the components that `format` has are planes of plain samples already.
bool is_planar_as(const AVPixFmtDescriptor& layout, const Format& format) {
  if ((layout.flags & AV_PIX_FMT_FLAG_BE) != 0) return false;
  if (format.chroma != Chroma::none && (format.chroma_shift_x() != layout.log2_chroma_w ||
                                        format.chroma_shift_y() != layout.log2_chroma_h)) {
    return false;
  }
  return std::all_of(layout.comp, layout.comp + plane_count(format), [&](const auto& component) {
    return component.step == format.sample_bytes() && component.shift == 0;
  });
}

/// Copies one component out of any layout. Each of its samples fills `1 << repeat` of the plane's.
template <typename Sample>
void unpack_component(const AVFrame& frame, int component, Size repeat, PlaneShape shape,
                      MutablePlaneView plane) {
  const int samples = ((shape.samples - 1) >> repeat.width) + 1;
  std::vector<std::uint16_t> line(static_cast<std::size_t>(samples));
  for (int y = 0; y < shape.rows; ++y) {
    av_read_image_line2(line.data(), const_cast<const std::uint8_t**>(frame.data), frame.linesize,
                        &layout_of(frame), 0, y >> repeat.height, component, samples, 0,
                        sizeof(std::uint16_t));
    auto* out = row_of<Sample>(plane, y);
    for (int x = 0; x < shape.samples; ++x)
      out[x] = static_cast<Sample>(line.data()[x >> repeat.width]);
  }
}

Owned<AVFrame> make_frame(Size size, AVPixelFormat format) {
  auto frame = own(av_frame_alloc());
  frame->width = size.width;
  frame->height = size.height;
  frame->format = format;
  if (av_frame_get_buffer(frame.get(), 0) < 0) throw std::bad_alloc();
  return frame;
}

void repeat_edges(const AVFrame& frame, Size filled) {
  const AVPixFmtDescriptor& layout = layout_of(frame);
  for (int plane = 0; plane < av_pix_fmt_count_planes(format_of(frame)); ++plane) {
    const int shift_x = plane == 0 ? 0 : layout.log2_chroma_w;
    const int shift_y = plane == 0 ? 0 : layout.log2_chroma_h;
    const int step = layout.comp[plane].step;
    const int had = AV_CEIL_RSHIFT(filled.width, shift_x) * step;
    const int bytes = AV_CEIL_RSHIFT(frame.width, shift_x) * step;
    for (int y = 0; y < AV_CEIL_RSHIFT(frame.height, shift_y); ++y) {
      std::uint8_t* row = frame.data[plane] + std::ptrdiff_t{y} * frame.linesize[plane];
      if (y >= AV_CEIL_RSHIFT(filled.height, shift_y))
        std::copy_n(row - frame.linesize[plane], had, row);
      for (int x = had; x < bytes; ++x) row[x] = row[x - step];
    }
  }
}

AVPixelFormat stand_in_for(bool deep, bool alpha) {
  if (alpha) return deep ? AV_PIX_FMT_YUVA444P16 : AV_PIX_FMT_YUVA444P;
  return deep ? AV_PIX_FMT_YUV444P16 : AV_PIX_FMT_YUV444P;
}

}  // namespace

Chroma chroma_of(const AVPixFmtDescriptor& layout) {
  if (layout.nb_components < 3) return Chroma::none;
  for (const Chroma chroma : {Chroma::yuv420, Chroma::yuv422, Chroma::yuv411}) {
    const Format format{.size = {}, .chroma = chroma};
    if (format.chroma_shift_x() == layout.log2_chroma_w &&
        format.chroma_shift_y() == layout.log2_chroma_h) {
      return chroma;
    }
  }
  return Chroma::yuv444;
}

bool lacks_luma(AVPixelFormat format) {
  constexpr std::uint64_t kFlags =
      AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_FLOAT | AV_PIX_FMT_FLAG_BITSTREAM;
  const AVPixFmtDescriptor* layout = av_pix_fmt_desc_get(format);
  return layout != nullptr &&
         ((layout->flags & kFlags) != 0 || std::string_view(layout->name).starts_with("xyz"));
}

AVPixelFormat planar_pixel_format(const Format& format) {
  const auto stem = [&] {
    switch (format.chroma) {
      case Chroma::yuv420: return "yuv420p";
      case Chroma::yuv422: return "yuv422p";
      case Chroma::yuv444: return "yuv444p";
      case Chroma::yuv411: return "yuv411p";
      case Chroma::none: break;
    }
    return "gray";
  };
  return av_get_pix_fmt(format.depth == 8 ? stem() : text("{}{}le", stem(), format.depth).c_str());
}

void Converter::set_up(const Target& source, const Target& target) {
  scaler_ = own(sws_alloc_context());
  const auto set = [&](const std::string& name, int value) {
    av_opt_set_int(scaler_.get(), name.c_str(), value, 0);
  };
  set("sws_flags",
      SWS_BILINEAR | SWS_BITEXACT | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INP | SWS_FULL_CHR_H_INT);
  for (const auto& [side, end] : {std::pair("src", source), std::pair("dst", target)}) {
    set(text("{}w", side), end.size.width);
    set(text("{}h", side), end.size.height);
    set(text("{}_format", side), end.format);
    set(text("{}_range", side), end.range == AVCOL_RANGE_JPEG ? 1 : 0);
    if (end.siting == AVCHROMA_LOC_UNSPECIFIED) continue;
    // In 256ths of a luma sample, for each AVChromaLocation.
    constexpr std::array kAcross{0, 0, 128, 0, 128, 0, 128}, kDown{0, 128, 128, 0, 0, 256, 256};
    const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(end.format);
    if (layout.log2_chroma_w == 1) set(text("{}_h_chr_pos", side), kAcross.at(end.siting));
    if (layout.log2_chroma_h == 1) set(text("{}_v_chr_pos", side), kDown.at(end.siting));
  }
  const int status = sws_init_context(scaler_.get(), nullptr, nullptr);
  if (status >= 0) return;
  scaler_.reset();
  check_resources(status);
  fail("FFmpeg cannot convert {} to {}; use another pixel format",
       av_get_pix_fmt_name(source.format), av_get_pix_fmt_name(target.format));
}

Owned<AVFrame> Converter::convert(const AVFrame& frame, Target target) {
  constexpr int kUnity = 1 << 16;
  const bool rgb = lacks_luma(format_of(frame));
  const Target source{format_of(frame),
                      rgb ? AVCOL_RANGE_JPEG : frame.color_range,
                      frame.chroma_location,
                      {frame.width, frame.height}};
  if (target.size == Size{}) target.size = source.size;
  if (target.padded == Size{}) target.padded = target.size;
  if (!scaler_ || source != source_ || target != target_) set_up(source, target);
  source_ = source;
  target_ = target;
  const int* matrix = sws_getCoefficients(rgb ? SWS_CS_ITU601 : frame.colorspace);
  sws_setColorspaceDetails(scaler_.get(), matrix, source.range == AVCOL_RANGE_JPEG ? 1 : 0, matrix,
                           target.range == AVCOL_RANGE_JPEG ? 1 : 0, 0, kUnity, kUnity);
  auto result = make_frame(target.padded, target.format);
  result->color_range = target.range;
  sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, result->data,
            result->linesize);
  if (target.padded != target.size) repeat_edges(*result, target.size);
  return result;
}

Image Importer::unpack(const AVFrame& frame, const Format& format, bool with_alpha) {
  const AVPixFmtDescriptor& layout = layout_of(frame);
  const Canvas canvas = make_canvas(format, pool_, with_alpha);
  const Size chroma_repeat{layout.log2_chroma_w - format.chroma_shift_x(),
                           layout.log2_chroma_h - format.chroma_shift_y()};
  with_sample_type(format, [&]<typename Sample>() {
    for (std::size_t plane = 0; plane < plane_count(format); ++plane) {
      unpack_component<Sample>(frame, static_cast<int>(plane), plane == 0 ? Size{} : chroma_repeat,
                               plane_shape(format, plane), canvas.planes[plane]);
    }
    if (!with_alpha) return;
    unpack_component<Sample>(frame, layout.nb_components - 1, {}, plane_shape(format, 0),
                             canvas.alpha);
  });
  return canvas.image;
}

/// Luma follows the library's rule, as in every other front end. FFmpeg gives chroma and alpha.
Owned<AVFrame> Importer::from_rgb(const AVFrame& frame) {
  const bool deep = layout_of(frame).comp[0].depth > 8;
  const Format format{checked_size(frame.width, frame.height, "the video"), deep ? 16 : 8};
  const Owned<AVFrame> rgba =
      rgb_converter_.convert(frame, {deep ? AV_PIX_FMT_RGBA64 : AV_PIX_FMT_RGBA});
  const bool alpha = options_.alpha && has_alpha(layout_of(frame));
  Owned<AVFrame> yuv = options_.chroma || alpha
                           ? converter_.convert(*rgba, {stand_in_for(deep, alpha)})
                           : make_frame(format.size, planar_pixel_format(format));
  PictureView rgb;
  for (std::ptrdiff_t colour = 0; PlaneView& plane : rgb.planes) {
    plane = {rgba->data[0] + colour++ * format.sample_bytes(), rgba->linesize[0]};
  }
  rgb_to_luma(format, rgb, 4, {yuv->data[0], yuv->linesize[0]});
  return yuv;
}

Image Importer::import(Owned<AVFrame> frame) {
  if (lacks_luma(format_of(*frame))) frame = from_rgb(*frame);
  const AVPixFmtDescriptor& layout = layout_of(*frame);
  const Format format{checked_size(frame->width, frame->height, "the video"), layout.comp[0].depth,
                      options_.chroma ? chroma_of(layout) : Chroma::none};
  if (format.depth < 8 || format.depth > 16) {
    fail("the video's pixel format {} has {} bits; convert it to between 8 and 16", layout.name,
         format.depth);
  }
  const bool with_alpha = options_.alpha && has_alpha(layout);
  if (with_alpha || !is_planar_as(layout, format)) return unpack(*frame, format, with_alpha);
  PictureView view;
  for (std::size_t plane = 0; plane < plane_count(format); ++plane) {
    const int index = layout.comp[plane].plane;
    view.planes[plane] = {frame->data[index], frame->linesize[index]};
  }
  return {format, view, {}, std::move(frame)};
}

}  // namespace mvfield::io::ffmpeg
