"""Reads the manual, the output of -h and the completions' table, for manual.bats. Needs only the standard library.

manual.py CHECK prints each disagreement, and fails if there is one.
manual.py examples man|help prints where each example stands and then its code, each ended by NUL.
"""

import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

MAN = Path(__file__).resolve().parent.parent / "man"
ESCAPES = {r"\&": "", r"\e": "\\", r"\-": "-", r"\(aq": "'", r"\(dq": '"'}
MACRO = r"[A-Z][a-z]{1,2}"
# What a page's margins leave. A longer Dl is wrapped, and then pastes as two commands.
EXAMPLE_COLUMNS = 67


@cache
def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@cache
def completions() -> dict[str, list[str]]:
    """The words that may follow "gpuimg", "COMMAND" or "COMMAND KIND"."""
    words: dict[str, list[str]] = {}
    for row in shlex.split(output_of("completion-table").replace("\\\n", "")):
        stage, word, *_ = row.split("\t")
        words.setdefault(stage, []).append(word)
    return words


def commands() -> list[str]:
    return completions()["gpuimg"]


def kinds(command: str) -> list[str]:
    """A command without kinds has the one kind ""."""
    return [word for word in completions()[command] if not word.startswith("-")] or [""]


def stages() -> list[tuple[str, str]]:
    return [(command, kind) for command in commands() for kind in kinds(command)]


def help_of(stage: str) -> str:
    return output_of("gpuimg", *stage.split(), "-h")


def listed(text: str) -> set[str]:
    return set(re.findall(r"^  (-\w) ", text, re.MULTILINE))


def common_options() -> set[str]:
    return listed("".join(help_of(command).partition("\nCommon options:")[2] for command in commands()))


def options(command: str, kind: str) -> set[str]:
    return set(completions()[f"{command} {kind}".strip()])


def page(command: str) -> str:
    return (MAN / f"gpuimg-{command}.1" if command else MAN / "gpuimg.1").read_text()


def section(text: str, title: str) -> str:
    return text.partition(f"\n.Sh {title}\n")[2].partition("\n.Sh ")[0]


def flags(text: str, start: str = ".") -> set[str]:
    """What Fl marks, on the lines that begin with `start`. It holds up to the next macro, and `Fl ab` is -a and -b."""
    found = set()
    for line in text.splitlines():
        macro = ""
        for word in line[1:].split() if line.startswith(start) else []:
            if re.fullmatch(MACRO, word):
                macro = word
            elif macro == "Fl" and word.isalnum():
                found |= {f"-{letter}" for letter in word}
    return found


def synopses(command: str) -> Iterator[tuple[str, set[str]]]:
    """Each kind of each form in the SYNOPSIS, with that form's options."""
    for form in section(page(command), "SYNOPSIS").split(f".Nm gpuimg Cm {command}")[1:]:
        for kind in re.findall(r"\w+", form.partition("\n")[0]) or [""]:
            yield kind, flags(form)


def description(command: str, kind: str) -> str:
    """Without the subsections that are headed by other kinds."""
    text, *subsections = section(page(command), "DESCRIPTION").split("\n.Ss ")
    for subsection in subsections:
        heading = set(subsection.partition("\n")[0].split(", "))
        if kind in heading or heading.isdisjoint(kinds(command)):
            text += "\n" + subsection
    return text


def lacks(place: str, names: set[str]) -> Iterator[str]:
    return (f"{place} lacks {name}" for name in sorted(names))


def invents(place: str, names: set[str]) -> Iterator[str]:
    return (f"{place} has {name}, which does not exist" for name in sorted(names))


def differs(place: str, got: set[str], want: set[str]) -> Iterator[str]:
    yield from lacks(place, want - got)
    yield from invents(place, got - want)


