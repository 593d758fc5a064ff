#include "io/ffmpeg/container.hpp"

#include "io/video/display.hpp"

namespace mvfield::io::ffmpeg {

Container::Container(const std::string& path, const AVOutputFormat& kind, VideoInfo info,
                     const AVCodec* codec)
    : output_(path), info_(std::move(info)), clock_(info_, kind, codec) {
  const std::string url = "file:" + output_.working_path();
  AVFormatContext* file = nullptr;
  require(avformat_alloc_output_context2(&file, &kind, nullptr, url.c_str()));
  file_.reset(file);
  if (avformat_new_stream(file, nullptr) == nullptr) throw std::bad_alloc();
}

Container::~Container() {
  if (open_) av_write_trailer(file_.get());
}

void Container::start() {
  AVStream& stream = *file_->streams[0];
  stream.time_base = clock_.time_base();
  stream.avg_frame_rate = {info_.frame_rate.numerator, info_.frame_rate.denominator};
  stream.sample_aspect_ratio = video().sample_aspect_ratio;
  write_side_data(info_, stream);
  if (info_.extras.wanted && !info_.extras.source.empty()) {
    tracks_.emplace(*file_, output_.path(), info_, clock_.origin());
  }
  // A browser can start before the whole file has come only if the index is at the front.
  if (av_match_name(kind().name, "mp4,ipod") != 0 && output_.working_path() != output_.path()) {
    av_opt_set(file_.get(), "movflags", "+faststart", AV_OPT_SEARCH_CHILDREN);
  }
  output_.begin();
  require(avio_open(&file_->pb, file_->url, AVIO_FLAG_WRITE));
  require(avformat_write_header(file_.get(), nullptr));
  open_ = true;
}

void Container::write(AVPacket& packet) {
  if (!open_) start();
  const AVRational base = clock_.time_base();
  end_ = std::max(end_, av_rescale_q(packet.pts + packet.duration, base, kMicroseconds));
  if (tracks_) tracks_->copy_until(av_rescale_q(packet.dts, base, kMicroseconds));
  av_packet_rescale_ts(&packet, base, file_->streams[0]->time_base);
  require(av_interleaved_write_frame(file_.get(), &packet));
}

std::vector<std::string> Container::finish() {
  if (!open_) return {};
  if (tracks_) tracks_->finish(end_);
  open_ = false;
  require(av_write_trailer(file_.get()));
  require(avio_closep(&file_->pb));
  std::vector<std::string> notes = note_extras(output_.path(), info_.extras, true);
  if (tracks_) std::ranges::move(tracks_->notes(output_.working_path()), std::back_inserter(notes));
  return notes;
}

}  // namespace mvfield::io::ffmpeg
