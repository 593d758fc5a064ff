// What every function of the C interface does on its way in and out.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "engine/c/handles.hpp"

namespace mvfield::detail {

/// Records the exception in flight for mvfield_last_error(). It allocates nothing.
mvfield_status status_of_exception() noexcept;

template <class Body>
mvfield_status guarded(Body body) noexcept {
  try {
    body();
    return MVFIELD_OK;
  } catch (...) {
    return status_of_exception();
  }
}

[[noreturn]] void refuse_null(const char* name);

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

/// An empty array may be null.
template <class T>
std::span<T> array_of(T* first, std::size_t count, const char* name) {
  if (first == nullptr && count != 0) refuse_null(name);
  return {first, count};
}

/// Stores a new handle with the value that `make` returns, or null if it fails.
template <class Handle, class Make>
mvfield_status create(Handle** handle, const char* name, Make make) noexcept {
  return guarded([&] {
    required(handle, name) = nullptr;
    *handle = new Handle{make()};
  });
}

/// The size of a growable struct in its first release. When one grows, specialise this with the
/// offset of the first new member. That must lie beyond the old size, and not in its padding.
template <class Struct>
inline constexpr std::size_t kFirstSize = sizeof(Struct);

void read_growable(const void* theirs, std::span<std::byte> ours, std::size_t least,
                   const char* name);
void write_growable(std::span<const std::byte> ours, void* theirs, std::size_t least,
                    const char* name);

/// Members that an older caller lacks are 0. Those that only a newer one has must be.
template <class Struct>
Struct read_struct(const Struct* theirs, const char* name) {
  Struct ours{};
  read_growable(theirs, std::as_writable_bytes(std::span(&ours, 1)), kFirstSize<Struct>, name);
  return ours;
}

/// Leaves `struct_size` as it is, and zeroes members that only a newer caller has.
template <class Struct>
void write_struct(Struct* theirs, const char* name, const std::type_identity_t<Struct>& ours) {
  write_growable(std::as_bytes(std::span(&ours, 1)), theirs, kFirstSize<Struct>, name);
}

Format format_of(const mvfield_format* format);
Memory memory_of(int memory);
PictureView picture_of(const mvfield_picture* picture, const char* name);
/// Throws if the field has not been waited for.
const Field& finished(const mvfield_field* field);

inline const Estimator& estimator_of(const mvfield_estimator* estimator) {
  return required(estimator, "estimator").estimator;
}

constexpr Rect rect_of(mvfield_rect rect) { return {rect.x, rect.y, rect.width, rect.height}; }

constexpr mvfield_weight to_c(Weight weight) { return {weight.scale, weight.offset}; }

constexpr mvfield_grid to_c(const Grid& grid) {
  return {grid.block.width,   grid.block.height,  grid.step.width, grid.step.height,
          grid.first_column,  grid.first_row,     grid.columns,    grid.rows,
          grid.picture.width, grid.picture.height};
}

}  // namespace mvfield::detail
