from dataclasses import replace

from tests.codegen.traits import enums, rust

TRAITS = replace(rust.TRAITS, mutants=enums.mutants)
