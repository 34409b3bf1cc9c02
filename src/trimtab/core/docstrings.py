"""The docstrings of a class's fields, which Python itself does not keep.

pydantic's `use_attribute_docstrings` would read them whenever the classes are imported, which more
than doubles the time to import the settings.
"""

import ast
import inspect
import sys
from itertools import pairwise


def field_docstrings(owner: type) -> dict[str, str]:
    module = ast.parse(inspect.getsource(sys.modules[owner.__module__]))
    [body] = (
        node.body
        for node in module.body
        if isinstance(node, ast.ClassDef) and node.name == owner.__name__
    )
    return {
        ast.unparse(field.target): inspect.cleandoc(ast.literal_eval(text.value))
        for field, text in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }
