from tests.codegen.traits import Traits
from tests.codegen.traits.javascript import lint

TRAITS = Traits(is_slow=True, taken_name="module", file_name="tree{}.cjs", lint=lint)
