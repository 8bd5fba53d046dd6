"""The outline of a Python file."""

import ast
from collections.abc import Iterator, Sequence

from reviewer.context.outline import Definition, Kind, Outline
from reviewer.domain import split_lines
from reviewer.domain.python_syntax import parse_python

Function = ast.FunctionDef | ast.AsyncFunctionDef
Named = Function | ast.ClassDef
_Assignment = ast.Assign | ast.AnnAssign | ast.AugAssign


class PythonOutline(Outline):
    def __init__(self, path: str, text: str, tree: ast.Module) -> None:
        super().__init__(path, text, _definitions(tree.body, split_lines(text), "", in_function=False))
        self.tree = tree


def python_outline(path: str, text: str) -> PythonOutline | None:
    # Python ends a line at a lone carriage return and git does not. It also refuses a NUL, even in a comment.
    tree = parse_python(text.replace("\r", " ").replace("\0", " "))
    try:
        return PythonOutline(path, text, tree) if tree else None
    except RecursionError:  # Each `elif` lies inside the one before it.
        return None


def last_line(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno


def blocks(node: ast.stmt) -> list[list[ast.stmt]]:
    """The bodies directly inside an `if`, a loop, a `try`, a `with` or a `match`."""
    if isinstance(node, ast.Match):
        return [case.body for case in node.cases]
    if not hasattr(node, "body"):
        return []
    handlers = (handler.body for handler in getattr(node, "handlers", ()))
    return list(filter(None, [node.body, *handlers, getattr(node, "orelse", []), getattr(node, "finalbody", [])]))


def _assigned(node: _Assignment) -> Iterator[ast.expr]:
    for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
        yield from getattr(target, "elts", [target])


def field_name(target: ast.expr) -> str | None:
    match target:
        case ast.Attribute(value=ast.Name(id="self"), attr=name):
            return name
    return None


def _definitions(body: Sequence[ast.stmt], lines: list[str], prefix: str, *, in_function: bool) -> Iterator[Definition]:
    for node in body:
        if isinstance(node, Named):
            yield _definition(node, lines, prefix)
            yield from _definitions(node.body, lines, f"{prefix}{node.name}.", in_function=isinstance(node, Function))
            continue
        if not in_function:
            yield Definition.plain("", "statement", node.lineno, last_line(node))
        for target in _assigned(node) if isinstance(node, _Assignment) else ():
            if isinstance(target, ast.Name) and not in_function:
                yield Definition.plain(prefix + target.id, "value", node.lineno, last_line(node))
            elif (field := field_name(target)) and prefix.count(".") > 1:
                yield Definition.plain(f"{prefix.rsplit('.', 2)[0]}.{field}", "value", node.lineno, last_line(node))
        for block in blocks(node):
            yield from _definitions(block, lines, prefix, in_function=in_function)


def _definition(node: Named, lines: list[str], prefix: str) -> Definition:
    start, first = first_line(node), node.body[0]
    indent = lines[node.lineno - 1][: node.col_offset]
    while start > 1 and lines[start - 2].startswith(f"{indent}#"):
        start -= 1
    shares_a_line = lines[first.lineno - 1][: first.col_offset].strip()
    signature_end = first.lineno if shares_a_line else max(node.lineno, first_line(first) - 1)
    while signature_end > node.lineno and lines[signature_end - 1].strip()[:1] in ("", "#"):
        signature_end -= 1
    docstring_end = last_line(first) if ast.get_docstring(node, clean=False) else signature_end
    kind: Kind = "class" if isinstance(node, ast.ClassDef) else "function"
    return Definition(prefix + node.name, kind, start, node.lineno, signature_end, docstring_end, last_line(node))


def first_line(node: ast.stmt) -> int:
    return node.decorator_list[0].lineno if isinstance(node, Named) and node.decorator_list else node.lineno
