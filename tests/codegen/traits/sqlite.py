from tests.codegen.traits import Traits

TRAITS = Traits(for_extras={"table": "t"})
