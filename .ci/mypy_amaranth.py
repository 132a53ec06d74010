"""Mypy plugin for three Amaranth behaviours that the amaranth-stubs package cannot express."""

from mypy.nodes import ARG_POS, Argument, Var
from mypy.plugin import Plugin
from mypy.plugins.common import add_method_to_class
from mypy.types import AnyType, Instance, TypeOfAny, get_proper_type

ANY = AnyType(TypeOfAny.explicit)


def allow_dynamic_ports(context):
    """Add `__getattr__` to a component, whose ports are created from its signature at run time."""
    str_type = context.api.named_type("builtins.str")
    name = Argument(Var("name", str_type), str_type, None, ARG_POS)
    add_method_to_class(context.api, context.cls, "__getattr__", [name], ANY)


def infer_memory_type(context):
    """Return `Memory[Any, Any]`. Mypy cannot infer the type arguments, and would require annotations."""
    return context.default_return_type.copy_modified(args=[ANY, ANY])


class AmaranthPlugin(Plugin):
    def get_base_class_hook(self, fullname):
        return allow_dynamic_ports if fullname == "amaranth.lib.wiring.Component" else None

    def get_function_hook(self, fullname):
        hooks = {
            "amaranth.hdl._ast.Signal": self.infer_signal_type,
            "amaranth.lib.memory.Memory": infer_memory_type,
        }
        return hooks.get(fullname)

    def infer_signal_type(self, context):
        """Return `View` for `Signal(layout)`. Amaranth does this in a metaclass, which mypy ignores."""
        shape = get_proper_type(next(iter(context.arg_types[0]), None))
        if isinstance(shape, Instance) and shape.type.has_base("amaranth.lib.data.Layout"):
            return Instance(self.lookup_fully_qualified("amaranth.lib.data.View").node, [ANY])
        return context.default_return_type


def plugin(version):
    return AmaranthPlugin
