#include "compiler/deferral.hpp"
#include "compiler/depfile.hpp"
#include "launcher/compile_job.hpp"
#include "launcher/through_ccache.hpp"

namespace cudaci::launcher {
namespace {

/// Every word that may name a file for the linker, also in -Wl and in response files.
Strings linker_words(const Strings& arguments) {
  Strings words;
  for (const auto& argument : arguments) {
    append(words, argument.starts_with("-Wl,") ? split(argument, ",") : Strings{argument});
  }
  for (const auto& word : Strings(words)) {
    if (word.starts_with('@') || word.ends_with(".rsp")) {
      append(words, split_shell_words(text_of(word.substr(word.starts_with('@') ? 1 : 0)))
                        .value_or(Strings()));
    }
  }
  return words;
}

Paths link_inputs(const Strings& words) {
  Paths inputs(words.begin(), words.end());
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!words[i].starts_with("-L")) {
      continue;
    }
    const fs::path folder =
        words[i] == "-L" && i + 1 < words.size() ? words[i + 1] : words[i].substr(2);
    for (const auto& word : words) {
      if (word.starts_with("-l")) {
        append(inputs, {folder / ("lib" + word.substr(2) + ".a"),
                        folder / ("lib" + word.substr(2) + ".so")});
      }
    }
  }
  return inputs;
}

}  // namespace

bool defer_compile(const Invocation& invocation, const CompileCall& call) {
  // PTX and cubins are often turned into sources, which a placeholder would spoil.
  if (!invocation.environment.has(k_deferrals_variable) || call.is_configure_probe ||
      call.output_extension != ".o" || call.sources.size() != 1 || !is_file(call.sources[0]) ||
      (is_present(call.output) && !is_file(call.output))) {
    return false;
  }
  const Deferrals deferrals(invocation.environment.get(k_deferrals_variable));
  const CompileJob job(invocation.compiler, call, invocation.environment);
  const std::string id = job.key();
  if (deferrals.is_needed(id)) {
    return false;
  }
  if (job.call().uncacheable.empty()) {
    Strings command{invocation.compiler};
    append(command, invocation.arguments);
    deferrals.note({id, real_path(call.sources[0]), fs::absolute(call.output), call.is_nvcc,
                    command,
                    invocation.environment.without({k_deferrals_variable}).in(fs::current_path())});
  }
  if (call.depfile.wanted) {
    write_file(call.depfile.file,
               format_depfile(call.depfile.targets.empty() ? Strings{escape_for_make(call.output)}
                                                           : call.depfile.targets,
                              call.sources, false));
  }
  deferrals.write_placeholder(call.output, {id});
  return true;
}

bool defer_link(const Invocation& invocation, const std::string& output) {
  if (!invocation.environment.has(k_deferrals_variable) || output.empty() ||
      (is_present(output) && !is_file(output))) {
    return false;
  }
  const Deferrals deferrals(invocation.environment.get(k_deferrals_variable));
  std::set<std::string> ids;
  for (const auto& input : link_inputs(linker_words(invocation.arguments))) {
    ids.merge(input == output ? std::set<std::string>() : deferrals.ids_in(input));
  }
  if (!ids.empty()) {
    deferrals.write_placeholder(output, ids);
  }
  return !ids.empty();
}

}  // namespace cudaci::launcher
