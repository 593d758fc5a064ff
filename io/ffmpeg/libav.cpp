#include "io/ffmpeg/libav.hpp"

#include <array>
#include <cstdio>
#include <mutex>
#include <set>
#include <system_error>
#include <utility>

#include "io/files/output_file.hpp"
#include "io/files/text.hpp"

namespace mvfield::io::ffmpeg {
namespace {

constexpr std::size_t kMostLines = 64;

thread_local std::array<char, 256> logged_error;

std::vector<LogLine>& demuxer_log() {
  thread_local std::vector<LogLine> lines;
  return lines;
}

std::string first_line(const char* lines) { return std::string(trimmed(split(lines, '\n')[0])); }

/// Nothing may be thrown through FFmpeg, and a line that is lost could hide damage.
[[gnu::format(printf, 3, 0)]] void hear(void* source, int level, const char* pattern,
                                        va_list arguments) noexcept {
  if (level > AV_LOG_INFO) return;
  decltype(logged_error) line{};
  std::vsnprintf(line.data(), line.size(), pattern, arguments);
  if (level <= AV_LOG_ERROR) logged_error = line;
  if (source != nullptr && *static_cast<const AVClass**>(source) == avcodec_get_class()) {
    const PacketTag* tag = PacketTags::find(static_cast<AVCodecContext*>(source)->opaque);
    DamageWatch* watch = tag != nullptr ? tag->watch.load() : nullptr;
    if (watch != nullptr) watch->hear_decoder(tag->packet, {level, first_line(line.data())});
  } else if (level <= AV_LOG_WARNING) {
    std::vector<LogLine>& lines = demuxer_log();
    if (lines.size() == kMostLines) lines.erase(lines.begin());
    lines.emplace_back(level, first_line(line.data()));
  }
}

struct TagList {
  std::mutex mutex;
  std::set<const void*, std::greater<>> firsts;
};

TagList& tag_list() {
  static TagList list;
  return list;
}

}  // namespace

PacketTags::PacketTags() {
  const std::scoped_lock lock(tag_list().mutex);
  tag_list().firsts.insert(tags_.data());
}

PacketTags::~PacketTags() {
  const std::scoped_lock lock(tag_list().mutex);
  tag_list().firsts.erase(tags_.data());
}

const PacketTag* PacketTags::find(const void* opaque) {
  const std::scoped_lock lock(tag_list().mutex);
  const auto first = tag_list().firsts.lower_bound(opaque);
  const bool ours =
      first != tag_list().firsts.end() &&
      std::less<const void*>()(opaque, static_cast<const PacketTag*>(*first) + kCount);
  return ours ? static_cast<const PacketTag*>(opaque) : nullptr;
}

void check_resources(int status) {
  if (status == AVERROR(ENOMEM)) throw std::bad_alloc();
  if (status == AVERROR(EAGAIN)) throw std::system_error(EAGAIN, std::generic_category());
}

void check_written(int status, const std::string& path) {
  if (status >= 0) return;
  check_resources(status);
  for (const int error : {ENOSPC, EDQUOT, EFBIG, EIO, EPIPE}) {
    if (status != AVERROR(error)) continue;
    fail("cannot write {}: {}; {}", path, std::generic_category().message(error),
         write_cure(error));
  }
  if (status == AVERROR_EXTERNAL && logged_error[0] == '\0') {
    fail(
        "the encoder for {} failed and gave no reason, as it does when it lacks memory or threads; "
        "raise ulimit -u and -v, or write .y4m",
        path);
  }
  fail("FFmpeg cannot write {} ({}); pick another format, such as .mkv", path, explain(status));
}

void capture_log() { av_log_set_callback(hear); }

std::string explain(int status) {
  if (logged_error[0] == '\0') av_strerror(status, logged_error.data(), logged_error.size());
  std::string message = first_line(logged_error.data());
  logged_error[0] = '\0';
  return message;
}

std::vector<LogLine> take_demuxer_log() { return std::exchange(demuxer_log(), {}); }

}  // namespace mvfield::io::ffmpeg
