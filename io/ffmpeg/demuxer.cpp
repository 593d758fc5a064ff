#include "io/ffmpeg/demuxer.hpp"

#include "io/ffmpeg/tiles.hpp"
#include "io/files/paths.hpp"
#include "io/files/text.hpp"

namespace mvfield::io::ffmpeg {
namespace {

constexpr int kStreamBufferBytes = 1 << 16;

int read_stream(void* stream, std::uint8_t* buffer, int size) {
  try {
    const std::span into(reinterpret_cast<std::byte*>(buffer), static_cast<std::size_t>(size));
    const std::size_t got = static_cast<InputFile*>(stream)->read(into);
    return got == 0 ? AVERROR_EOF : static_cast<int>(got);
  } catch (const std::exception&) {
    return AVERROR(EIO);
  }
}

}  // namespace

Demuxer::Demuxer(const std::string& name, const Opening& opening, const ReadOptions& options,
                 InputFile* pipe)
    : name_(name) {
  if (pipe != nullptr) {
    auto* buffer = static_cast<std::uint8_t*>(av_malloc(kStreamBufferBytes));
    if (buffer == nullptr) throw std::bad_alloc();
    pipe_context_ =
        own(avio_alloc_context(buffer, kStreamBufferBytes, 0, pipe, read_stream, nullptr, nullptr));
  }
  std::vector<LogLine> log = open_file(opening);
  if (is_playlist(*file_)) check_playlist_clashes(name_, options.outputs);
  pick_stream();
  syntax_.emplace(*stream_->codecpar);
  const AVCodecDescriptor& kind = *avcodec_descriptor_get(codec_->id);
  watch_.emplace(StreamFacts{name_, file_->iformat->name, kind.name, stream_->id,
                             (kind.props & AV_CODEC_PROP_REORDER) != 0,
                             codec_->wrapper_name != nullptr, std::move(log),
                             may_reorder_further(*stream_->codecpar)
                                 ? std::optional(stream_->codecpar->video_delay)
                                 : std::nullopt},
                 options.damage);
}

std::vector<LogLine> Demuxer::open_file(const Opening& opening) {
  capture_log();
  take_demuxer_log();
  AVFormatContext* file = own(avformat_alloc_context()).release();
  file->pb = pipe_context_.get();
  AVDictionary* settings = nullptr;
  for (const auto& [key, value] : opening.settings) av_dict_set(&settings, key, value.c_str(), 0);
  int status = avformat_open_input(&file, opening.url.c_str(), opening.demuxer, &settings);
  av_dict_free(&settings);
  file_.reset(file);
  if (status >= 0) status = avformat_find_stream_info(file, nullptr);
  std::vector<LogLine> log = checked_log();
  if (status >= 0) return log;
  check_resources(status);
  const std::string why = explain(status);
  if (why.starts_with("moov atom not found")) {
    fail(
        "{} is damaged or truncated: it lacks the index that says where its frames are; get the "
        "whole file",
        name_);
  }
  fail(
      "{} is not a video or image that FFmpeg can read ({}); if it is raw YUV, name it .yuv and "
      "give --size",
      name_, why);
}

/// The demuxer's log, unless it tells of something that no --damage gets past.
std::vector<LogLine> Demuxer::checked_log() const {
  std::vector<LogLine> log = take_demuxer_log();
  for (const auto& [level, line] : log) {
    if (line.starts_with("Protocol '") && line.find("not on whitelist") != std::string::npos) {
      fail("{} names a network address; to let it be opened, add --allow-network", name_);
    }
    if (line.starts_with("Picture size") && !line.starts_with("Picture size 0x") && !watch_) {
      fail("{} is past FFmpeg's limit of about 16250x16250 ({}); use Y4M or raw YUV", name_, line);
    }
  }
  return log;
}

void Demuxer::pick_stream() {
  if (const auto grid = tile_grid_of(*file_); grid && !grid->tiles.empty()) {
    joined_tiles_ = join_tiles(*file_, *grid, name_);
    stream_ = file_->streams[joined_tiles_->stream_index];
    codec_ = avcodec_find_decoder(AV_CODEC_ID_RAWVIDEO);
    if (codec_ == nullptr)
      fail("{} is in tiles, and this FFmpeg lacks rawvideo; convert it", name_);
    return;
  }
  const int index =
      av_find_best_stream(file_.get(), AVMEDIA_TYPE_VIDEO, moving_stream(*file_), -1, &codec_, 0);
  if (index < 0) {
    fail("{} has no video that FFmpeg can decode ({}); check the file", name_, explain(index));
  }
  stream_ = file_->streams[index];
  for (AVStream* other : std::span(file_->streams, file_->nb_streams)) {
    if (other != stream_) other->discard = AVDISCARD_ALL;
  }
}

int Demuxer::read(AVPacket& packet) {
  int status = 0;
  take_demuxer_log();
  if (joined_tiles_) {
    av_packet_move_ref(&packet, joined_tiles_.get());
    return packet.size > 0 ? 0 : AVERROR_EOF;
  }
  while ((status = av_read_frame(file_.get(), &packet)) >= 0 &&
         packet.stream_index != stream_->index) {
    av_packet_unref(&packet);
  }
  if (status == AVERROR(ENOMEM)) throw std::bad_alloc();
  return status;
}

void Demuxer::admit(Owned<AVPacket> packet) {
  watch_->add_packet(
      {known(packet->pts), known(packet->dts), (packet->flags & AV_PKT_FLAG_KEY) != 0,
       (packet->flags & AV_PKT_FLAG_CORRUPT) != 0, packet->size == 0},
      checked_log());
  unsent_.push_back(std::move(packet));
}

std::shared_ptr<const Coded> Demuxer::next() {
  for (;;) {
    while (watch_->wants_packet()) {
      auto packet = own(av_packet_alloc());
      if (const int status = read(*packet); status < 0) {
        watch_->end_packets(status == AVERROR_EOF ? "" : explain(status), checked_log());
      } else {
        admit(std::move(packet));
      }
    }
    const DamageWatch::Turn turn = watch_->next_turn();
    if (turn.action == DamageWatch::Action::drain) return nullptr;
    Coded coded{std::move(unsent_.front()), turn.packet, turn.pts};
    unsent_.pop_front();
    if (turn.action == DamageWatch::Action::skip) continue;
    coded.coding = syntax_->read(*coded.packet);
    coded.monochrome = is_monochrome();
    if (coded.coding.entry != Entry::none) coded.headers = syntax_->headers();
    return std::make_shared<Coded>(std::move(coded));
  }
}

/// The headers are read as if they were a packet, so that every later entry has them too.
void Demuxer::land(Owned<AVPacket> packet, const Landmark& landmark) {
  const auto headers = own(av_packet_alloc());
  headers->data = reinterpret_cast<std::uint8_t*>(const_cast<char*>(landmark.headers.data()));
  headers->size = static_cast<int>(landmark.headers.size());
  if (headers->size > 0) syntax_->read(*headers);
  watch_->start_at(landmark.packet, landmark.frame);
  packet->flags |= AV_PKT_FLAG_KEY;
  admit(std::move(packet));
}

bool Demuxer::jump_to(const Landmark& landmark) {
  // Times that may start again do not lead to one place.
  const int flags = file_->iformat->flags;
  const bool by_byte =
      (flags & (AVFMT_TS_DISCONT | AVFMT_NOTIMESTAMPS)) != 0 || landmark.time == AV_NOPTS_VALUE;
  if (by_byte && (landmark.position < 0 || is_playlist(*file_))) return false;
  if (av_seek_frame(file_.get(), stream_->index, by_byte ? landmark.position : landmark.time,
                    by_byte ? AVSEEK_FLAG_BYTE : AVSEEK_FLAG_BACKWARD) < 0) {
    return false;
  }
  for (auto packet = own(av_packet_alloc()); read(*packet) >= 0; av_packet_unref(packet.get())) {
    if (packet->pos > landmark.position) return false;
    if (packet->pos == landmark.position && packet->size == landmark.bytes &&
        (by_byte || packet->pts == landmark.time)) {
      land(std::move(packet), landmark);
      return true;
    }
  }
  return false;
}

bool Demuxer::walk_to(const Landmark& landmark) {
  auto packet = own(av_packet_alloc());
  for (std::int64_t index = 0; index <= landmark.packet; ++index) {
    av_packet_unref(packet.get());
    if (read(*packet) < 0) return false;
  }
  if (packet->size != landmark.bytes) return false;
  land(std::move(packet), landmark);
  return true;
}

}  // namespace mvfield::io::ffmpeg
