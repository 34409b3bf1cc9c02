"""Splits a shell line into its commands, without mistaking quoted text for a command."""

import re
from dataclasses import dataclass, field

MAX_LINE_CHARS = 2_000_000
MAX_COMMANDS_IN_A_LINE = 20_000
MAX_HEREDOCS = 999

_HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]?\\?['"]?([A-Za-z_][\w-]{0,60})['"]?""")
_HEREDOC_MARK = re.compile(r"<<(\d{1,3})\b")
_TOKEN = re.compile(
    r"""#[^\n]*+|&&|\|\||[\d&]?>[>|&]?|<+\d*|[;|&()\n]"""
    r"""|(?:[^\s;&|<>()'"\\]++|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?|\\.)++""",
    re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*+)'?|"((?:[^"\\]++|\\.)*+)"?""", re.DOTALL)
_REDIRECT = re.compile(r"[\d&]?>[>|&]?|<+")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SEPARATORS = frozenset({"&&", "||", ";", "|", "&", "(", ")", "\n"})
_PREFIXES = frozenset(
    {"!", "$", "{", "}", "do", "done", "elif", "else", "env", "fi", "if", "nohup", "sudo", "then",
     "time", "timeout", "until", "while", "xargs", "npx", "rtk"}
)  # fmt: skip
_OPTIONS_BEFORE_A_VERB = frozenset({"-C", "-c", "-R", "--repo", "--git-dir", "--work-tree"})
_IF_DEPTH = {"then": 1, "elif": -1, "fi": -1}
_AND_THEN = ("&&", "\n")
AND_THEN = "\n&& "
"""Joins separately run commands into one line, so that exit code 0 means they all succeeded."""
SHELLS = frozenset({"bash", "sh", "zsh", "pwsh", "powershell"})


@dataclass(slots=True)
class Command:
    program: str = ""
    arguments: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    """Files that its standard output goes to."""
    hides_errors: bool = False
    """Whether its standard error is redirected to a file or discarded."""
    heredoc: str = ""
    then: str = ""
    """The operator that joins it to the next command."""
    is_conditional: bool = False
    """Whether it is inside a branch of an `if`, and so may never have run."""

    def verb(self, length: int) -> str:
        """The program with its first subcommands: `git commit`, `gh pr create`."""
        return " ".join([self.program, *self.arguments[:length]])

    def has(self, *options: str) -> bool:
        return any(argument.partition("=")[0] in options for argument in self.arguments)


def split_commands(line: str, *, nested: bool = False) -> list[Command]:
    line, heredocs = _without_heredocs(line) if "<<" in line else (line, [])
    commands: list[Command] = []
    command, redirect, open_ifs = Command(), "", 0
    for token in _TOKEN.findall(line[:MAX_LINE_CHARS].replace("\\\n", " ")):
        if token in _SEPARATORS:
            if command.program or command.targets:
                command.then = token
                commands.append(command)
                command = Command()
            elif commands and (commands[-1].then == ")" or (token, commands[-1].then) == _AND_THEN):
                commands[-1].then = token
            continue
        if token[0] == "#":
            continue
        if heredocs and (mark := _HEREDOC_MARK.search(token)) and int(mark[1]) < len(heredocs):
            command.heredoc = heredocs[int(mark[1])]
        if len(token) < 4 and _REDIRECT.fullmatch(token):
            redirect = token
            continue
        word = _unquoted(token) if "'" in token or '"' in token else token
        if redirect:
            if redirect in (">", ">>", "1>", "1>>", ">|"):
                command.targets.append(word)
            command.hides_errors |= redirect in ("2>", "2>>", "&>", "&>>") or (
                redirect == "2>&" and bool(command.targets)
            )
            redirect = ""
        elif command.program:
            command.arguments.append(word)
        elif not _comes_before_a_program(word):
            command.program, command.is_conditional = program_name(word), open_ifs > 0
        elif word in _IF_DEPTH:
            open_ifs += _IF_DEPTH[word]
    if command.program or command.targets:
        commands.append(command)
    del commands[MAX_COMMANDS_IN_A_LINE:]
    return [inner for outer in commands for inner in _unwrapped(outer, nested)]


def opens_a_shell(line: str) -> bool:
    """Whether the line leaves a prompt at which commands can be typed."""
    last = split_commands(line, nested=True)[-1:]
    return any(each.program in (*SHELLS, "ssh", "tmux") or each.has(*SHELLS) for each in last)


def program_name(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def _comes_before_a_program(word: str) -> bool:
    return (
        word in _PREFIXES
        or word[:1] in "-0123456789"
        or ("=" in word and _ASSIGNMENT.match(word) is not None)
    )


def _unwrapped(command: Command, nested: bool) -> list[Command]:
    """The commands inside `bash -c`, or else the command itself.

    For `git` and `gh`, the options before the subcommand are removed.
    """
    arguments = command.arguments
    if command.program in ("git", "gh"):
        skip = 0
        while skip < len(arguments) and arguments[skip].startswith("-"):
            skip += 2 if arguments[skip] in _OPTIONS_BEFORE_A_VERB else 1
        del arguments[:skip]
    elif command.program in SHELLS and not nested:
        script = arguments[-1] if command.has("-c", "-lc", "-Command") else command.heredoc
        if inner := split_commands(script, nested=True):
            inner[-1].then = command.then
            for each in inner:
                each.is_conditional |= command.is_conditional
            return inner
    return [command]


def _unquoted(token: str) -> str:
    return _QUOTED.sub(lambda found: found[1] or (found[2] or "").replace('\\"', '"'), token)


def _without_heredocs(line: str) -> tuple[str, list[str]]:
    """The line with each here-document replaced by a marker `<<N`, and the list of their bodies."""
    kept: list[str] = []
    bodies: list[str] = []
    position = 0
    while len(bodies) < MAX_HEREDOCS and (found := _HEREDOC.search(line, position)):
        start = line.find("\n", found.end())
        closing = start >= 0 and re.compile(rf"\n[ \t]{{0,16}}{found[1]}(?![^\r\n)\"])").search(
            line, start
        )
        if not closing:
            break
        kept += [line[position : found.start()], f"<<{len(bodies)} ", line[found.end() : start]]
        bodies.append(line[start + 1 : closing.start()])
        position = closing.end()
    return "".join(kept) + line[position:], bodies
