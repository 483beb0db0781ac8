"""What docs/architecture.md promises of the whole source."""

import ast
import inspect
import re
from pathlib import Path

import deeplinear as dl

SOURCE = Path(dl.__file__).parent


def public_functions(module=dl, prefix=""):
    for name in module.__all__:
        member = getattr(module, name)
        if inspect.isfunction(member):
            yield prefix + name, member
        elif inspect.ismodule(member) and module is dl:
            yield from public_functions(member, f"{name}.")


def test_every_public_function_describes_its_arguments_and_result():
    lacking = {}
    for name, function in public_functions():
        text, signature = inspect.getdoc(function) or "", inspect.signature(function)
        wanted = [f"{parameter}:" for parameter in signature.parameters]
        wanted += ["Returns:"] * (signature.return_annotation is not None)
        if absent := [heading for heading in wanted if heading not in text]:
            lacking[name] = absent
    assert lacking == {}


def test_the_library_names_no_flag():
    # The page is read outside Python, and a declaration may name its own flag.
    exempt = ("cli", "reporting", "options", "__main__.py")
    named = [
        f"{path.relative_to(SOURCE)}:{node.lineno}"
        for path in SOURCE.rglob("*.py")
        if path.relative_to(SOURCE).parts[0] not in exempt
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and re.search(r"(?<![\w-])--[a-z]", str(node.value))
    ]
    assert named == []
