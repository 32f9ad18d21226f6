from tests.codegen.traits import Traits

TRAITS = Traits(strict={"JDK_JAVAC_OPTIONS": "-Xlint:all -Werror"})
