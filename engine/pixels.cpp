#include "engine/pixels.hpp"

#include <algorithm>
#include <list>

#include "engine/checks.hpp"
#include "engine/engine.hpp"
#include "mvfield/pixels.hpp"
#include "search/text.hpp"

namespace mvfield {
namespace detail {

kernels::Component component_of(const Format& format, const PictureView& picture, int index) {
  const bool woven = index > 0 && format.interleaved_chroma;
  const PlaneView plane = picture.planes[woven ? 1 : index];
  const int bytes = format.sample_bytes();
  return {static_cast<const std::byte*>(plane.data) + (woven && index == 2 ? bytes : 0),
          plane.stride,
          index == 0 ? format.size : format.chroma_size(),
          bytes,
          woven ? 2 : 1,
          format.sample_shift()};
}

kernels::Component plane_of(const Format& format, const PictureView& picture, int index) {
  const PlaneView plane = index == 3 ? picture.mask : picture.planes[index];
  if (plane.data == nullptr || (index == 2 && format.interleaved_chroma)) return {};
  Size size = index == 0 || index == 3 ? format.size : format.chroma_size();
  if (index == 1 && format.interleaved_chroma) size.width *= 2;
  return {plane.data, plane.stride, size, index == 3 ? 1 : format.sample_bytes()};
}

kernels::DeviceKernels& device_kernels(kernels::Executor* executor) {
  kernels::DeviceKernels* kernels = executor != nullptr ? executor->device_kernels() : nullptr;
  if (kernels != nullptr) return *kernels;
  reject(
      "the picture is in device memory, but the back end is no GPU; it needs a copy on the host");
}

bool lie_on_device(std::span<const PictureView> pictures) {
  const auto count = std::ranges::count(pictures, Memory::device, &PictureView::memory);
  if (count == 0 || count == std::ssize(pictures)) return count > 0;
  reject("only some of the pictures are in device memory; copy them to one side");
}

kernels::PlaneKernels& kernels_for(kernels::Executor* executor,
                                   std::span<const PictureView> pictures) {
  return lie_on_device(pictures) ? device_kernels(executor) : kernels::host_plane_kernels();
}

/// Pictures' memory of one size and kind. A GPU's driver takes far longer over an allocation than
/// over a copy, so they are cut from slabs, which grow.
class PictureStore {
 public:
  struct Piece {
    std::shared_ptr<const Core> core;  ///< It must outlive the slab.
    std::shared_ptr<Allocation> slab;
    std::byte* data;

    void recycle() {}
  };

  PictureStore(std::size_t bytes, Memory memory) : bytes_(bytes), memory_(memory) {}

  bool serves(std::size_t bytes, Memory memory) const {
    return bytes == bytes_ && memory == memory_;
  }

  std::shared_ptr<Piece> take(const std::shared_ptr<const Core>& core) {
    return pieces_.take([&] { return cut(core); });
  }

 private:
  static constexpr std::size_t kLargestSlab = 64 << 20;

  Piece cut(const std::shared_ptr<const Core>& core) {
    const std::lock_guard lock(mutex_);
    if (left_ == 0) {
      const std::size_t count = std::max<std::size_t>(std::min(made_, kLargestSlab / bytes_), 1);
      slab_ = core->executor->allocate(count * bytes_, memory_);
      made_ += left_ = count;
    }
    return {core, slab_, slab_->bytes().data() + --left_ * bytes_};
  }

  std::size_t bytes_;
  Memory memory_;
  std::mutex mutex_;
  std::shared_ptr<Allocation> slab_;
  std::size_t left_ = 0;
  std::size_t made_ = 0;
  Pool<Piece> pieces_;
};

}  // namespace detail

struct PixelWork::State {
  std::shared_ptr<const detail::Core> core;
  std::mutex mutex{};
  std::list<std::shared_ptr<detail::PictureStore>> stores{};  ///< The last to be used comes first.

  std::shared_ptr<detail::PictureStore> store_for(std::size_t bytes, Memory memory) {
    constexpr std::size_t kMostStores = 6;  // A video whose size changes leaves its old ones.
    const std::lock_guard lock(mutex);
    const auto found = std::ranges::find_if(
        stores, [&](const auto& store) { return store->serves(bytes, memory); });
    if (found != stores.end()) {
      stores.splice(stores.begin(), stores, found);
    } else {
      stores.push_front(std::make_shared<detail::PictureStore>(bytes, memory));
      stores.resize(std::min(stores.size(), kMostStores));
    }
    return stores.front();
  }

