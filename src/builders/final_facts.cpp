#include "builders/final_facts.hpp"

#include <unordered_set>

#include "compiler_cache/lookup/fact_checks.hpp"
#include "compiler_cache/lookup/kept_objects.hpp"
#include "compiler_command/compile_call.hpp"
#include "launcher/protocol/protocol.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

bool may_be_compiled(const fs::path& path) {
  return is_source(path) ||
         is_one_of(path.extension().native(),
                   {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".ipp", ".tpp", ".def"});
}

}  // namespace

void record_final_facts(const BuildRunner& runner, const Compiles& compiles) {
  const KeptObjects kept(runner.layout());
  std::unordered_set<std::string> read;
  std::unordered_set<std::string> sought;
  bool has_unknown_inputs = false;
  for (const auto& compile : compiles) {
    if (compile.is_link() || compile.failed) {
      continue;
    }
    read.insert(compile.source);
    read.insert(compile.inputs.begin(), compile.inputs.end());
    const auto known = kept.facts_of(compile.key);
    if (!known) {
      has_unknown_inputs = true;
      continue;
    }
    for (const auto& path : known->facts.read) {
      read.insert(known->aliases.resolve(path));
    }
    for (const auto* paths : {&known->facts.absent, &known->facts.present}) {
      for (const auto& path : *paths) {
        sought.insert(known->aliases.resolve(path));
      }
    }
  }
  if (has_unknown_inputs) {
    for (const auto& path :
         project_files(runner.project(), {runner.request.store, runner.folder()})) {
      if (may_be_compiled(path)) {
        read.insert(path);
      }
    }
  }
  IncludeFacts facts;
  for (const auto& path : read) {
    if (is_file(path)) {
      facts.read.emplace_back(path);
    }
  }
  for (const auto& path : sought) {
    if (is_present(path)) {
      facts.present.emplace_back(path);
    } else {
      facts.absent.emplace_back(path);
    }
  }
  seal(facts, {}, runner.environment.get(k_memos_variable));
  replace_file(runner.layout().final_facts(), facts.pack());
}

void refuse_edited_build(const BuildLayout& layout, const Environment& build_environment) {
  const auto facts = IncludeFacts::unpack(text_of(layout.final_facts()));
  if (facts && !still_hold(*facts, {}, build_environment.get(k_memos_variable))) {
    throw failure(fmt::format("the build in {} is stale: a source or a header has changed since",
                              layout.folder.string()),
                  "run `cuda-ci build`, or `cuda-ci run`")
        .because(Cause::stale_build);
  }
}

}  // namespace cudaci
