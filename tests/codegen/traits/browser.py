from tests.codegen.traits import Traits

TRAITS = Traits(is_slow=True, is_ascii=True)
