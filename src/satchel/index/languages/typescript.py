"""TypeScript, which is read as JavaScript with a few more kinds of definition."""

from msgspec.structs import replace

from satchel.index import language
from satchel.index.languages import javascript


def grammar(suffix: str) -> object:
    import tree_sitter_typescript as typescript

    return typescript.language_tsx() if suffix == "tsx" else typescript.language_typescript()


LANGUAGE = replace(
    javascript.LANGUAGE,
    grammar=grammar,
    rules={
        **javascript.LANGUAGE.rules,
        "abstract_class_declaration": language.CLASS,
        "internal_module": language.CLASS,
        "module": lambda node: language.DefinitionNode(
            "", "class", node.child_by_field_name("body"), members=True
        ),
        "function_signature": language.FUNCTION,
        "method_signature": language.FUNCTION,
        "abstract_method_signature": language.FUNCTION,
        "public_field_definition": javascript.member,
        "interface_declaration": language.TYPE,
        "type_alias_declaration": language.TYPE,
        "enum_declaration": language.TYPE,
    },
    wrappers={*javascript.LANGUAGE.wrappers, "ambient_declaration"},
)
