"""TypeScript types from Python's. To regenerate them: PYTHONPATH=tests python -m support.typescript

A file `*.gen.ts` in the front end names a module on its first line, and gets that module's structs.
`shared/protocol.gen.ts` gets the signature of every `@action` and the keys of every TypedDict named `*Views`.
"""

import inspect
import json
import os
import pkgutil
import re
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from types import UnionType
from typing import get_args, get_type_hints, is_typeddict

import msgspec
from msgspec import inspect as types

import lessonflow

FRONTEND = Path(__file__).parents[2] / "src/frontend"
PROTOCOL_PATH = FRONTEND / "shared/protocol.gen.ts"
_HEADER = "// Generated from {source} by tests/support/typescript.py. Do not edit.\n"
_PRIMITIVE_TYPES = {
    types.StrType: "string",
    types.DateTimeType: "string",
    types.IntType: "number",
    types.FloatType: "number",
    types.BoolType: "boolean",
    types.NoneType: "null",
    types.AnyType: "any",
    types.BytesType: "ArrayBuffer",
    types.MemoryViewType: "ArrayBuffer",
}


def _is_omissible(field):
    """Return whether `field` defaults to `msgspec.UNSET`, in which case its key is left out."""
    return not field.required and field.default is field.default_factory is msgspec.NODEFAULT


class _TypeScriptFile:
    """Formats types, and collects the classes that they reference. Those in `import_paths` are imported instead."""

    def __init__(self, import_paths=None):
        self.classes = {}
        self._import_paths = import_paths or {}

    def format_type(self, type_info):
        match type_info:
            case types.StructType(cls=cls) | types.TypedDictType(cls=cls):
                if cls in self._import_paths:
                    return f'import("{self._import_paths[cls]}").{cls.__name__}'
                self.classes.setdefault(cls, type_info)
                return cls.__name__
            case types.LiteralType(values=values):
                return " | ".join(map(json.dumps, values))
            case types.UnionType(types=options):
                return " | ".join(map(self.format_type, options))
            case types.TupleType(item_types=items):
                return f"[{', '.join(map(self.format_type, items))}]"
            case types.NamedTupleType(fields=fields):
                return f"[{', '.join(f'{field.name}: {self.format_type(field.type)}' for field in fields)}]"
            case types.CollectionType(item_type=item):
                return f"Array<{self.format_type(item)}>"
            case types.DictType(value_type=value):
                return f"Record<string, {self.format_type(value)}>"
        return _PRIMITIVE_TYPES[type(type_info)]

    def format_annotation(self, annotation):
        """An action that is also a public method can accept objects that JSON cannot carry, which are left out."""
        options = get_args(annotation) if isinstance(annotation, UnionType) else [annotation]
        type_infos = [info for info in types.multi_type_info(options) if not isinstance(info, types.CustomType)]
        assert type_infos, f"{annotation} has no TypeScript equivalent."
        return " | ".join(map(self.format_type, type_infos))

    def format_signature(self, method):
        annotations = get_type_hints(method)
        arguments = [
            f"{name}{'' if parameter.default is parameter.empty else '?'}: {self.format_annotation(annotations[name])}"
            for name, parameter in list(inspect.signature(method).parameters.items())[1:]
        ]
        return f"{{ args: [{', '.join(arguments)}]; result: {self.format_annotation(annotations['return'])} }}"

    def format_classes(self):
        blocks = []
        while len(blocks) < len(self.classes):  # Formatting a field can add a class.
            cls, type_info = list(self.classes.items())[len(blocks)]
            tag_field = getattr(type_info, "tag_field", None)
            members = {tag_field: json.dumps(type_info.tag)} if tag_field else {}
            for field in type_info.fields:
                members[field.encode_name + "?" * _is_omissible(field)] = self.format_type(field.type)
            blocks.append(_format_interface(cls.__name__, members.items()))
        return blocks


def _format_interface(name, members):
    return f"export interface {name} {{\n{''.join(f'  {key}: {value};\n' for key, value in members)}}}\n"


def _format_union_interface(name, types_by_key):
    """Several classes can declare one key, whose type is then the union of theirs."""
    members = ((key, " | ".join(sorted(types_by_key[key]))) for key in sorted(types_by_key))
    return _format_interface(name, members)


def _list_classes(module_name):
    members = vars(import_module(module_name)).values()
    return [member for member in members if isinstance(member, type) and member.__module__ == module_name]


def _generate_structs(module_name):
    """Return the TypeScript for the structs of `module_name`, and the classes that it exports."""
    file = _TypeScriptFile()
    for cls in _list_classes(module_name):
        if issubclass(cls, msgspec.Struct):
            file.format_annotation(cls)
    return "\n".join([_HEADER.format(source=module_name), *file.format_classes()]), file.classes


def _generate_protocol(import_paths):
    file, actions, views = _TypeScriptFile(import_paths), defaultdict(set), defaultdict(set)
    module_names = [module.name for module in pkgutil.walk_packages(lessonflow.__path__, "lessonflow.")]
    for cls in (cls for name in module_names if not name.endswith("__main__") for cls in _list_classes(name)):
        if is_typeddict(cls) and cls.__name__.endswith("Views"):
            for name, annotation in get_type_hints(cls).items():
                views[name].add(file.format_annotation(annotation))
        for name, member in vars(cls).items():
            if inspect.isfunction(member) and getattr(member, "is_action", False):
                actions[name].add(file.format_signature(member))
    blocks = [_format_union_interface("ActionMap", actions), _format_union_interface("ViewMap", views)]
    return "\n".join([_HEADER.format(source="every action and view"), *blocks, *sorted(file.format_classes())])


def generate_all_files():
    """Return the expected text of each generated file, by path."""
    texts, import_paths = {}, {}
    for path in sorted(FRONTEND.glob("*/**/*.gen.ts")):
        if "node_modules" in path.parts or path == PROTOCOL_PATH:
            continue
        module_name = re.search(r"lessonflow[\w.]+", path.read_text())[0]
        texts[path], classes = _generate_structs(module_name)
        import_path = Path(os.path.relpath(path.with_suffix(""), PROTOCOL_PATH.parent)).as_posix()
        import_paths |= {cls: import_path for cls in classes if cls.__module__ == module_name}
    return texts | {PROTOCOL_PATH: _generate_protocol(import_paths)}


if __name__ == "__main__":
    for path, text in generate_all_files().items():
        path.write_text(text)
