#include "tools/me-encode/outputs.hpp"

#include <algorithm>

#include "io/files/output_file.hpp"
#include "io/files/text.hpp"
#include "io/video/display.hpp"
#include "io/video/ffmpeg_module.hpp"
#include "tools/me-encode/x265/parameters.hpp"

namespace mvfield::encode {
namespace {

constexpr auto kBareExtensions = std::to_array<std::string_view>({".hevc", ".h265", ".265"});
constexpr auto kContainerExtensions = std::to_array<std::string_view>({".mp4", ".mov", ".mkv"});

bool is_bare(const std::string& path) {
  return io::is_plain_stream(path) ||
         std::ranges::count(kBareExtensions, io::extension_of(path)) > 0;
}

/// HEVC's own byte stream, which has a frame rate but no timestamps.
class BareWriter final : public io::PacketWriter {
 public:
  BareWriter(const std::string& path, const io::HevcStream& stream)
      : file_(path),
        cadence_(stream.info),
        notes_(io::note_losses(path, stream.format, stream.info, signalled(stream.info))) {
    std::ranges::move(io::note_extras(path, stream.info.extras, false), std::back_inserter(notes_));
    file_.append_later(stream.headers);
  }

  void expect(const io::Timing& time) override { cadence_.add(time); }
  void write(const io::Packet& packet) override { file_.append({packet.bytes}); }
  void finish() override {
    cadence_.note_drift(file_.path(), notes_);
    file_.close();
  }
  void commit() override { file_.commit(); }
  std::vector<std::string> notes() const override { return notes_; }

 private:
  io::OutputFile file_;
  io::Cadence cadence_;
  std::vector<std::string> notes_;
};

std::unique_ptr<io::PacketWriter> create_stream(const std::string& path,
                                                const io::HevcStream& stream) {
  if (is_bare(path)) return std::make_unique<BareWriter>(path, stream);
  return io::ffmpeg_module(path).create_hevc(path, stream);
}

io::Image copy_of(const io::Image& image, io::BufferPool& pool) {
  const io::Canvas canvas = io::make_canvas(image.format, pool);
  for (std::size_t plane = 0; plane < io::plane_count(image.format); ++plane) {
    const io::PlaneShape shape = io::plane_shape(image.format, plane);
    for (int y = 0; y < shape.rows; ++y) {
      std::copy_n(io::row_of<std::byte>(image.view.planes[plane], y), shape.row_bytes(),
                  io::row_of<std::byte>(canvas.planes[plane], y));
    }
  }
  return canvas.image;
}

}  // namespace

void check_stream_path(const std::string& path) {
  if (is_bare(path) || std::ranges::count(kContainerExtensions, io::extension_of(path)) > 0) return;
  io::reject("cannot tell what to write to '{}'; end the name with .hevc, .mp4, .mov or .mkv",
             path);
}

Outputs::Outputs(const Request& request, const io::HevcStream& stream) {
  if (!request.reconstruction.empty()) {
    io::VideoInfo info = stream.info;
    info.extras = {};
    reconstruction_ = io::create_video(request.reconstruction, info);
  }
  stream_ = create_stream(request.output, stream);
}

void Outputs::expect(const io::Timing& time) {
  stream_->expect(time);
  if (reconstruction_) times_.push_back(time);
}

void Outputs::write(const CodedFrame& frame) {
  stream_->write({frame.number, frame.type == FrameType::key, frame.bytes});
  if (reconstruction_) write_reconstruction(frame);
}

void Outputs::write_reconstruction(const CodedFrame& frame) {
  early_[frame.number] = copy_of(frame.reconstruction, pool_);
  while (const auto next = early_.extract(next_shown_)) {
    next.mapped().time = times_.front();
    times_.pop_front();
    reconstruction_->write(next_shown_++, next.mapped());
  }
}

std::vector<std::string> Outputs::commit() {
  stream_->finish();
  if (reconstruction_) reconstruction_->finish();
  stream_->commit();
  std::vector<std::string> notes = stream_->notes();
  if (!reconstruction_) return notes;
  reconstruction_->commit();
  std::ranges::move(reconstruction_->notes(), std::back_inserter(notes));
  return notes;
}

}  // namespace mvfield::encode
