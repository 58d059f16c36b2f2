#include "launcher/split_call.hpp"

#include "launcher/cached_compile.hpp"
#include "launcher/deferred_calls.hpp"

namespace cudaci {
namespace {

/// `-x cu` would make the link read its objects as sources.
Strings without_language(const Strings& arguments) {
  Strings rest;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (is_one_of(arguments[i], {"-x", "--x"})) {
      ++i;
    } else if (!starts_with_any(arguments[i], {"-x=", "--x="})) {
      rest.push_back(arguments[i]);
    }
  }
  return rest;
}

}  // namespace

std::optional<CapturedOutput> run_split_call(const CompilerCommand& command,
                                             const CompileCall& call,
                                             std::vector<CompileEvent>& events) {
  const bool links = call.output_extension.empty();
  const auto languages = std::ranges::count(call.key, "-x", &KeyPart::option);
  if (languages > 0 && without_language(call.arguments) == call.arguments) {
    return std::nullopt;  // It is in a variable or a file, which the link would read too.
  }
  Strings flags;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (!has(call.source_positions, i)) {
      flags.push_back(call.arguments[i]);
    }
  }

  const TemporaryFolder scratch;
  Strings link = call.arguments;
  CapturedOutput all;
  const auto collect = [&](const CapturedOutput& step) {
    all = {step.status, all.out + step.out, all.err + step.err};
    return step.status.ok();
  };
  for (const std::size_t position : call.source_positions) {
    const std::string& source = call.arguments[position];
    if (languages == 0 && !is_source(source)) {
      continue;
    }
    CompilerCommand compile{command.compiler, flags, command.environment};
    compile.arguments.push_back(source);
    if (links) {
      link[position] = scratch.path() /
                       (std::to_string(position) + "-" + fs::path(source).stem().string() + ".o");
      append(compile.arguments, {"-c", "-o", link[position]});
    }
    const CompileCall part = compile.parse();
    const auto compiled = compile_or_reuse(compile, part, events.emplace_back());
    events.back().output = absolute_from(fs::current_path(), links ? call.output : part.output);
    if (!compiled) {
      return std::nullopt;
    }
    if (!collect(*compiled)) {
      return all;
    }
  }
  if (links && !defer_link({command.compiler, link, command.environment}, call.output)) {
    link = without_language(link);
    link.insert(link.begin(), command.compiler);
    append(link, {"-o", call.output});
    const Environment environment = with_driver_stubs(without_cache(command.environment));
    collect(capture({link, environment.with({{"TMPDIR", scratch.path()}})}));
  }
  return all;
}

}  // namespace cudaci
