#include "compiler_cache/lookup/compile_job.hpp"

#include <set>

#include "base/os/clock.hpp"
#include "base/os/fingerprint.hpp"
#include "base/text/records.hpp"
#include "compiler_cache/lookup/compile_forecast.hpp"
#include "compiler_cache/lookup/embedded_folders.hpp"
#include "compiler_cache/lookup/fact_checks.hpp"
#include "compiler_cache/lookup/fact_gatherer.hpp"
#include "launcher/protocol/protocol.hpp"
#include "preprocessor/depfile.hpp"
#include "preprocessor/directives.hpp"

namespace cudaci {
namespace {

/// Raise this whenever the key or the record changes its meaning.
constexpr const char* k_key_format = "6";

std::string describe_cpu() {
  std::string description;
  const std::string info = read_file_start("/proc/cpuinfo", 8192);
  for_each_line(std::string_view(info).substr(0, info.find("\n\n")), [&](std::string_view line) {
    if (starts_with_any(line, {"vendor_id", "cpu family", "model", "flags", "cache size",
                               "Features", "CPU "})) {
      description += line;
    }
  });
  return description;
}

fs::path toolkit_of(const fs::path& compiler, const CompileCall& call,
                    const Environment& environment) {
  return call.is_nvcc ? compiler.parent_path().parent_path()
                      : fs::path(environment.get(k_toolkit_variable));
}

/// GCC splits a prefix map at its equals sign, and nvcc its flags at commas and then in a shell.
bool can_be_mapped(const fs::path& folder) {
  return folder != "/" && folder.native().find_first_of(",=\"$`\\") == std::string::npos;
}

/// The assembler also lists the source's name, and its own input, which is gone.
bool assembler_read_files(const fs::path& depfile, const fs::path& source) {
  return std::ranges::any_of(parse_depfile(text_of(depfile)), [&](const std::string& path) {
    return is_file(path) && path != source.filename().native();
  });
}

/// ext4 flushes a file that is written or renamed over another.
void remove_earlier_output(const fs::path& path) {
  if (is_file(path) && !is_link(path)) {
    remove_tree(path);
  }
}

Paths files_ending_in(const fs::path& folder, const char* extension) {
  Paths files = list_folder(folder);
  std::erase_if(files, [&](const fs::path& file) { return file.extension() != extension; });
  return files;
}

/// The preprocessor's output of every pass, among the files that nvcc was told to keep.
std::string kept_preprocessed_text(const fs::path& intermediates) {
  std::string text;
  for (const auto& file : files_ending_in(intermediates, ".ii")) {
    text += read_file(file);
  }
  return text;
}

}  // namespace

CompileJob::CompileJob(fs::path compiler, CompileCall call, Environment environment)
    : m_compiler(std::move(compiler)),
      m_call(std::move(call)),
      m_environment(without_cache(std::move(environment))),
      m_aliases(m_call, fs::current_path(), m_environment.get(k_project_variable),
                toolkit_of(m_compiler, m_call, m_environment)) {
  fs::path host = m_compiler;
  if (m_call.is_nvcc) {
    m_nvcc = identify_nvcc(m_compiler, memos());
    if (m_nvcc.hash.empty()) {
      m_call.refuse("its nvcc is not inside a toolkit");
    }
    host = find_real_compiler(
        is_folder(m_call.host_compiler) ? m_call.host_compiler + "/gcc" : m_call.host_compiler,
        m_environment);
  }
  if (!host.empty()) {
    m_host = identify_host_compiler(host, m_call.system_flags, m_environment, memos());
  }
  if (m_host.hash.empty()) {
    m_call.refuse("its host compiler is neither GCC nor Clang");
  }
  if (m_host.is_wrapper) {
    m_wrapped_steps = steps_behind(host);
  }
  if (m_call.for_native_cpu) {
    m_native = describe_cpu();
  }
  if (m_call.for_native_gpu) {
    const fs::path query = m_compiler.parent_path() / "__nvcc_device_query";
    const auto answer = is_executable(query) ? capture({{query}, m_environment}) : CapturedOutput();
    if (!answer.status.ok() || answer.out.empty()) {
      m_call.refuse("the GPU behind -arch=native is unknown");
    }
    m_native += answer.out;
  }
}

std::string CompileJob::steps_behind(const fs::path& wrapper) const {
  Strings command{wrapper, "-###", "-S", "-o", "/dev/null"};
  append(command, m_call.is_nvcc ? Strings{"-x", "c++", m_call.sources[0]} : m_call.arguments);
  std::string steps;
  for_each_line(capture({command, m_environment}).err, [&](std::string_view line) {
    // Clang tells its compiler proper where it runs.
    if (line.starts_with(' ')) {
      steps += m_aliases.alias_in_text(replace_all(line, "\" ", "\n"));
    }
  });
  return steps;
}

/// nvcc names a relocatable unit after its source's path and its own process, so two of them link
/// only if they were compiled apart.
std::string CompileJob::paths_in_project() const {
  const fs::path project = m_environment.get(k_project_variable);
  const fs::path source = fs::absolute(m_call.sources[0]).lexically_normal();
  const fs::path output = fs::absolute(m_call.output).lexically_normal();
  const bool is_beside = is_within(output, fs::current_path()) || m_call.output.starts_with("..");
  return pack_fields(
      {is_within(source, project) ? source.lexically_relative(project).native()
                                  : m_aliases.alias(source).text(),
       is_beside ? output.lexically_relative(fs::current_path()) : output.filename()});
}

fs::path CompileJob::memos() const { return m_environment.get(k_memos_variable); }

Strings CompileJob::flag_fields() const {
  Strings fields;
  for (const auto& part : m_call.key) {
    append(fields, {part.option, part.is_path && part.value.starts_with('/')
                                     ? "/" + m_aliases.alias(part.value).text()
                                     : part.value});
  }
  return fields;
}

Strings CompileJob::flags() const {
  const Strings fields = flag_fields();
  Strings options;
  for (std::size_t i = 0; i < fields.size(); i += 2) {
    options.emplace_back(trim(fields[i] + " " + fields[i + 1]));
  }
  return options;
}

std::string CompileJob::key() const {
  const std::string& source = m_call.sources[0];
  Strings fields{k_key_format,
                 m_nvcc.hash,
                 m_host.hash,
                 m_native,
                 fingerprint_fields(flag_fields()),
                 m_aliases.alias(source).text(),
                 source.substr(0, 1)};
  fields.push_back(
      m_call.is_nvcc ? "" : m_compiler.filename());  // gcc and g++ read a .c file differently.
  append(fields, {m_wrapped_steps, m_call.is_relocatable ? paths_in_project() : ""});
  append(fields, m_host.include_folders);
  // Debug information has the working folder as the shell spells it, with any links.
  const std::string spelt_folder = m_environment.get("PWD");
  if (makes_debug_information(m_call) && spelt_folder != fs::current_path() &&
      identity_of(spelt_folder) == identity_of(".")) {
    fields.push_back(spelt_folder);
  }
  // In a set, since the order of the aliases follows the length of their paths.
  std::set<std::string> maps;
  for (const auto& alias : m_aliases.all()) {
    const bool is_mapped = m_host.maps_macro_paths && can_be_mapped(alias.folder);
    if (!alias.is_projects_own()) {
      maps.insert(alias.name + "=" + (is_mapped ? alias.in_macros : alias.folder.native()));
    }
  }
  fields.insert(fields.end(), maps.begin(), maps.end());
  return fingerprint_fields(fields);
}

bool CompileJob::is_current(const CompileRecord& record) const {
  const IncludeFacts& facts = record.facts;
  return record.can_be_reused() && still_hold(facts, m_aliases, memos()) &&
         (facts.preprocessed.empty() ||
          facts.preprocessed == preprocessed_fingerprint(preprocess(), m_aliases));
}

/// __FILE__ must not hold the path of the store, of Python or of a temporary folder, or a hit would
/// differ from a miss. The caller's own maps come later and so win.
Strings CompileJob::macro_path_flags() const {
  Strings flags;
  for (auto alias = m_aliases.all().rbegin();
       m_host.maps_macro_paths && alias != m_aliases.all().rend(); ++alias) {
    const std::string map =
        "-fmacro-prefix-map=" + alias->folder.string() + "/=" + alias->in_macros + "/";
    if (alias->is_projects_own() || !can_be_mapped(alias->folder)) {
      continue;
    }
    append(flags, m_call.is_nvcc ? Strings{"-Xcompiler", "\"" + map + "\""} : Strings{map});
  }
  return flags;
}

CapturedOutput CompileJob::run_compiler(const Strings& more, const fs::path& scratch) const {
  Strings command{m_compiler};
  append(command, macro_path_flags());
  append(command, m_call.arguments);
  append(command, more);
  // A compiler that is killed leaves its own temporary files behind.
  return capture({command, m_environment.with({{"TMPDIR", scratch}})});
}

std::string CompileJob::preprocess() const {
  const TemporaryFolder folder;
  const fs::path& scratch = folder.path();
  const fs::path output = scratch / "output";
  // nvcc's -E is for one architecture, but -M runs every pass. A C++ source has only one.
  if (m_call.is_nvcc) {
    if (!run_compiler({"-M", "--keep", "--keep-dir", scratch, "-o", output}, scratch).status.ok()) {
      return {};
    }
    if (std::string text = kept_preprocessed_text(scratch); !text.empty()) {
      return text;
    }
  }
  return run_compiler({"-E", "-o", output}, scratch).status.ok() ? text_of(output) : "";
}

/// The GNU assembler can list what it reads. With -flto it runs only at the link.
Strings CompileJob::assembler_depfile_flags(const fs::path& depfile) const {
  const bool links_later = std::ranges::any_of(
      m_call.key, [](const KeyPart& part) { return part.option.starts_with("-flto"); });
  if (!m_host.is_gcc || links_later) {
    return {};
  }
  const std::string option = "--MD=" + depfile.string();
  return m_call.is_nvcc ? Strings{"-Xcompiler", "-Xassembler,\"" + option + "\""}
                        : Strings{"-Xassembler", option};
}

CompileRecord CompileJob::compile(const fs::path& object) const {
  const fs::path scratch = object.parent_path();
  const fs::path depfile = scratch / "output.d";
  const fs::path assembler_depfile = scratch / "assembler.d";
  Strings more = assembler_depfile_flags(assembler_depfile);
  append(more, {"-o", object, "-MD", "-MF", depfile});
  const fs::path intermediates = scratch / "intermediates";
  if (m_call.is_nvcc) {
    make_folders(intermediates);
    append(more, {"--keep", "--keep-dir", intermediates});
  }

  Strings search_folders = m_call.include_folders;
  append(search_folders, m_nvcc.include_folders);
  append(search_folders, m_host.include_folders);
  const CompileForecast forecast = forecast_compile(m_call, m_aliases);
  Strings busy_folders = forecast.header_folders;
  append(busy_folders, {".", m_environment.get(k_project_variable)});
  append(busy_folders, search_folders);
  std::erase(busy_folders, "");
  // Another job may link the same files meanwhile: the store for another root, or uv for a venv.
  const fs::path store = memos().parent_path().parent_path();
  ChangeWatch changes(busy_folders, {store, toolkit_of(m_compiler, m_call, m_environment)});

  // No watch covers a header whose name only the preprocessor knows.
  const bool may_miss_change = forecast.needs_preprocessor && !m_call.is_nvcc;
  const std::string preprocessed_before = may_miss_change ? preprocess() : "";
  const Stopwatch watch;
  const CapturedOutput output = run_compiler(more, scratch);
  CompileRecord record{.exit_code = output.status.code,
                       .milliseconds = static_cast<std::uint64_t>(watch.seconds() * 1000),
                       .out = m_aliases.alias_in_text(output.out),
                       .err = m_aliases.alias_in_text(output.err)};
  if (output.status.signal != 0) {
    record.err +=
        m_compiler.filename().string() + " died due to " + output.status.describe() + "\n";
  }
  if (!output.status.ok()) {
    return record;
  }

  const Strings dependencies = parse_depfile(text_of(depfile));
  record.dependencies = m_aliases.alias_in_text(join(dependencies, "\n"));
  // Reading a pipe again would wait for ever.
  if (!std::ranges::all_of(dependencies, [](const auto& path) { return is_file(path); })) {
    record.facts.unprovable = "a file that it read is gone, or is not a plain file";
    return record;
  }
  std::optional<std::string> preprocessed;
  const Preprocessor preprocess_once = [&]() -> const std::string& {
    if (!preprocessed) {
      preprocessed = kept_preprocessed_text(intermediates);
      if (preprocessed->empty()) {
        preprocessed = preprocess();
      }
    }
    return *preprocessed;
  };
  // Before the facts, whose watch then covers the time of this too.
  auto embedded_folders =
      find_embedded_folders({.dependencies = dependencies,
                             .object = object,
                             .ptx_files = files_ending_in(intermediates, ".ptx"),
                             .preprocess = preprocess_once},
                            m_call, m_aliases);
  record.facts = gather_include_facts(m_call, dependencies, search_folders, m_aliases, memos(),
                                      changes, preprocess_once);
  record.facts.embedded_folders = std::move(embedded_folders);
  if (may_miss_change && preprocessed_before != preprocess_once()) {
    record.facts.unprovable = "a file changed while it was being compiled";
  }
  if (dependencies.empty()) {
    record.facts.unprovable = "the compiler listed no dependencies";
  }
  if (assembler_read_files(assembler_depfile, m_call.sources[0])) {
    record.facts.unprovable = k_assembler_reads_files;
  }
  return record;
}

CapturedOutput CompileJob::output_of(const CompileRecord& record) const {
  return {.status = {.code = record.exit_code},
          .out = m_aliases.resolve_in_text(record.out),
          .err = m_aliases.resolve_in_text(record.err)};
}

Strings CompileJob::dependencies_of(const CompileRecord& record) const {
  return split(m_aliases.resolve_in_text(record.dependencies), "\n");
}

void CompileJob::deliver(const CompileRecord& record, const fs::path& object) const {
  if (const DepfileRequest& request = m_call.depfile; request.wanted) {
    Strings dependencies = dependencies_of(record);
    // Headers under -isystem stay in: a longer list is never wrong.
    if (request.without_system_headers) {
      std::erase_if(dependencies, [](const auto& path) {
        return starts_with_any(path, {"/usr/include/", "/usr/lib/"});
      });
    }
    remove_earlier_output(request.file);
    write_file(
        request.file,
        format_depfile(
            request.targets.empty() ? Strings{escape_for_make(m_call.output)} : request.targets,
            dependencies,
            request.with_phony_targets ? PhonyTargets::for_headers : PhonyTargets::none));
  }
  remove_earlier_output(m_call.output);
  move_file(object, m_call.output);
}

}  // namespace cudaci
