// Estimators, and the frames and buffers that they make.
#include "engine/c/boundary.hpp"
#include "mvfield/devices.hpp"
#include "mvfield/options.hpp"

using namespace mvfield;
using namespace mvfield::detail;

namespace {

static_assert(MVFIELD_CHROMA_411 == static_cast<int>(Chroma::yuv411));
static_assert(MVFIELD_MEMORY_DEVICE == static_cast<int>(Memory::device));

Rect region_or_all(const mvfield_rect* region) { return region ? rect_of(*region) : Rect{}; }

class Devices {
 public:
  Devices() {
    for (const Device& d : ours_) {
      theirs_.push_back({name_of(d.backend).data(), d.index, d.available, d.name.c_str(),
                         d.instructions.c_str(), d.problem.c_str()});
    }
  }

  const mvfield_device* at(std::size_t index) const {
    return index < theirs_.size() ? &theirs_[index] : nullptr;
  }

 private:
  std::vector<Device> ours_ = devices();
  std::vector<mvfield_device> theirs_;
};

}  // namespace

mvfield_status mvfield_device_at(size_t index, const mvfield_device** device) {
  return guarded([&] {
    required(device, "device") = nullptr;
    static const Devices all;
    *device = all.at(index);
  });
}

mvfield_status mvfield_estimator_create(const mvfield_format* format,
                                        const mvfield_options* options,
                                        mvfield_estimator** estimator) {
  return create(estimator, "estimator", [&] {
    const auto [settings, execution] = options ? *options : mvfield_options{};
    return mvfield_estimator{Estimator(format_of(format), settings, execution), execution};
  });
}

void mvfield_estimator_free(mvfield_estimator* estimator) { delete estimator; }

mvfield_status mvfield_estimator_describe(const mvfield_estimator* estimator,
                                          mvfield_estimator_info* info) {
  return guarded([&] {
    const BackendInfo& backend = estimator_of(estimator).backend();
    write_struct(info, "info",
                 {.backend = name_of(backend.backend).data(),
                  .device = backend.device.c_str(),
                  .instructions = backend.instructions.c_str(),
                  .threads = backend.threads,
                  .batch_size = estimator->estimator.batch_size(),
                  .warning = backend.warning.c_str()});
  });
}

mvfield_status mvfield_estimator_grid(const mvfield_estimator* estimator,
                                      const mvfield_rect* region, mvfield_grid* grid) {
  return guarded(
      [&] { required(grid, "grid") = to_c(estimator_of(estimator).grid(region_or_all(region))); });
}

mvfield_status mvfield_prepare(const mvfield_estimator* estimator, const mvfield_picture* picture,
                               mvfield_frame** frame) {
  return create(frame, "frame",
                [&] { return estimator_of(estimator).prepare(picture_of(picture, "picture")); });
}

void mvfield_frame_free(mvfield_frame* frame) { delete frame; }

mvfield_status mvfield_prepare_by_rows(const mvfield_estimator* estimator,
                                       const mvfield_picture* picture, mvfield_frame** frame) {
  return create(frame, "frame", [&] {
    return estimator_of(estimator).prepare_by_rows(picture_of(picture, "picture"));
  });
}

mvfield_status mvfield_rows_ready(const mvfield_estimator* estimator, mvfield_frame* frame,
                                  int rows) {
  return guarded([&] { estimator_of(estimator).rows_ready(required(frame, "frame").frame, rows); });
}

mvfield_status mvfield_rows_needed(const mvfield_estimator* estimator, const mvfield_rect* region,
                                   int* rows) {
  return guarded(
      [&] { required(rows, "rows") = estimator_of(estimator).rows_needed(region_or_all(region)); });
}

mvfield_status mvfield_buffer_create(const mvfield_estimator* estimator, size_t bytes, int memory,
                                     mvfield_buffer** buffer) {
  return create(buffer, "buffer",
                [&] { return estimator_of(estimator).allocate(bytes, memory_of(memory)); });
}

void mvfield_buffer_free(mvfield_buffer* buffer) { delete buffer; }

void* mvfield_buffer_data(const mvfield_buffer* buffer) {
  return buffer ? buffer->buffer.data() : nullptr;
}

int mvfield_buffer_memory(const mvfield_buffer* buffer) {
  return static_cast<int>(buffer ? buffer->buffer.memory() : Memory::host);
}

mvfield_status mvfield_buffer_write(mvfield_buffer* buffer, size_t offset, const void* data,
                                    size_t bytes) {
  return guarded([&] {
    required(buffer, "buffer")
        .buffer.write(offset, array_of(static_cast<const std::byte*>(data), bytes, "data"));
  });
}

mvfield_status mvfield_buffer_read(const mvfield_buffer* buffer, size_t offset, void* data,
                                   size_t bytes) {
  return guarded([&] {
    required(buffer, "buffer")
        .buffer.read(offset, array_of(static_cast<std::byte*>(data), bytes, "data"));
  });
}
