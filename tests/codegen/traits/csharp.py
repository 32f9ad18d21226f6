import shutil

from dtree_export.verify.runners.csharp import Runner
from tests.codegen.traits import Traits
from tests.support import need


def lint(run, names, folder):
    need(shutil.which("dotnet"), "the .NET SDK")
    for number, name in enumerate(names):
        # They all have the same class.
        text = (folder / name).read_bytes().replace(b" DecisionTree ", b" Tree%dClass " % number)
        (folder / name).write_bytes(text)
    strict = ["-target:library", "-warn:9999", "-warnaserror", "-doc:trees.xml", *names]
    for nullable in ("enable", "disable"):
        Runner(folder).compile([f"-nullable:{nullable}", *strict])


TRAITS = Traits(is_slow=True, file_name="Tree{}.cs", lint=lint)
