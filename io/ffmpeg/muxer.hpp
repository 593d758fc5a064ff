#pragma once

#include "io/packets.hpp"

namespace mvfield::io::ffmpeg {

/// The extension picks the container: .mp4, .mov or .mkv.
std::unique_ptr<PacketWriter> create_hevc(const std::string& path, const HevcStream& stream);

}  // namespace mvfield::io::ffmpeg
