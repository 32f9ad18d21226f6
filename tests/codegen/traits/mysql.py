from tests.codegen.traits import Traits

TRAITS = Traits(
    is_slow=True,
    for_extras={"table": "t"},
    renamed=(("🌳", "☂"), ("q\n", "q\nq"), ("q\r", "q\rq")),
)
