#include "io/ffmpeg/versions.hpp"

namespace mvfield::io::ffmpeg {

// FFmpeg 7.1 moved the lists of what an encoder takes behind a function.
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100)

template <class Value>
const Value* supported(const AVCodec& codec, AVCodecConfig what) {
  const void* list = nullptr;
  avcodec_get_supported_config(nullptr, &codec, what, 0, &list, nullptr);
  return static_cast<const Value*>(list);
}

bool has_fixed_rates(const AVCodec& codec) {
  return supported<AVRational>(codec, AV_CODEC_CONFIG_FRAME_RATE) != nullptr;
}
const AVPixelFormat* pixel_format_list(const AVCodec& codec) {
  return supported<AVPixelFormat>(codec, AV_CODEC_CONFIG_PIX_FORMAT);
}

#else

bool has_fixed_rates(const AVCodec& codec) { return codec.supported_framerates != nullptr; }
const AVPixelFormat* pixel_format_list(const AVCodec& codec) { return codec.pix_fmts; }

#endif

// FFmpeg 6.1 moved a stream's side data into its codec parameters.
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)

std::span<const std::uint8_t> side_data_of(const AVStream& stream, AVPacketSideDataType type) {
  const AVPacketSideData* side = av_packet_side_data_get(stream.codecpar->coded_side_data,
                                                         stream.codecpar->nb_coded_side_data, type);
  return side != nullptr ? std::span(side->data, side->size) : std::span<std::uint8_t>();
}

std::uint8_t* new_side_data(AVStream& stream, AVPacketSideDataType type, std::size_t size) {
  const AVPacketSideData* side = av_packet_side_data_new(
      &stream.codecpar->coded_side_data, &stream.codecpar->nb_coded_side_data, type, size, 0);
  return side != nullptr ? side->data : nullptr;
}

#else

std::span<const std::uint8_t> side_data_of(const AVStream& stream, AVPacketSideDataType type) {
  std::size_t size = 0;
  const std::uint8_t* data = av_stream_get_side_data(&stream, type, &size);
  return {data, size};
}

std::uint8_t* new_side_data(AVStream& stream, AVPacketSideDataType type, std::size_t size) {
  return av_stream_new_side_data(&stream, type, size);
}

#endif

// FFmpeg 6.1 made flags of these members.
#ifdef AV_FRAME_FLAG_INTERLACED

char interlacing_of(const AVFrame& frame) {
  if ((frame.flags & AV_FRAME_FLAG_INTERLACED) == 0) return 'p';
  return (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0 ? 't' : 'b';
}

void set_interlacing(AVFrame& frame, char interlacing) {
  if (interlacing == 't' || interlacing == 'b') frame.flags |= AV_FRAME_FLAG_INTERLACED;
  if (interlacing == 't') frame.flags |= AV_FRAME_FLAG_TOP_FIELD_FIRST;
}

#else

char interlacing_of(const AVFrame& frame) {
  if (frame.interlaced_frame == 0) return 'p';
  return frame.top_field_first != 0 ? 't' : 'b';
}

void set_interlacing(AVFrame& frame, char interlacing) {
  frame.interlaced_frame = interlacing == 't' || interlacing == 'b';
  frame.top_field_first = interlacing == 't';
}

#endif

#if LIBAVUTIL_VERSION_MAJOR >= 58
std::int64_t duration_of(const AVFrame& frame) { return frame.duration; }
#else
std::int64_t duration_of(const AVFrame& frame) { return frame.pkt_duration; }
#endif

// FFmpeg 7.0 brought groups of streams. Before it, a tiled image does not open.
#if LIBAVFORMAT_VERSION_MAJOR >= 61

std::optional<TileGrid> tile_grid_of(const AVFormatContext& file) {
  for (const AVStreamGroup* group : std::span(file.stream_groups, file.nb_stream_groups)) {
    const bool primary = (group->disposition & AV_DISPOSITION_DEFAULT) != 0;
    if (group->type != AV_STREAM_GROUP_PARAMS_TILE_GRID || !primary) continue;
    const AVStreamGroupTileGrid& theirs = *group->params.tile_grid;
    TileGrid grid{{theirs.width, theirs.height}};
    for (const auto& [index, x, y] : std::span(theirs.offsets, theirs.nb_tiles)) {
      grid.tiles.push_back(
          {group->streams[index], x - theirs.horizontal_offset, y - theirs.vertical_offset});
    }
#if LIBAVFORMAT_VERSION_MAJOR >= 62
    grid.side_data = std::span(theirs.coded_side_data, theirs.nb_coded_side_data);
#endif
    return grid;
  }
  return std::nullopt;
}

#else

std::optional<TileGrid> tile_grid_of(const AVFormatContext& /*file*/) { return std::nullopt; }

#endif

}  // namespace mvfield::io::ffmpeg
