#include "engine/c/boundary.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <new>

#include "mvfield/devices.hpp"
#include "mvfield/error.hpp"
#include "search/text.hpp"

namespace mvfield::detail {
namespace {

/// No struct will grow to this, so a larger size is a member that was never set.
constexpr std::size_t kMaxStructSize = 1024;

thread_local char last_error[512];

mvfield_status record(mvfield_status status, const char* message) {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

std::size_t stated_size(const void* theirs, std::size_t least, const char* name) {
  const std::size_t size = required(static_cast<const std::size_t*>(theirs), name);
  if (size >= least && size <= kMaxStructSize && size % alignof(std::size_t) == 0) return size;
  reject("the struct_size of {} is {}; set it to the size of the struct", name, size);
}

template <class Enum>
Enum enumerator(int value, Enum last, const char* name) {
  if (value >= 0 && value <= static_cast<int>(last)) return static_cast<Enum>(value);
  reject("{0} is {1}; give a value of mvfield_{0}", name, value);
}

}  // namespace

mvfield_status status_of_exception() noexcept {
  try {
    throw;
  } catch (const InvalidArgument& error) {
    return record(MVFIELD_INVALID_ARGUMENT, error.what());
  } catch (const BackendError& error) {
    return record(MVFIELD_BACKEND_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return record(MVFIELD_OUT_OF_MEMORY, "out of memory; free some frames or fields");
  } catch (const std::length_error&) {
    return record(MVFIELD_OUT_OF_MEMORY, "out of memory; a size or a count is impossibly large");
  } catch (const std::exception& error) {
    return record(MVFIELD_INTERNAL_ERROR, error.what());
  } catch (...) {
    return record(MVFIELD_INTERNAL_ERROR, "an unknown failure");
  }
}

void refuse_null(const char* name) { reject("{} is null", name); }

void read_growable(const void* theirs, std::span<std::byte> ours, std::size_t least,
                   const char* name) {
  const std::span given(static_cast<const std::byte*>(theirs), stated_size(theirs, least, name));
  const std::size_t known = std::min(given.size(), ours.size());
  const auto is_set = [](std::byte byte) { return byte != std::byte{0}; };
  if (std::ranges::any_of(given.subspan(known), is_set)) {
    reject("{} sets a member that mvfield {} does not know; use a newer library", name, version());
  }
  std::memcpy(ours.data(), given.data(), known);
}

void write_growable(std::span<const std::byte> ours, void* theirs, std::size_t least,
                    const char* name) {
  const std::size_t size = stated_size(theirs, least, name);
  std::memset(theirs, 0, size);
  std::memcpy(theirs, ours.data(), std::min(size, ours.size()));
  std::memcpy(theirs, &size, sizeof size);
}

Format format_of(const mvfield_format* format) {
  const mvfield_format given = read_struct(format, "format");
  return {.size = {given.width, given.height},
          .depth = given.depth != 0 ? given.depth : 8,
          .chroma = enumerator(given.chroma, Chroma::yuv411, "chroma"),
          .interleaved_chroma = given.interleaved_chroma != 0,
          .high_aligned = given.high_aligned != 0};
}

Memory memory_of(int memory) { return enumerator(memory, Memory::device, "memory"); }

PictureView picture_of(const mvfield_picture* picture, const char* name) {
  const mvfield_picture given = read_struct(picture, name);
  const auto view = [](mvfield_plane plane) { return PlaneView{plane.data, plane.stride}; };
  return {{view(given.planes[0]), view(given.planes[1]), view(given.planes[2])},
          view(given.mask),
          memory_of(given.memory)};
}

const Field& finished(const mvfield_field* field) {
  if (required(field, "field").work && !field->work->done()) {
    throw InvalidArgument("the field is not finished; mvfield_wait() must succeed first");
  }
  return field->field;
}

}  // namespace mvfield::detail

const char* mvfield_last_error() { return mvfield::detail::last_error; }

const char* mvfield_version() { return mvfield::version().data(); }
