#include "io/ffmpeg/tiles.hpp"

#include <algorithm>
#include <cstring>

#include "io/files/text.hpp"

namespace mvfield::io::ffmpeg {
namespace {

/// By stream.
std::vector<Owned<AVPacket>> read_tiles(AVFormatContext& file) {
  std::vector<Owned<AVPacket>> packets(file.nb_streams);
  for (auto packet = own(av_packet_alloc()); av_read_frame(&file, packet.get()) >= 0;
       packet = own(av_packet_alloc())) {
    Owned<AVPacket>& place = packets.at(packet->stream_index);
    if (!place) place = std::move(packet);
  }
  return packets;
}

Owned<AVFrame> decode_tile(const AVStream& stream, const AVPacket* packet,
                           const std::string& name) {
  const AVCodec* codec = avcodec_find_decoder(stream.codecpar->codec_id);
  const auto decoder = own(avcodec_alloc_context3(codec));
  decoder->err_recognition |= AV_EF_EXPLODE;
  auto tile = own(av_frame_alloc());
  const bool whole = packet != nullptr && (packet->flags & AV_PKT_FLAG_CORRUPT) == 0;
  int status = whole ? avcodec_parameters_to_context(decoder.get(), stream.codecpar) : AVERROR_EOF;
  if (status >= 0) status = avcodec_open2(decoder.get(), codec, nullptr);
  if (status >= 0) status = avcodec_send_packet(decoder.get(), packet);
  if (status >= 0) status = avcodec_send_packet(decoder.get(), nullptr);
  if (status >= 0) status = avcodec_receive_frame(decoder.get(), tile.get());
  if (status >= 0) return tile;
  check_resources(status);
  fail("{} is damaged or truncated: a tile does not decode ({}); get the whole file", name,
       explain(status));
}

void make_raw(AVStream& stream, const AVFrame& tile, const TileGrid& grid) {
  AVCodecParameters& raw = *stream.codecpar;
  raw.codec_id = AV_CODEC_ID_RAWVIDEO;
  raw.codec_tag = 0;
  raw.bits_per_coded_sample = raw.extradata_size = raw.video_delay = 0;
  raw.format = tile.format;
  raw.width = grid.shown.width;
  raw.height = grid.shown.height;
  raw.color_range = tile.color_range;
  raw.color_space = tile.colorspace;
  raw.color_primaries = tile.color_primaries;
  raw.color_trc = tile.color_trc;
  for (const AVPacketSideData& side : grid.side_data) {
    std::uint8_t* data = new_side_data(stream, side.type, side.size);
    if (data == nullptr) throw std::bad_alloc();
    std::memcpy(data, side.data, side.size);
  }
}

/// A picture whose planes lie in a packet, as raw video has them.
Owned<AVFrame> picture_in(AVPacket& packet, const AVCodecParameters& raw, const std::string& name) {
  const auto format = static_cast<AVPixelFormat>(raw.format);
  const int bytes = av_image_get_buffer_size(format, raw.width, raw.height, 1);
  if (bytes < 0) fail("{} is past FFmpeg's limit of about 16250x16250; use Y4M or raw YUV", name);
  check_resources(av_new_packet(&packet, bytes));
  std::memset(packet.data, 0, bytes);
  auto picture = own(av_frame_alloc());
  av_image_fill_arrays(picture->data, picture->linesize, packet.data, format, raw.width, raw.height,
                       1);
  picture->format = raw.format;
  picture->width = raw.width;
  picture->height = raw.height;
  return picture;
}

/// It does not own what it points at.
Owned<AVFrame> part_of(const AVFrame& frame, Rect part) {
  auto view = own(av_frame_alloc());
  std::ranges::copy(frame.data, view->data);
  std::ranges::copy(frame.linesize, view->linesize);
  view->format = frame.format;
  view->width = part.right();
  view->height = part.bottom();
  view->crop_left = part.x;
  view->crop_top = part.y;
  av_frame_apply_cropping(view.get(), AV_FRAME_CROP_UNALIGNED);
  return view;
}

/// Returns false if their formats differ.
bool paste(const AVFrame& tile, int x, int y, const AVFrame& picture) {
  const int left = std::max(x, 0), top = std::max(y, 0);
  const int width = std::min(x + tile.width, picture.width) - left;
  const int height = std::min(y + tile.height, picture.height) - top;
  if (width <= 0 || height <= 0) return true;
  return av_frame_copy(part_of(picture, {left, top, width, height}).get(),
                       part_of(tile, {left - x, top - y, width, height}).get()) >= 0;
}

}  // namespace

Owned<AVPacket> join_tiles(AVFormatContext& file, const TileGrid& grid, const std::string& name) {
  const std::vector<Owned<AVPacket>> packets = read_tiles(file);
  const auto decode = [&](const TileGrid::Tile& tile) {
    return decode_tile(*tile.stream, packets[tile.stream->index].get(), name);
  };
  AVStream& stream = *grid.tiles.front().stream;
  const Owned<AVFrame> first = decode(grid.tiles.front());
  make_raw(stream, *first, grid);
  auto joined = own(av_packet_alloc());
  const Owned<AVFrame> picture = picture_in(*joined, *stream.codecpar, name);
  for (const TileGrid::Tile& tile : grid.tiles) {
    if (!paste(tile.stream == &stream ? *first : *decode(tile), tile.x, tile.y, *picture)) {
      fail("the tiles of {} differ in their pixel formats; convert it to PNG", name);
    }
  }
  joined->stream_index = stream.index;
  joined->pts = joined->dts = 0;
  joined->flags = AV_PKT_FLAG_KEY;
  return joined;
}

}  // namespace mvfield::io::ffmpeg
