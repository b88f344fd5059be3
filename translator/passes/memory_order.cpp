// CUDA's barriers and fences order all memory. GLSL's order a buffer only if it is `coherent`, and only if asked.
#include <algorithm>
#include <map>

#include "translator/passes/passes.hpp"
#include "translator/tree/build.hpp"
#include "translator/tree/query.hpp"

namespace twinbench::translator {
namespace {

/// Follows the kernel in order, to find the buffers that are written before a barrier and used after it.
class Traffic {
 public:
  explicit Traffic(Program& program) {
    for (Resource& resource : program.resources) {
      for (const Variable* view : resource.views) resources_[view] = &resource;
    }
    follow(program.kernel->body);
  }

  Resource addresses;  ///< Stands for all memory that is reached by address.
  bool has_fence = false;

 private:
  Resource* resource_of(const Expr& whole) {
    const auto found = resources_.find(whole->named);
    return whole->kind == Node::deref ? &addresses : found != resources_.end() ? found->second : nullptr;
  }

  void follow(const Block& block) {
    for (const Stmt& statement : block) {
      const bool repeats = statement.kind == Stmt::loop || statement.kind == Stmt::do_loop;
      if (repeats) follow(statement.other);
      const bool twice = repeats && conduct_in(statement).together != Togetherness::none;
      for (int turn = 0; turn < (twice ? 2 : 1); ++turn) {
        follow(statement.value);
        follow(statement.body);
        follow(statement.step);
      }
      if (!repeats) follow(statement.other);
    }
  }

  /// `overwrites` says that the object is the target of a plain store, or of an atomic.
  void follow(const Expr& node, bool overwrites = false) {
    if (!node) return;
    const bool stores = (node->kind == Node::assign && node->text.empty()) || is_atomic(*node);
    const bool is_part = node->kind == Node::member || node->kind == Node::index;
    for (size_t i = 0; i < node->operands.size(); ++i)
      follow(node->operands[i], i == 0 && (stores || (is_part && overwrites)));
    if (node->callee != nullptr) follow(node->callee->body);
    if (Resource* resource = resource_of(node); resource != nullptr && !overwrites && published_.contains(resource))
      resource->is_coherent = true;
    for_each_target(*node, [&](const Expr& target) {
      Resource* resource = resource_of(whole_of(target));
      if (resource == nullptr) return;
      resource->written = true;
      if (is_atomic(*node) && stored_.contains(resource) && published_.contains(resource)) resource->is_coherent = true;
      if (!is_atomic(*node)) stored_.insert(resource);
      pending_.insert(resource);
    });
    if (node->kind != Node::builtin) return;
    if (node->text == "barrier" || node->text == "warp_barrier" || node->text == "count_threads")
      published_.merge(pending_);
    has_fence = has_fence || node->text == "memoryBarrier" || node->text == "groupMemoryBarrier";
  }

  std::map<const Variable*, Resource*> resources_;
  std::set<Resource*> stored_;     ///< Written other than by atomics.
  std::set<Resource*> pending_;    ///< Written since the last barrier.
  std::set<Resource*> published_;  ///< Written before it.
};

void fence_barriers(Block& block) {
  for (size_t i = 0; i < block.size(); ++i) {
    fence_barriers(block[i].body);
    fence_barriers(block[i].other);
    if (!contains(block[i].value,
                  [](const Expr& node) { return node->text == "barrier" || node->text == "count_threads"; }))
      continue;
    Stmt fence = evaluate(builtin("groupMemoryBarrier", no_type));
    fence.remark = "// GLSL: a barrier alone orders only shared memory";
    fence.spaced = std::exchange(block[i].spaced, false);
    block.insert(block.begin() + ptrdiff_t(i++), std::move(fence));
  }
}

}  // namespace

void order_memory(Program& program) {
  const Traffic traffic(program);
  bool crosses_barrier = traffic.addresses.is_coherent;
  program.coherent_addresses = traffic.addresses.is_coherent || traffic.has_fence;
  for (Resource& resource : program.resources) {
    crosses_barrier = crosses_barrier || resource.is_coherent;
    resource.is_coherent = resource.is_coherent || (traffic.has_fence && resource.written);
  }
  if (!crosses_barrier) return;
  for (Function* function : reached_functions(program)) fence_barriers(function->body);
}

}  // namespace twinbench::translator
