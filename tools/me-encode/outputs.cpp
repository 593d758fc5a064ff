#include "tools/me-encode/outputs.hpp"

#include <algorithm>

#include "io/files/output_file.hpp"
#include "io/files/text.hpp"
#include "io/video/ffmpeg_module.hpp"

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
  BareWriter(const std::string& path, std::string_view headers) : file_(path) {
    file_.append({headers});
  }

  void expect(const io::Timing& /*time*/) override {}
  void write(const io::Packet& packet) override { file_.append({packet.bytes}); }
  void finish() override { file_.close(); }
  void commit() override { file_.commit(); }

 private:
  io::OutputFile file_;
};

std::unique_ptr<io::PacketWriter> create_stream(const std::string& path,
                                                const io::HevcStream& stream) {
  if (is_bare(path)) return std::make_unique<BareWriter>(path, stream.headers);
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
    reconstruction_ = io::create_video(request.reconstruction, stream.info);
  }
  stream_ = create_stream(request.output, stream);
}

void Outputs::write(const CodedFrame& frame) {
  stream_->write({frame.number, frame.type == FrameType::key, frame.bytes});
  if (reconstruction_) write_reconstruction(frame);
}

void Outputs::write_reconstruction(const CodedFrame& frame) {
  early_[frame.number] = copy_of(frame.reconstruction, pool_);
  while (const auto next = early_.extract(next_shown_)) {
    reconstruction_->write(next_shown_++, next.mapped());
  }
}

void Outputs::commit() {
  stream_->finish();
  if (reconstruction_) reconstruction_->finish();
  stream_->commit();
  if (reconstruction_) reconstruction_->commit();
}

}  // namespace mvfield::encode
