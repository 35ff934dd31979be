"""The exports of a JavaScript or TypeScript file, from its compiler's declarations."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...kinds.experiments import typescript
from .exports import Export

_MODIFIERS = re.compile(
    r"^(export |declare |abstract |readonly |public |function |const |let |var )+"
)
_CALLABLE = re.compile(r"([\w$ ]*?)(?:: )?(?:<[^(]*>)?\((.*?)\)(?:(?::| =>) ([^()]*|.*))?;")
_BLOCK = re.compile(r"(default )?(?:class|interface|enum|namespace) ?([\w$]*)[^{]*\{")


def read(path: str) -> dict[str, Export]:
    """Read a file's exports. Types that the compiler infers for JavaScript are no promise."""
    compiled, is_typed = typescript.compiled(path, Path(path).read_bytes()), path.endswith("ts")
    found: dict[str, Export] = {}
    for statement in re.split(r"\n(?=[^\s}])", compiled.declarations.strip()):
        first, *rest = (_MODIFIERS.sub("", line.strip()) for line in statement.split("\n"))
        if names := re.fullmatch(r"(?:type )?\{(.*)\}( from .*)?;", first):
            words = (each.split()[-1] for each in names[1].split(",") if each.strip())
            found |= {word: Export(word) for word in words if word not in found}
        elif block := _BLOCK.fullmatch(first):
            owner = block[2] or "default"
            found[owner] = Export(owner)
            members = (line for line in rest if not line.startswith(("private", "#", "_", "}")))
            found |= dict(_export(line, f"{owner}.", compiled.code, is_typed) for line in members)
        elif not first.startswith("import "):
            found |= dict([_export(" ".join([first, *rest]), "", compiled.code, is_typed)])
    return found


def _export(text: str, owner: str, code: str, is_typed: bool) -> tuple[str, Export]:
    if not (call := _CALLABLE.fullmatch(text)):
        name, _, kind = text.partition(" = ")[0].rstrip(";,").partition(":")
        return owner + name.rstrip("?"), Export(owner + text[:120], kind if is_typed else "")
    name, given = call[1].strip(), list(_split(call[2]))
    names = [re.split(r"[?:]", each)[0] for each in given]
    types = [f"{k} {each.partition(':')[2] if is_typed else ''}" for k, each in enumerate(given)]
    optional = [types[k] for k, each in enumerate(given) if re.match(r"\.|[\w$]+\?", each)]
    # Declarations leave defaults out, so those come from the code.
    word = re.escape(name.rpartition(" ")[2])
    written = re.search(rf"(?m)(?:function |const |^ +){word}(?: = )?\((.*)\) (?:=>|\{{)", code)
    defaults = [each.partition(" = ")[2] for each in _split(written[1])] if written else []
    optional += [f"{k} = {default}" for k, default in enumerate(defaults) if default]
    shown = f"{owner}{name}({written[1] if written and any(defaults) else call[2]})"
    returned = call[3] if is_typed and call[3] else ""
    if returned:
        shown += f": {returned}"
    return owner + name, Export(shown, returned, types, optional, names)


def _split(parameters: str) -> Iterator[str]:
    """Split parameters at the commas that are outside all brackets."""
    depth, start = 0, 0
    for match in re.finditer(r"=>|[][(){}<>,]", parameters + ","):
        depth += (match[0] in "([{<") - (match[0] in ")]}>")
        if match[0] == "," and not depth:
            yield from filter(None, [parameters[start : match.start()].strip()])
            start = match.end()
