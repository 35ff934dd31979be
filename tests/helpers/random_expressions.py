"""Expressions as text, with brackets left to chance, so that precedence is tested too."""

PYTHON = ["+", "-", "*", "//", "%", "<", "<=", ">", ">=", "==", "!=", "and", "or"]
JAVASCRIPT = ["+", "-", "*", "%", "<", "<=", ">", ">=", "===", "!==", "&&", "||"]


def expression(rng, language, depth=3, *, floats=False):
    is_python = language == "python"
    if depth == 0 or rng.random() < 0.15:
        numbers = ["0", "1", "2", "3", *["0.5", "0.1", "1e300", "4294967296"] * floats]
        truths = ["True", "False"] if is_python else ["true", "false"]
        return rng.choice(rng.choice([["a", "b", "p"], ["a", "b"], numbers, numbers + truths]))

    def part():
        text = expression(rng, language, depth - 1, floats=floats)
        return f"({text})" if rng.random() < 0.6 else text

    if rng.random() < 0.15:
        return rng.choice([f"- {part()}", f"(not {part()})" if is_python else f"! {part()}"])
    if rng.random() < 0.05:
        return f"(({part()}) ** {rng.choice('0123')})"
    operators = (PYTHON if is_python else JAVASCRIPT) + ["+", "-", "*", "%"] + ["/"] * floats
    return f"{part()} {rng.choice(operators)} {part()}"


def changed(rng, text):
    """Nearly the same, so that many pairs agree."""
    words = text.split(" ")
    index = rng.randrange(len(words))
    swaps = {"+": "-", "<": "<=", "a": "b", "1": "0", "and": "or", "&&": "||", "%": "*", ">": ">="}
    words[index] = swaps.get(words[index], words[index])
    return rng.choice(["{}", "{}", "({}) * 1", "({}) + 0 * (a % b)"]).format(" ".join(words))
