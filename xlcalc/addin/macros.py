"""The add-in's VBA: the fixed modules in vba/, and a wrapper with its help for each function."""

import re
from collections.abc import Iterator, Sequence
from importlib import resources
from string import Template

from xlcalc.addin import names, settings
from xlcalc.addin.functions.declaration import CATEGORY, NOT_AVAILABLE, PREFIX, REFUSED, Failure, Function
from xlcalc.addin.functions.ranges import WHOLE_LINE

_NAMES_IN_A_LINE = 6  # VBA allows 1,023 characters a line, and 24 continuations


class _Source(Template):
    delimiter = "@"  # VBA has its own uses for $ and {


def modules(functions: Sequence[Function]) -> dict[str, str]:
    """Each module's source, by name."""
    if faults := list(names.faults(functions)):
        raise ValueError("; ".join(faults))
    blanks = {
        "whole_line": WHOLE_LINE,
        "refused": REFUSED,
        "not_available": NOT_AVAILABLE,
        "as_message": int(Failure.MESSAGE),
        "as_error_and_message": int(Failure.ERROR_AND_MESSAGE),
        "dll_32": settings.dll_name(32),
        "dll_64": settings.dll_name(64),
        "dll_key": settings.DLL_FOLDER,
        "interpreter_key": settings.INTERPRETER,
        "serve": literal(settings.SERVE),
        "application": settings.APPLICATION,
        "section": settings.SECTION,
        "udf_module": settings.UDF_MODULE,
    }
    files = sorted((resources.files("xlcalc.addin") / "vba").iterdir(), key=lambda file: file.name)
    sources = {file.name.split(".")[0]: _Source(file.read_text("ascii")).substitute(blanks) for file in files}
    sources["XlcalcFunctions"] = "\n".join(["Option Explicit", *map(_wrapper, functions)])
    sources["XlcalcWizard"] = "\n".join(_wizard(functions))
    return {name: "\r\n".join(source.splitlines()) + "\r\n" for name, source in sources.items()}


def _wrapper(function: Function) -> str:
    name = PREFIX + function.name
    arguments = [argument.name for argument in function.arguments]
    declared = [
        f"{'' if place < function.leading else 'Optional '}{argument} As Variant"
        for place, argument in enumerate(arguments)
    ]
    return (
        f"\nPublic Function {name}({_listed(declared)}) As Variant\n"
        f'    {name} = XlcalcCall("{name}", {int(function.failure)}, Array({_listed(arguments)}))\n'
        "End Function"
    )


def _listed(items: Sequence[str]) -> str:
    lines = (items[start : start + _NAMES_IN_A_LINE] for start in range(0, len(items), _NAMES_IN_A_LINE))
    return ", _\n        ".join(map(", ".join, lines))


def _wizard(functions: Sequence[Function]) -> Iterator[str]:
    """A procedure for each function, since one may not pass 64 kB."""
    yield "Option Explicit\nOption Private Module\n\nPublic Sub XlcalcDescribeAll()"
    yield from (f"    Describe_{function.name}" for function in functions)
    yield "End Sub"
    for function in functions:
        yield f"\nPrivate Sub Describe_{function.name}()"
        yield f"    Dim texts(1 To {len(function.arguments)}) As String"
        for place, argument in enumerate(function.arguments, start=1):
            yield f"    texts({place}) = {literal(argument.help)}"
        yield "    Application.MacroOptions _"
        yield f"""        Macro:="'" & ThisWorkbook.Name & "'!{PREFIX}{function.name}", _"""
        yield f"        Description:={literal(function.help)}, _"
        yield f'        Category:="{CATEGORY}", ArgumentDescriptions:=texts'
        yield "End Sub"


def literal(text: str) -> str:
    """In ASCII, so that it reads the same under any code page."""
    quoted = '"' + text.replace('"', '""') + '"'
    return re.sub(r"[^ -~]", lambda letter: f'" & ChrW({ord(letter[0])}) & "', quoted)
