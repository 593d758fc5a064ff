#include "io/ffmpeg/tracks.hpp"

#include <algorithm>
#include <span>

#include "io/ffmpeg/playback.hpp"
#include "io/files/text.hpp"

namespace mvfield::io::ffmpeg {
namespace {

std::string kind_of(const AVStream& stream) {
  if ((stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) return "cover";
  switch (stream.codecpar->codec_type) {
    case AVMEDIA_TYPE_AUDIO: return "sound";
    case AVMEDIA_TYPE_SUBTITLE: return "subtitles";
    case AVMEDIA_TYPE_ATTACHMENT: return "attachments";
    case AVMEDIA_TYPE_VIDEO: return "other video";
    default: return "data";
  }
}

/// MP4's muxer makes these again, from the chapters and from the tag "timecode".
bool is_derived(const AVFormatContext& file, const AVStream& stream) {
  const std::uint32_t tag = stream.codecpar->codec_tag;
  return stream.codecpar->codec_type == AVMEDIA_TYPE_DATA &&
         (tag == MKTAG('t', 'm', 'c', 'd') ||
          (tag == MKTAG('t', 'e', 'x', 't') && file.nb_chapters > 0));
}

/// Whether a tag describes the file that held it, and not its content.
bool is_stale(const char* key) {
  const std::string name = lower_case(split(key, '-')[0]);
  return name.starts_with("_statistics") || name.starts_with("number_of_") ||
         av_match_name(
             name.c_str(),
             "encoder,software,duration,bps,rotate,major_brand,minor_version,compatible_brands") !=
             0;
}

template <class Visit>
void for_each_tag(const AVDictionary* tags, const Visit& visit) {
  for (const AVDictionaryEntry* tag = nullptr;
       (tag = av_dict_get(tags, "", tag, AV_DICT_IGNORE_SUFFIX)) != nullptr;) {
    if (!is_stale(tag->key)) visit(*tag);
  }
}

void copy_tags(const AVDictionary* from, AVDictionary*& to) {
  for_each_tag(from, [&](const AVDictionaryEntry& tag) {
    check_resources(av_dict_set(&to, tag.key, tag.value, 0));
  });
}

AVStream& add_copy(AVFormatContext& file, const AVStream& source) {
  AVStream* stream = avformat_new_stream(&file, nullptr);
  if (stream == nullptr) throw std::bad_alloc();
  check_resources(avcodec_parameters_copy(stream->codecpar, source.codecpar));
  stream->codecpar->codec_tag = 0;  // Each container has its own.
  stream->time_base = source.time_base;
  stream->disposition = source.disposition;
  copy_tags(source.metadata, stream->metadata);
  return *stream;
}

/// Muxers tell too little of what they take, so this has one write a header in memory.
bool can_hold(const AVFormatContext& output, const AVStream& source) {
  const std::string kind = kind_of(source);
  const bool mp4 = av_match_name(output.oformat->name, "mp4,ipod") != 0;
  if (kind == "other video" || kind == "data" || (kind == "cover" && !mp4)) return false;
  if (kind != "attachments" && kind != "cover" &&
      avformat_query_codec(output.oformat, source.codecpar->codec_id, FF_COMPLIANCE_EXPERIMENTAL) ==
          0) {
    return false;
  }
  if (kind == "attachments" && av_match_name(output.oformat->name, "matroska") == 0) return false;
  AVFormatContext* file = nullptr;
  check_resources(avformat_alloc_output_context2(&file, output.oformat, nullptr, nullptr));
  const Owned<AVFormatContext> trial = own(file);
  file->strict_std_compliance = output.strict_std_compliance;
  add_copy(*file, *output.streams[0]);
  add_copy(*file, source);
  check_resources(avio_open_dyn_buf(&file->pb));
  const int status = avformat_write_header(file, nullptr);
  std::uint8_t* header = nullptr;
  avio_close_dyn_buf(std::exchange(file->pb, nullptr), &header);
  av_free(header);
  explain(status);  // Its complaint is not that of a later failure.
  return status >= 0;
}

}  // namespace

Extras extras_of(const AVFormatContext& file, const AVStream& video, const AVFrame* first) {
  Extras extras;
  for (const AVStream* stream : std::span(file.streams, file.nb_streams)) {
    const std::string kind = kind_of(*stream);
    if (stream == &video || is_derived(file, *stream) || std::ranges::count(extras.kinds, kind) > 0)
      continue;
    extras.kinds.push_back(kind);
  }
  if (file.nb_chapters > 0) extras.kinds.emplace_back("chapters");
  for (const auto& [type, name] : {std::pair{AV_FRAME_DATA_A53_CC, "closed captions"},
                                   {AV_FRAME_DATA_DYNAMIC_HDR_PLUS, "HDR10+ data"},
                                   {AV_FRAME_DATA_DOVI_METADATA, "Dolby Vision data"}}) {
    if (first != nullptr && av_frame_get_side_data(first, type) != nullptr) {
      extras.uncopiable.emplace_back(name);
    }
  }
  const AVPixFmtDescriptor* layout =
      av_pix_fmt_desc_get(static_cast<AVPixelFormat>(video.codecpar->format));
  if (layout != nullptr && layout->nb_components % 2 == 0) extras.uncopiable.emplace_back("alpha");
  return extras;
}

Tracks::Tracks(AVFormatContext& output, std::string path, const VideoInfo& info,
               std::optional<std::int64_t> origin)
    : output_(output),
      path_(std::move(path)),
      extras_(info.extras),
      source_(extras_.source, opening_of(extras_.source, {}), {}) {
  AVFormatContext& file = source_.file();
  AVStream& video = source_.stream();
  const auto [frames, seconds] = info.frame_rate;
  shift_ = -origin.value_or(
      av_rescale_q(known(video.start_time).value_or(0), video.time_base, kMicroseconds) +
      av_rescale_q(extras_.first_frame, {seconds, frames}, kMicroseconds));
  // FFmpeg 5 takes FLAC in MP4 for an experiment, and later releases do not.
  output_.strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;
  file.flags |= AVFMT_FLAG_GENPTS;
  copy_tags(file.metadata, output_.metadata);
  copy_tags(video.metadata, output_.streams[0]->metadata);
  output_.streams[0]->disposition = video.disposition;
  for (AVStream* stream : std::span(file.streams, file.nb_streams)) {
    if (stream != &video && !is_derived(file, *stream)) add_track(*stream);
  }
  if (!has_splices(file)) video.discard = AVDISCARD_ALL;
  ended_ = tracks_.empty();
  add_chapters(extras_.frames ? av_rescale_q(*extras_.frames, {seconds, frames}, kMicroseconds)
                              : INT64_MAX);
}

void Tracks::add_track(AVStream& source) {
  if (!can_hold(output_, source)) {
    const bool matroska = av_match_name(output_.oformat->name, "matroska") != 0;
    const bool helps = !matroska &&
                       avformat_query_codec(av_guess_format("matroska", nullptr, nullptr),
                                            source.codecpar->codec_id, FF_COMPLIANCE_NORMAL) > 0 &&
                       source.codecpar->codec_type != AVMEDIA_TYPE_VIDEO;
    notes_.push_back(text("{} lacks the source's {} of track {} ({}){}", path_, kind_of(source),
                          source.index, avcodec_get_name(source.codecpar->codec_id),
                          helps ? ", which .mkv would hold" : ""));
    return;
  }
  AVStream& stream = add_copy(output_, source);
  if (source.attached_pic.size > 0) {
    Owned<AVPacket>& cover = covers_.emplace_back(own(av_packet_clone(&source.attached_pic)));
    cover->stream_index = stream.index;
    cover->pts = cover->dts = 0;
  } else if (source.codecpar->codec_type != AVMEDIA_TYPE_ATTACHMENT) {
    tracks_[source.index].stream = &stream;
    source.discard = AVDISCARD_DEFAULT;
  }
}

void Tracks::add_chapters(std::int64_t end) {
  const AVFormatContext& file = source_.file();
  for (const AVChapter* source : std::span(file.chapters, file.nb_chapters)) {
    const auto placed = [&](std::int64_t time) {
      return std::clamp<std::int64_t>(av_rescale_q(time, source->time_base, kMicroseconds) + shift_,
                                      0, end);
    };
    const bool outside =
        placed(source->start) == end || (placed(source->end) == 0 && extras_.first_frame > 0);
    if (outside) continue;
    auto* chapter = static_cast<AVChapter*>(av_mallocz(sizeof(AVChapter)));
    auto count = static_cast<int>(output_.nb_chapters);
    if (chapter == nullptr || av_dynarray_add_nofree(&output_.chapters, &count, chapter) < 0) {
      av_free(chapter);
      throw std::bad_alloc();
    }
    output_.nb_chapters = count;
    *chapter = {source->id, kMicroseconds, placed(source->start), placed(source->end), nullptr};
    copy_tags(source->metadata, chapter->metadata);
  }
}

/// The first stream to leap moves them all, so that they stay together.
void Tracks::follow_splice(const AVPacket& packet, const AVStream& source) {
  constexpr std::int64_t kJitter = AV_TIME_BASE / 10;
  if (&source != &source_.stream() && source.codecpar->codec_type != AVMEDIA_TYPE_AUDIO) return;
  const std::int64_t time = av_rescale_q(packet.dts, source.time_base, kMicroseconds);
  std::int64_t& expected = expected_.try_emplace(source.index, time + shift_).first->second;
  const std::int64_t leap = time + shift_ - expected;
  if (leap < -kJitter || leap > kLongestPauseSeconds * AV_TIME_BASE) shift_ -= leap;
  expected = time + shift_ + av_rescale_q(packet.duration, source.time_base, kMicroseconds);
}

/// Damage is for the video's reader to report.
bool Tracks::read_next() {
  AVFormatContext& file = source_.file();
  while (!due_ && !ended_) {
    av_packet_unref(next_.get());
    const int status = av_read_frame(&file, next_.get());
    check_resources(status);
    ended_ = status < 0;
    if (ended_) break;
    const AVStream& source = *file.streams[next_->stream_index];
    if (next_->dts == AV_NOPTS_VALUE) next_->dts = next_->pts;
    if (next_->pts == AV_NOPTS_VALUE) next_->pts = next_->dts;
    const bool timed = next_->dts != AV_NOPTS_VALUE;
    if (timed && has_splices(file)) follow_splice(*next_, source);
    if (!tracks_.contains(source.index)) continue;
    misplaced_ += timed ? 0 : 1;
    if (timed) due_ = av_rescale_q(next_->dts, source.time_base, kMicroseconds) + shift_;
  }
  return due_.has_value();
}

void Tracks::write_next() {
  due_.reset();
  auto& [stream, last] = tracks_.at(next_->stream_index);
  const AVRational base = source_.file().streams[next_->stream_index]->time_base;
  const std::int64_t shift = av_rescale_q(shift_, kMicroseconds, base);
  next_->pts += shift, next_->dts += shift;
  if (extras_.first_frame > 0 && next_->pts < 0) {
    // A subtitle that is showing stays, for the rest of its time.
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_SUBTITLE || next_->pts + next_->duration <= 0)
      return;
    next_->duration += next_->pts;
    next_->pts = next_->dts = 0;
  }
  av_packet_rescale_ts(next_.get(), base, stream->time_base);
  // A muxer fails at a time that does not rise.
  const int step = (output_.oformat->flags & AVFMT_TS_NONSTRICT) != 0 ? 0 : 1;
  if (last) next_->dts = std::max(next_->dts, *last + step);
  next_->pts = std::max(next_->pts, next_->dts);
  last = next_->dts;
  next_->stream_index = stream->index;
  next_->pos = -1;
  check_written(av_interleaved_write_frame(&output_, next_.get()), path_);
}

void Tracks::copy_until(std::int64_t time) {
  for (const Owned<AVPacket>& cover : std::exchange(covers_, {})) {
    check_written(av_interleaved_write_frame(&output_, cover.get()), path_);
  }
  while (read_next() && due_ < time) write_next();
}

void Tracks::finish(std::int64_t end) { copy_until(extras_.frames ? end : INT64_MAX); }

std::vector<std::string> Tracks::notes(const std::string& written) const {
  std::vector<std::string> notes = notes_, lost;
  if (misplaced_ > 0) {
    notes.push_back(text("{} lacks {} packets of the source that have no time", path_, misplaced_));
  }
  const AVFormatContext& source = source_.file();
  if (written == path_ || (output_.nb_chapters == 0 && source.metadata == nullptr)) return notes;
  AVFormatContext* file = nullptr;
  if (avformat_open_input(&file, ("file:" + written).c_str(), nullptr, nullptr) < 0) return notes;
  const Owned<AVFormatContext> kept(file);
  if (file->nb_chapters == 0 && output_.nb_chapters > 0) lost.emplace_back("chapters");
  for_each_tag(source.metadata, [&](const AVDictionaryEntry& tag) {
    if (av_dict_get(file->metadata, tag.key, nullptr, 0) != nullptr) return;
    lost.push_back(text("tag '{}'", printable(tag.key)));
  });
  if (!lost.empty()) notes.push_back(text("{} lacks the source's {}", path_, listed(lost)));
  return notes;
}

}  // namespace mvfield::io::ffmpeg
