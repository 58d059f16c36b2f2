"""A program as a test. Unlike sh_test, it needs no rule set from the network."""

def _program_test(ctx):
    link = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = link, target_file = ctx.file.program, is_executable = True)
    return DefaultInfo(executable = link)

program_test = rule(
    implementation = _program_test,
    attrs = {"program": attr.label(allow_single_file = True)},
    test = True,
)
