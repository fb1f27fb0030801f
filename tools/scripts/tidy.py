"""Runs clang-tidy on all cores: tidy.py BUILD_FOLDER SOURCE...

Most of clang-tidy's time goes into the system headers, so the sources of one folder are checked
as one translation unit, which reads them once. Where file-local names clash in such a unit, the
sources that did not compile are checked again apart from the rest.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CONFIG = Path(__file__).resolve().parents[2] / ".clang-tidy"
# The compiler's own warnings are the build's business.
CLANG_TIDY = ["clang-tidy-16", "--quiet", f"--config-file={CONFIG}", "--extra-arg=-w", "--extra-arg=-ferror-limit=0"]
DIAGNOSTIC = re.compile(r"^(?=(?:\S.*: )?(?:error|warning): )", re.MULTILINE)


@dataclass(frozen=True)
class Diagnostic:
    text: str  # with its excerpt and its notes

    @property
    def file(self) -> Path:
        return Path(self.text.partition(":")[0])

    @property
    def is_compile_error(self) -> bool:
        return "[clang-diagnostic-error]" in self.text.partition("\n")[0]


def run_clang_tidy(*arguments: str | Path) -> list[Diagnostic]:
    process = subprocess.run([*CLANG_TIDY, *arguments], capture_output=True, text=True, errors="replace", check=False)
    found = [Diagnostic(text) for text in DIAGNOSTIC.split(process.stdout) if text]
    if process.returncode not in (0, 1) or (process.returncode == 1 and not found):
        found.append(Diagnostic(f"clang-tidy exited with {process.returncode}:\n{process.stderr}"))
    return found


def check_as_one(sources: Sequence[Path], flags: Sequence[str]) -> list[Diagnostic]:
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as unit:
        unit.writelines(f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n' for source in sources)
        unit.flush()
        found = run_clang_tidy(unit.name, "--", *flags)
    broken = {diagnostic.file for diagnostic in found if diagnostic.is_compile_error}
    if not broken or len(sources) == 1:
        return found
    if broken < set(sources):
        again = [source for source in sources if source in broken]
        return [diagnostic for diagnostic in found if diagnostic.file not in broken] + check_as_one(again, flags)
    # An error in a header does not say which source is to blame.
    middle = len(sources) // 2
    return check_as_one(sources[:middle], flags) + check_as_one(sources[middle:], flags)


def read_flags(build: Path) -> dict[Path, tuple[str, ...]]:
    """The compiler's flags for each source that CMake knows."""
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): shlex.split(entry["command"]) for entry in entries}
    return {source: tuple(words[1 : words.index("-o")]) for source, words in commands.items()}


def main(build: Path, sources: Sequence[Path]) -> int:
    flags = read_flags(build)
    units: dict[tuple[Path, tuple[str, ...]], list[Path]] = {}
    for source in sources:
        if source in flags:
            units.setdefault((source.parent, flags[source]), []).append(source)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        largest_first = sorted(units, key=lambda unit: -len(units[unit]))
        checks = [pool.submit(check_as_one, units[unit], unit[1]) for unit in largest_first]
        # For a source outside the build, clang-tidy borrows the flags of one nearby.
        checks += [pool.submit(run_clang_tidy, "-p", build, source) for source in sources if source not in flags]
        # A finding in a header comes from every unit that includes it.
        findings = dict.fromkeys(diagnostic.text for check in checks for diagnostic in check.result())
    print(*findings, f"clang-tidy: {len(findings)} findings in {len(sources)} sources", sep="")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(source).resolve() for source in sys.argv[2:]]))
