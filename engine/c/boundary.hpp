// What stands behind the C interface's handles, and what its functions do on their way in and out.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <span>
#include <type_traits>
#include <vector>

#include "mvfield/analysis.hpp"
#include "mvfield/estimator.hpp"
#include "mvfield/mvfield.h"
#include "mvfield/options.hpp"

namespace mvfield::detail {

/// A submission that any of its fields may wait for, on any thread, and any number of times.
class SharedWork {
 public:
  void start(Pending pending) { pending_ = std::move(pending); }

  void wait() {
    const std::lock_guard lock(mutex_);
    try {
      pending_.wait();
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (failure_) std::rethrow_exception(failure_);
    done_ = true;
  }

  bool done() const { return done_; }

 private:
  std::mutex mutex_;
  Pending pending_;
  std::exception_ptr failure_;
  std::atomic<bool> done_ = false;
};

}  // namespace mvfield::detail

// NOLINTBEGIN(readability-identifier-naming)
struct mvfield_options {
  mvfield::Settings settings;
  mvfield::Execution execution;
};

struct mvfield_estimator {
  mvfield::Estimator estimator;
  mvfield::Execution execution;
};

struct mvfield_frame {
  mvfield::Frame frame;
};

struct mvfield_field {
  mvfield::Estimator estimator;  ///< For the format of the search.
  bool on_device = false;
  std::shared_ptr<mvfield::detail::SharedWork> work{};  ///< Null if it was never in flight.
  mvfield::Field field{};
};

struct mvfield_buffer {
  mvfield::Buffer buffer;
};

struct mvfield_analyser {
  mvfield::SceneAnalyser analyser;
};
struct mvfield_auditor {
  mvfield::Auditor auditor;
};
// NOLINTEND(readability-identifier-naming)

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
template <>
inline constexpr std::size_t kFirstSize<mvfield_pair> = offsetof(mvfield_pair, seeds);
template <>
inline constexpr std::size_t kFirstSize<mvfield_joint> = offsetof(mvfield_joint, vector_costs);
template <>
inline constexpr std::size_t kFirstSize<mvfield_frame_stats> =
    offsetof(mvfield_frame_stats, mean_motion);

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

/// An option table, with strings that end in a null.
class OptionInfos {
 public:
  explicit OptionInfos(std::span<const Option> table) {
    for (const Option& option : table) {
      infos_.push_back({keep(option.name), static_cast<int>(option.type),
                        option.group == OptionGroup::search, keep(option.values),
                        keep(option.fallback), keep(option.help)});
    }
  }

  const mvfield_option_info* at(std::size_t index) const {
    return index < infos_.size() ? &infos_[index] : nullptr;
  }

 private:
  const char* keep(std::string_view text) { return texts_.emplace_back(text).c_str(); }

  std::deque<std::string> texts_;
  std::vector<mvfield_option_info> infos_;
};

}  // namespace mvfield::detail
