// Shared handles to objects that are recycled instead of freed.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

namespace mvfield::detail {

/// `T` has a function recycle(), which is called when its last handle goes. The newest free object
/// is reused first, because it is the likeliest to be in the cache. Handles may outlive the pool.
template <class T>
class Pool {
 public:
  /// `make` returns a T. It is called only if none is free.
  template <class Make>
  std::shared_ptr<T> take(Make make) {
    std::unique_ptr<Node> node = shelf_->pop();
    if (!node) node = std::make_unique<Node>(make);
    T* value = &node->value;
    return {value, [](T* done) { done->recycle(); }, InNode<T>{shelf_, node.release()}};
  }

 private:
  static constexpr std::size_t kControlBlockBytes = 64;

  struct Node {
    template <class Make>
    explicit Node(Make& make) : value(make()) {}

    T value;
    std::unique_ptr<Node> next;
    alignas(std::max_align_t) std::byte control_block[kControlBlockBytes];
  };

  class Shelf {
   public:
    Shelf() = default;
    Shelf(const Shelf&) = delete;
    Shelf& operator=(const Shelf&) = delete;
    ~Shelf() {
      while (top_) top_ = std::move(top_->next);
    }

    std::unique_ptr<Node> pop() {
      const std::lock_guard lock(mutex_);
      return top_ ? std::exchange(top_, std::move(top_->next)) : nullptr;
    }
    void push(Node* node) {
      const std::lock_guard lock(mutex_);
      node->next = std::move(top_);
      top_.reset(node);
    }

   private:
    std::mutex mutex_;
    std::unique_ptr<Node> top_;
  };

  /// Puts a shared_ptr's control block inside the node, so that a handle allocates nothing. The
  /// node is free again when that block is.
  template <class Block>
  struct InNode {
    using value_type = Block;

    InNode(std::shared_ptr<Shelf> home, Node* place) : shelf(std::move(home)), node(place) {}
    template <class Other>
    explicit InNode(const InNode<Other>& other) : shelf(other.shelf), node(other.node) {}

    Block* allocate(std::size_t /*count*/) const {
      static_assert(sizeof(Block) <= kControlBlockBytes);
      return static_cast<Block*>(static_cast<void*>(node->control_block));
    }
    void deallocate(Block* /*block*/, std::size_t /*count*/) const { shelf->push(node); }

    std::shared_ptr<Shelf> shelf;
    Node* node;
  };

  std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
};

}  // namespace mvfield::detail
