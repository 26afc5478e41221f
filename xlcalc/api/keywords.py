"""Messages are written for the command. A Python caller reads them with keywords in place of its flags."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import writing

_MAPPINGS = {
    "column": "columns",
    "unit": "units",
    "set": "values",
    "code": "codes",
    "lab-code": "lab_codes",
    "lab-column": "lab_columns",
    "transfusion-column": "transfusion_columns",
}
_QUOTED = r'"[^"]*"'
_WORD = r"[^\s,;()]*[^\s,;().:]"
# What follows a flag is its value only where it cannot be the sentence's next word.
_VALUE = rf"{_QUOTED}|(?:[A-Z]{{2,}}|\d|[\w-]+[/.]\w|cp\d)(?:{_WORD})?|(?:dmy|mdy|ymd|point|comma)\b"
_FLAG = re.compile(
    rf"`[^`]*`|“[^”]*”|(?<![\w-])--(?P<flag>[a-z][a-z-]*[a-z])"
    rf"(?: (?P<key>\w+)=(?P<entry>{_QUOTED}|{_WORD})| (?P<value>{_VALUE}))?"
)
_SUMMED = re.compile(rf'columns=\{{("\w+"): {_QUOTED}}}(?: columns=\{{\1: {_QUOTED}}})+')


def with_keywords(message: str) -> str:
    """Commands in backticks, and the user's own words in quotation marks, stay as they are."""
    return _SUMMED.sub(_one_list, _FLAG.sub(_keyword, message))


def _one_list(found: re.Match[str]) -> str:
    headers = re.findall(rf": ({_QUOTED})}}", found[0])
    return f"columns={{{found[1]}: [{', '.join(headers)}]}}"


def _keyword(found: re.Match[str]) -> str:
    flag = found["flag"]
    if flag is None:
        return found[0]
    if flag == "force":
        return "force=True"
    if flag == "ignore" and found["value"]:
        return f"ignore=[{_literal(found['value'])}]"
    keyword = _MAPPINGS.get(flag, {"from": "start", "to": "end"}.get(flag, flag.replace("-", "_")))
    if found["key"]:
        entry = _codes(found["entry"]) if flag == "code" else _literal(found["entry"])
        return f'{keyword}={{"{found["key"]}": {entry}}}'
    return f"{keyword}={_literal(found['value'])}" if found["value"] else f"`{keyword}`"


def _literal(text: str) -> str:
    return text if re.fullmatch(rf"{_QUOTED}|[\d.]+", text) else f'"{text}"'


def _codes(text: str) -> str:
    pairs = (pair.partition("=") for pair in text.strip('"').split(","))
    return "{" + ", ".join(f'"{code}": "{meaning}"' for code, _, meaning in pairs) + "}"


def speaking_python(function: Callable[..., Any]) -> Callable[..., Any]:
    """A public function: it takes `force=True` to replace any output, and its errors name keywords."""

    @wraps(function)
    def call(*arguments: Any, force: bool = False, **keywords: Any) -> Any:
        try:
            with writing(function.__name__, force=force):
                return function(*arguments, **keywords)
        except XlcalcError as error:
            error.args = (with_keywords(error.for_command),)
            raise

    return call
