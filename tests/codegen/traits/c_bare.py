from dataclasses import replace

from tests.codegen.traits import c, enums

TRAITS = replace(c.TRAITS, mutants=enums.mutants)
