"""Turns the text of a Code node into something to call."""

import ast
import functools

FILE = "workflow-code"
READ_FIELD = "__field__"


class FieldsFirst(ast.NodeTransformer):
    """Has `order.items` read a field of that name, while `order.items()` stays the method that every dict has."""

    def visit_Call(self, call):
        if not isinstance(call.func, ast.Attribute):
            return self.generic_visit(call)
        self.generic_visit(call.func)
        call.args, call.keywords = [self.visit(each) for each in call.args], [self.visit(each) for each in call.keywords]
        return call

    def visit_Attribute(self, node):
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load) or node.attr not in vars(dict):
            return node
        read = ast.Call(ast.Name(READ_FIELD, ast.Load()), [node.value, ast.Constant(node.attr)], [])
        return ast.copy_location(read, node)

    def visit_MatchValue(self, pattern):
        """A pattern cannot hold a call."""
        return pattern


def global_names(tree, given):
    """The names that the code treats as a script would: those that it is given, and those that a function calls global."""
    names, local = set(given), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Global):
            names.update(node.names)
        elif isinstance(node, ast.Nonlocal):
            local.update(node.names)
        elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            local.add(node.target.id)
    return sorted(names - local)


@functools.lru_cache(maxsize=200)
def compiled(source, given):
    """The code as the body of the function `main`, so that it can return."""
    tree = FieldsFirst().visit(ast.parse(source, FILE))
    module = ast.parse("async def main(): pass")
    names = global_names(tree, given)
    module.body[0].body += ([ast.Global(names)] if names else []) + tree.body
    return compile(ast.fix_missing_locations(module), FILE, "exec")
