"""How a spec's commands and files name a value that is filled in."""

import re

# A name in braces, or a doubled brace. A shell's ${name} is neither.
PLACEHOLDER = re.compile(r"\{\{|\}\}|(?<!\$)\{(\w+)\}")
