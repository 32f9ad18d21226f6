from tests.codegen.traits import Traits

# What projects commonly add to --strict.
STRICTER = """--strict --noUncheckedIndexedAccess --noUnusedLocals --noUnusedParameters
    --noImplicitReturns --exactOptionalPropertyTypes --noPropertyAccessFromIndexSignature
    --allowUnreachableCode false --erasableSyntaxOnly"""
TSC = ["tsc", "--noEmit", "--skipLibCheck", "--target", "es2020", *STRICTER.split()]


def lint(run, names, folder):
    run(*TSC, "--checkJs", *names)


TRAITS = Traits(file_name="tree{}.mjs", lint=lint)
