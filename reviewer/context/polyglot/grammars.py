"""A row for each language: the names that its tree-sitter grammar gives to the parts that matter here."""

from typing import NamedTuple


class Grammar(NamedTuple):
    """Lists are separated by spaces."""

    functions: str
    classes: str
    values: str  # Constants and fields; inside a function, local variables.
    locals: str  # Other nodes that bind names: parameters, loops, patterns.
    names: str  # Identifiers, with `this` and its like.
    lambdas: str = ""
    callbacks: str = ""  # Statements that are functions if they hand over a lambda: routes, tests.
    bases: str = ""
    preambles: str = "comment"  # What belongs to the definition below it.
    accessors: str = "."
    implicit_self: bool = False  # Whether a method reaches its siblings by their bare names.
    family: str = ""  # The endings of the files that can call into this language.


_JAVASCRIPT = Grammar(
    functions="function_declaration generator_function_declaration method_definition",
    classes="class_declaration",
    values="variable_declarator pair assignment_expression field_definition",
    locals="formal_parameters object_pattern array_pattern rest_pattern pair_pattern assignment_pattern "
    "object_assignment_pattern for_in_statement catch_clause",
    names="identifier property_identifier private_property_identifier shorthand_property_identifier this super",
    lambdas="arrow_function function_expression generator_function",
    callbacks="expression_statement export_statement",
    bases="class_heritage",
    preambles="comment decorator",
    accessors=". ?. !.",
    family=".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte",
)
_TYPESCRIPT = _JAVASCRIPT._replace(
    functions=f"{_JAVASCRIPT.functions} function_signature method_signature abstract_method_signature",
    classes="class_declaration abstract_class_declaration interface_declaration enum_declaration internal_module",
    values="variable_declarator pair assignment_expression public_field_definition property_signature "
    "type_alias_declaration",
    locals=f"{_JAVASCRIPT.locals} required_parameter optional_parameter type_parameter",
    names=f"{_JAVASCRIPT.names} type_identifier",
    bases="extends_clause extends_type_clause",
)
_C = Grammar(
    functions="function_definition preproc_function_def",
    classes="struct_specifier union_specifier enum_specifier",
    values="declaration field_declaration preproc_def type_definition",
    locals="parameter_declaration",
    names="identifier field_identifier type_identifier",
    accessors=". ->",
    family=".c .h .cc .cpp .cxx .hh .hpp .hxx",
)

GRAMMARS = {
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "vue": _TYPESCRIPT,
    "svelte": _TYPESCRIPT,
    "go": Grammar(
        functions="function_declaration method_declaration method_elem",
        classes="type_spec type_alias",
        values="const_spec var_spec field_declaration",
        locals="parameter_declaration variadic_parameter_declaration short_var_declaration range_clause",
        names="identifier field_identifier type_identifier package_identifier",
        lambdas="func_literal",
        family=".go",
    ),
    "java": Grammar(
        functions="method_declaration constructor_declaration compact_constructor_declaration",
        classes="class_declaration interface_declaration enum_declaration record_declaration",
        values="variable_declarator",
        locals="formal_parameter catch_formal_parameter enhanced_for_statement inferred_parameters resource",
        names="identifier type_identifier this super",
        lambdas="lambda_expression",
        bases="superclass super_interfaces",
        preambles="line_comment block_comment",
        accessors=". ::",
        implicit_self=True,
        family=".java .kt",
    ),
    "kotlin": Grammar(
        functions="function_declaration secondary_constructor anonymous_initializer",
        classes="class_declaration object_declaration",
        values="property_declaration class_parameter",
        locals="parameter variable_declaration",
        names="simple_identifier type_identifier this_expression super_expression",
        lambdas="lambda_literal",
        bases="delegation_specifier",
        preambles="line_comment multiline_comment",
        accessors=". ?. !!. ::",
        implicit_self=True,
        family=".kt .kts .java",
    ),
    "rust": Grammar(
        functions="function_item function_signature_item macro_definition",
        classes="struct_item enum_item trait_item impl_item mod_item",
        values="const_item static_item type_item field_declaration",
        locals="parameter let_declaration for_expression closure_parameters tuple_pattern",
        names="identifier field_identifier type_identifier self",
        lambdas="closure_expression",
        preambles="line_comment block_comment attribute_item",
        accessors=". ::",
        family=".rs",
    ),
    "c": _C,
    "cpp": _C._replace(
        classes=f"{_C.classes} class_specifier",
        locals="parameter_declaration optional_parameter_declaration for_range_loop",
        names=f"{_C.names} namespace_identifier this",
        lambdas="lambda_expression",
        bases="base_class_clause",
        preambles="comment template_parameter_list",
        accessors=". -> ::",
        implicit_self=True,
    ),
    "csharp": Grammar(
        functions="method_declaration constructor_declaration destructor_declaration local_function_statement "
        "operator_declaration indexer_declaration",
        classes="class_declaration struct_declaration interface_declaration enum_declaration record_declaration",
        values="variable_declarator property_declaration",
        locals="parameter foreach_statement catch_declaration declaration_expression",
        names="identifier",
        lambdas="lambda_expression",
        bases="base_list",
        accessors=". ?. !.",
        implicit_self=True,
        family=".cs",
    ),
    "ruby": Grammar(
        functions="method singleton_method",
        classes="class module",
        values="assignment",
        locals="method_parameters block_parameters optional_parameter keyword_parameter",
        names="identifier constant self",
        lambdas="do_block block",
        callbacks="call",
        bases="superclass",
        accessors=". &. ::",
        implicit_self=True,
        family=".rb .rake",
    ),
    "php": Grammar(
        functions="function_definition method_declaration",
        classes="class_declaration interface_declaration trait_declaration enum_declaration",
        values="const_element property_element property_promotion_parameter",
        locals="simple_parameter assignment_expression",
        names="name variable_name relative_scope",
        lambdas="anonymous_function arrow_function",
        bases="base_clause use_declaration",
        accessors="-> ?-> ::",
        family=".php",
    ),
    "python": Grammar(
        functions="function_definition",
        classes="class_definition",
        values="assignment",
        locals="parameters typed_parameter default_parameter typed_default_parameter for_statement for_in_clause",
        names="identifier",
        lambdas="lambda",
        preambles="comment decorator",
        family=".py .pyi",
    ),
}
