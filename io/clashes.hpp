// Keeps a job from writing over what it reads.
#pragma once

#include <span>
#include <string>

namespace mvfield::io {

/// Throws InvalidArgument if an output, or its partial file, would be an input or another output,
/// under any name. "-" is a standard stream, a numbered name stands for all of its files, and an
/// empty input is none. A `replaceable` input may be replaced by an output that is complete.
void check_clashes(std::span<const std::string> inputs, std::span<const std::string> outputs,
                   std::span<const std::string> replaceable = {});

/// FFmpeg does not tell which files a playlist names. So this throws InvalidArgument if an output,
/// or its partial file, exists and could be one of them.
void check_playlist_clashes(const std::string& playlist, std::span<const std::string> outputs);

}  // namespace mvfield::io
