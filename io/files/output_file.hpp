// Files that appear only when they are complete.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/files/descriptor.hpp"
#include "io/files/paths.hpp"

namespace mvfield::io {

inline constexpr std::string_view kPartialSuffix = ".partial";
inline constexpr std::string_view kNullDevice = "/dev/null";

/// What to do about an errno from writing.
const char* write_cure(int error);

/// The path itself, or where its symbolic links lead, whether or not a file is there.
std::string link_target(const std::string& path);
/// It lies beside the link's target.
std::string partial_of(const std::string& path);
/// "-", or another name for it.
bool is_standard_output(const std::string& path);
/// A descriptor, a pipe or a device, which has no partial file.
bool is_written_in_place(const std::string& path);
/// One of those with no extension to pick a format, as "-" and /dev/null.
bool is_plain_stream(const std::string& path);

/// Written as PATH.partial, and renamed by commit(). Without a commit, the partial file stays and
/// any old file is intact. "-" (standard output), pipes and devices are written in place.
/// An earlier run's partial file stays as it was until there is something to put in its place.
class OutputFile {
 public:
  using Stamp = std::array<std::int64_t, 4>;

  /// Goes on after the first `kept` bytes of an earlier partial file.
  explicit OutputFile(const std::string& path, std::size_t kept = 0);

  const std::string& path() const { return path_; }
  /// Where the bytes go until commit().
  const std::string& working_path() const { return working_path_; }
  bool seekable() const { return working_path_ != path_; }

  /// Adds all the pieces or, if the system refuses, none of them.
  void append(std::initializer_list<std::string_view> pieces);
  /// For bytes that are not worth an earlier run's partial file. If there is one, they are written
  /// with the next append() or close().
  void append_later(std::string_view bytes);
  /// Gives up an earlier run's partial file, before another writer opens the working path.
  void begin();
  /// Overwrites the first bytes of a seekable file.
  void rewrite_start(std::string_view bytes);

  /// No other run can open the file until commit().
  void close();
  /// Closes it without that guard, and so without a descriptor.
  void set_aside();
  /// Throws if it was set aside, and has changed since.
  void check_untouched() const;
  void commit();

 private:
  [[noreturn]] void fail_to_write() const;
  void put(std::initializer_list<std::string_view> pieces);

  std::string path_;
  std::string working_path_;
  Descriptor descriptor_;
  Descriptor lock_;  ///< A copy, which holds the lock after the file is closed.
  std::size_t size_;
  std::optional<std::string> held_;
  std::optional<Stamp> stamp_;
};

/// Files of one picture or pair each. A name with `%d` or `%04d` can hold any number of them, and
/// another name exactly one.
class NumberedFiles {
 public:
  /// `item` says what a file holds, for messages.
  NumberedFiles(std::string pattern, std::string item);

  /// The numbers take the place of `%d`, with `_` between them.
  void add(std::span<const std::int64_t> numbers, std::initializer_list<std::string_view> pieces);
  /// Where the first file is until commit().
  const std::string& first_working_path() const { return files_.front().working_path(); }
  /// Throws if a name without a number got no file, or if another run has written one of them.
  void finish() const;
  void commit();

 private:
  void claim_number(const std::string& path, std::int64_t number);

  std::string pattern_;
  std::string item_;
  Descriptor folder_;
  std::vector<OutputFile> files_;
};

template <typename T>
std::string_view bytes_of(std::span<T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace mvfield::io
