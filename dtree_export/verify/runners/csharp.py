"""Runs C# with the .NET SDK.

It starts the SDK's compiler itself. `dotnet build` would take far longer, restore packages, send
telemetry and leave build servers running.
"""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dtree_export.errors import ToolchainError
from dtree_export.verify.runners.base import BaseRunner, CodeFailure, Job, find

_ADVICE = "Install the .NET SDK, 5 or later."
_SETTINGS = {
    # The compiler asks for the server's garbage collector, which takes a heap for each core.
    "DOTNET_gcServer": "0",
    # Each process would open a socket for debuggers, and leave its file if it were stopped.
    "DOTNET_EnableDiagnostics": "0",
    # Without this, .NET does not start on a machine that lacks ICU.
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
}
_RUNTIME_OPTIONS = {
    "framework": {"name": "Microsoft.NETCore.App", "version": "5.0.0"},
    "rollForward": "LatestMajor",
}


class Runner(BaseRunner):
    title = ".NET"

    def build(self, jobs: Sequence[Job]) -> list[str]:
        files, classes = [], []
        for number, job in enumerate(jobs):
            text, namespace = _within(f"Job{number}", job.text)
            files.append(self.write(f"job{number}.cs", text))
            classes.append(f"{namespace}.{_class_name(text)}")
        driver = self.write_driver("Driver.cs", jobs, classes=classes)
        return self.compile([driver, *files])

    def compile(self, arguments: Sequence[str]) -> list[str]:
        """Build a program with no more than Unity has, and return the command that runs it."""
        dotnet = find("dotnet", _ADVICE)
        sdk = self._newest_sdk(dotnet)
        compiler = [dotnet, str(sdk / "Roslyn" / "bincore" / "csc.dll"), "-nologo", "-noconfig"]
        # The SDK carries the API of .NET Standard 2.0 as this one file.
        target = ["-langversion:9", f"-reference:{sdk / 'ref' / 'netstandard.dll'}"]
        self.call([*compiler, *target, "-out:main.dll", *arguments])
        self.write("main.runtimeconfig.json", json.dumps({"runtimeOptions": _RUNTIME_OPTIONS}))
        return [dotnet, str(self.folder / "main.dll")]

    def call(self, command: Sequence[str], given: str = "", **options: Any) -> str:
        return super().call(command, given, env=os.environ | _SETTINGS, **options)

    def _newest_sdk(self, dotnet: str) -> Path:
        listed = re.findall(r"(?m)^(\S+) \[(.+)\]", self.call([dotnet, "--list-sdks"]))
        if not listed:
            raise ToolchainError(f"Cannot run the code: dotnet has no SDK. {_ADVICE}")
        version, folder = listed[-1]
        return Path(folder, version)


def _within(outer: str, code: str) -> tuple[str, str]:
    """Put code in a namespace, on the same line numbers. Return it, and its whole namespace."""
    own = re.search(r"(?m)^namespace ([\w.]+)", code)
    if own is None:
        return f"namespace {outer} {{ {code}\n}}", outer
    return f"{code[: own.start(1)]}{outer}.{code[own.start(1) :]}", f"{outer}.{own[1]}"


def _class_name(code: str) -> str:
    """The code says it, as its file may have been renamed."""
    found = re.search(r"(?m)^ *(?:\w+ )*class (\w+)", code)
    if found is None:
        raise CodeFailure("It declares no class.")
    return found[1]