def check_commands() -> Iterator[str]:
    want = set(commands())
    yield from differs("man/", {path.stem.removeprefix("gpuimg-") for path in MAN.glob("gpuimg-*.1")}, want)
    yield from differs("gpuimg.1", set(re.findall(r"^\.It Xr gpuimg-(\S+) 1$", page(""), re.MULTILINE)), want)
    overview = help_of("").partition("\nCommands:")[2].partition("\n\n")[0]
    yield from differs("gpuimg -h", set(re.findall(r"^  (\w+)", overview, re.MULTILINE)), want)
    for command in commands():
        yield from differs(f"gpuimg-{command}.1", {kind for kind, _ in synopses(command)}, set(kinds(command)))


def check_help() -> Iterator[str]:
    for command, kind in stages():
        text, want = help_of(f"{command} {kind}"), options(command, kind)
        if "\nCommon options:" not in text:  # it runs no batch, and its help shows only its own options
            want -= common_options()
        yield from differs(f"gpuimg {command} {kind} -h", listed(text), want)


def check_pages() -> Iterator[str]:
    common = common_options()
    yield from differs("gpuimg.1", flags(page(""), ".It"), common)
    yield from invents("gpuimg.1", flags(page("")) - common)
    for command, kind in stages():
        place, every = f"gpuimg-{command}.1 {kind}".strip(), options(command, kind)
        shown = {flag for name, form in synopses(command) if name == kind for flag in form}
        yield from lacks(f"{place}: the synopsis", every - common - shown)
        yield from invents(f"{place}: the synopsis", shown - every)
        yield from lacks(f"{place}: the description", every - common - flags(description(command, kind)))
    for command in commands():
        every = {flag for kind in kinds(command) for flag in options(command, kind)}
        # Prose may name a common option of other commands; an entry may not.
        yield from invents(f"gpuimg-{command}.1", (flags(page(command), ".It") | flags(page(command)) - common) - every)


def check_references() -> Iterator[str]:
    pages = {path.name: path.read_text() for path in sorted(MAN.iterdir())}
    named = {
        name: {".".join(target) for target in re.findall(r"\bXr (gpuimg\S*) (\d)", text)}
        for name, text in pages.items()
    }
    for name, targets in named.items():
        yield from invents(name, targets - set(pages))
    yield from lacks("gpuimg.1", set(pages) - named["gpuimg.1"] - {"gpuimg.1"})


def printed(text: str) -> str:
    """An escape that is not in the table is an error."""
    return re.sub(r"\\(\(..|.)", lambda escape: ESCAPES[escape[0]], text)


def man_examples(command: str) -> Iterator[str]:
    pattern = r"^\.Dl ([^\n]*)|^\.Bd -literal[^\n]*\n(.*?)\n\.Ed$"
    for line, block in re.findall(pattern, section(page(command), "EXAMPLES"), re.MULTILINE | re.DOTALL):
        for word in line.split():
            if re.fullmatch(rf'{MACRO}|[.,:;?!()\[\]]|".*', word):
                sys.exit(f"Dl does not print {word} as it is written; put \\& before it in: {line}")
        code = printed(line or block)
        if max(map(len, code.splitlines())) > EXAMPLE_COLUMNS:
            sys.exit(f"too wide for a terminal of 80 columns; break it, in a Bd -literal: {code}")
        yield code


def help_examples(command: str) -> list[str]:
    """A line that is indented further goes on from the one before."""
    text = help_of(command).partition("\nExamples:")[2].partition("\n\n")[0]
    return re.split(r"\n  (?=\S)", text)[1:]


def print_examples(source: str) -> None:
    for command in ["", *commands()]:
        place = f"{source}-{command or 'gpuimg'}"
        examples = list({"man": man_examples, "help": help_examples}[source](command))
        if not examples:
            sys.exit(f"{place} has no example")
        for code in examples:
            print(place, code, sep="\0", end="\0")


def main() -> None:
    if sys.argv[1] == "examples":
        print_examples(sys.argv[2])
        return
    checks = {"commands": check_commands, "help": check_help, "pages": check_pages, "references": check_references}
    sys.exit("\n".join(checks[sys.argv[1]]()) or None)


if __name__ == "__main__":
    main()
