#pragma once

#include "model/kernel_changes.hpp"

namespace cudaci {

/// Functions and data, and which of them refers to which. It holds digests, and no code.
struct CodeGraph {
  struct Node {
    /// Of its own bytes, with every address of another node blanked.
    std::string digest;
    /// In the order in which those bytes refer to them.
    std::vector<std::size_t> uses;
    /// The symbol that it stands for, if another file defines that.
    std::string import;
    std::uint64_t instructions = 0;
    std::uint64_t spills = 0;
    bool calls_through_pointer = false;
  };
  struct Kernel {
    std::string symbol;
    std::size_t node = 0;
    KernelFigures figures;
    /// The threads in a block, where it limits them.
    std::uint64_t block_limit = 0;
    /// For nvdisasm.
    std::size_t symbol_index = 0;
  };
  /// A kernel with all that it reaches.
  struct Closure {
    std::string fingerprint;
    std::uint64_t instructions = 0;
    std::uint64_t spills = 0;
    Strings unresolved;
  };

  std::vector<Node> nodes;
  std::vector<Kernel> kernels;
  std::map<std::string, std::size_t> exports;
  /// The functions whose address is taken.
  std::vector<std::size_t> pointed_to;
  /// Its references to other files are not yet resolved.
  bool is_relocatable = false;
  /// The CUDA release that made it, such as "13.0.88".
  std::string release;

  /// Takes the nodes and exports of another file, and returns the number that its first node has
  /// here.
  std::size_t link(const CodeGraph& other);
  Closure closure_of(std::size_t start) const;
};

/// What tells a variable from others: its name, unless the compiler made that up, and its first
/// value. The folders in a __FILE__ string are left out.
std::string describe_variable(std::string_view symbol, std::uint64_t size, std::string_view value);

}  // namespace cudaci
