"""Compiles C# 9 against netstandard2.1, and runs it on .NET or on Mono, with the build's libtrackd.

The tools are those that fetch-tools has put in the build's tools/csharp.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[2]
PACKAGE = PROJECT / "client/csharp"


class Toolchain:
    def __init__(self, build, folder):
        self.tools = Path(build) / "tools/csharp"
        self.root = self.tools / "dotnet/lib/dotnet"
        self.folder = Path(folder)
        self.env = {
            **os.environ,
            "LD_LIBRARY_PATH": str(Path(build) / "lib"),
            "MONO_PATH": str(self.tools / "mono"),
            "DOTNET_ROOT": str(self.root),
            "DOTNET_CLI_HOME": str(folder),
            "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
            "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
            "DOTNET_NOLOGO": "1",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        }

    def has(self, runtime):
        if runtime == "mono":
            return shutil.which("mono") and (self.tools / "mono/netstandard.dll").exists()
        return (self.root / "dotnet").exists()

    def call(self, *words):
        done = subprocess.run([*map(str, words)], env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def dotnet(self, *words):
        return self.call(self.root / "dotnet", *words)

    def compile(self, name, *sources):
        """Makes NAME, a .dll or an .exe. Every warning is an error. All but the wrapper refer to it."""
        (compiler,) = self.root.glob("sdk/*/Roslyn/bincore/csc.dll")
        references = [*self.root.glob("packs/NETStandard.Library.Ref/2.1.0/ref/*/netstandard.dll")]
        references += [] if name == "Trackd.dll" else [self.folder / "Trackd.dll"]
        made = self.folder / name
        self.dotnet(
            compiler,
            *"-nologo -langversion:9 -optimize -warn:9 -warnaserror".split(),
            *["-unsafe"] * (name == "Trackd.dll"),
            "-target:" + ("library" if name.endswith(".dll") else "exe"),
            f"-out:{made}",
            *(f"-reference:{one}" for one in references),
            *sources,
        )
        framework = {"name": "Microsoft.NETCore.App", "version": "8.0.0"}
        made.with_suffix(".runtimeconfig.json").write_text(
            json.dumps({"runtimeOptions": {"framework": framework}})
        )
        return made

    def compile_wrapper(self):
        return self.compile("Trackd.dll", *PACKAGE.glob("Runtime/*.cs"))

    def write_columns(self):
        """Writes a class that sets a column of Batch or Answers by its name in a recording."""
        bindings = (PACKAGE / "Runtime/Bindings.g.cs").read_text()
        text = "using Trackd;\nstatic class Columns {\n"
        for struct, body in re.findall(r"ref partial struct (\w+) \{(.*?)\}", bindings, re.S):
            text += f"public static void Set(ref {struct} to, Record from) {{\n"
            text += 'switch (from.Name.Replace("bodies", "").Replace(".", "").Replace("_", "")) {\n'
            for element, name in re.findall(r"Span<(\w+)> (\w+);", body):
                text += f'case "{(struct + name).lower()}": to.{name} = from.As<{element}>(); break;\n'
            text += "default: throw new System.Exception(from.Name);\n}}\n"
        (self.folder / "Columns.cs").write_text(text + "}\n")
        return self.folder / "Columns.cs"

    def run(self, runtime, program, *arguments):
        return self.call("mono" if runtime == "mono" else self.root / "dotnet", program, *arguments)


def run_bench(build, runtime, folder):
    """Becomes Bench.cs on that runtime."""
    tools = Toolchain(build, folder)
    tools.compile_wrapper()
    program = tools.compile("Bench.exe", HERE / "Bench.cs")
    runner = "mono" if runtime == "mono" else tools.root / "dotnet"
    os.execvpe(runner, [runner, program, folder], tools.env)


if __name__ == "__main__":
    run_bench(*sys.argv[1:])