  static kernels::Executor* executor(const std::shared_ptr<State>& state) {
    return state ? state->core->executor.get() : nullptr;
  }

  /// Gives the picture an owner and a kind of memory, and returns that memory.
  static std::byte* allocate(const std::shared_ptr<State>& state, std::size_t bytes, Memory memory,
                             OwnedPicture& picture) {
    if (!state) {
      const auto plain = std::make_shared<std::vector<std::byte>>(bytes);
      picture.owner = plain;
      return plain->data();
    }
    constexpr std::size_t kAlignment = 256;
    const std::size_t aligned = (bytes + kAlignment - 1) / kAlignment * kAlignment;
    const auto piece = state->store_for(aligned, memory)->take(state->core);
    picture.owner = piece;
    picture.view.memory = piece->slab->memory();
    return piece->data;
  }

  static OwnedPicture make(const std::shared_ptr<State>& state, const Format& format, Memory memory,
                           bool masked) {
    detail::check_frame_format(format);
    const auto samples = [](Size size) {
      return static_cast<std::size_t>(size.width) * size.height;
    };
    const std::size_t luma = samples(format.size) * format.sample_bytes();
    const std::size_t chroma = samples(format.chroma_size()) * format.sample_bytes();
    OwnedPicture picture{{format.size, format.depth, format.chroma}, {}};
    std::byte* next =
        allocate(state, luma + 2 * chroma + (masked ? samples(format.size) : 0), memory, picture);
    for (int i = 0; i < (chroma > 0 ? 3 : 1); next += i++ == 0 ? luma : chroma) {
      const int width = i == 0 ? format.size.width : format.chroma_size().width;
      picture.planes[i] = {next, std::ptrdiff_t{width} * format.sample_bytes()};
      picture.view.planes[i] = {next, picture.planes[i].stride};
    }
    if (masked) picture.view.mask = {next, format.size.width};
    return picture;
  }
};

PixelWork::PixelWork(const Estimator& estimator)
    : state_(new State{detail::Engine::core_of(estimator)}) {}

OwnedPicture PixelWork::make(const Format& format, Memory memory) const {
  return State::make(state_, format, memory, false);
}

OwnedPicture PixelWork::copy(const Format& format, const PictureView& picture,
                             Memory memory) const {
  const bool masked = picture.mask.data != nullptr;
  const bool coloured = format.chroma != Chroma::none;
  OwnedPicture ours = State::make(state_, format, memory, masked);
  detail::check_picture(picture, format, coloured);
  std::vector<kernels::PlaneCopy> copies;
  copies.reserve(4);
  for (int i = 0; i < (coloured ? 3 : 1); ++i) {
    copies.push_back({detail::component_of(format, picture, i), ours.planes[i].data});
  }
  if (masked) {
    copies.push_back(
        {detail::plane_of(format, picture, 3), const_cast<void*>(ours.view.mask.data)});
  }
  const PictureView& far = picture.memory == Memory::device ? picture : ours.view;
  detail::kernels_for(State::executor(state_), {&far, 1}).copy(copies);
  return ours;
}

std::uint64_t PixelWork::squared_error(const Format& format, const PictureView& first,
                                       const PictureView& second) const {
  detail::check_frame_format(format);
  const std::array both{first, second};
  for (const PictureView& picture : both) detail::check_picture(picture, format, false);
  return detail::kernels_for(State::executor(state_), both)
      .squared_error(detail::plane_of(format, first, 0), detail::plane_of(format, second, 0));
}

void PixelWork::fingerprint(const Format& format, std::span<const PictureView> pictures,
                            std::span<std::uint32_t> fingerprints) const {
  detail::check_frame_format(format);
  detail::check_count("fingerprints", fingerprints.size(), pictures.size());
  std::vector<kernels::Digest::Input> inputs;
  for (const PictureView& picture : pictures) {
    detail::check_picture(picture, format, format.chroma != Chroma::none);
    kernels::Digest::Input& input = inputs.emplace_back();
    for (int i = 0; i < 4; ++i) input.planes[i] = detail::plane_of(format, picture, i);
  }
  detail::kernels_for(State::executor(state_), pictures).digest(inputs, fingerprints);
}

}  // namespace mvfield
