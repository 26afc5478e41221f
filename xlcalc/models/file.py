"""The model file: versioned JSON, checked in full when it is opened."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from xlcalc.core.files import PathLike, replacing
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.units import UNITS, Unit, plain_unit
from xlcalc.models import validity
from xlcalc.models.entries import INPUT_KEYS, KINDS, checksum, keys_of
from xlcalc.models.model import MOST_CHOICES, MOST_PARTS, Model, Range
from xlcalc.models.parts import Part
from xlcalc.models.validity import ModelError, require

FORMAT = 1
SUFFIX = ".xlmodel"
LARGEST_FILE_BYTES = 50_000_000

_BLANKS = {blank.name.lower(): blank for blank in Blank}


def save_model(model: Model, path: PathLike) -> None:
    content = dumps(model).encode()
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def load_model(path: PathLike) -> Model:
    try:
        with Path(path).open("rb") as file:
            content = file.read(LARGEST_FILE_BYTES + 1)
    except OSError as error:
        raise ModelError(f"Cannot read the model file {path}: {error.strerror}.") from error
    return loads(content, str(path))


def dumps(model: Model) -> str:
    """One line for each entry and each part, with the provenance first."""
    content = model.content
    parts = ",\n  ".join(map(json.dumps, content["parts"]))
    entries = {"xlmodel": FORMAT, "sha256": checksum(content), **content}
    lines = [f" {json.dumps(key)}: {json.dumps(value)}," for key, value in entries.items() if key != "parts"]
    text = "\n".join(["{", *lines, f' "parts": [\n  {parts}\n ]', "}\n"])
    require(
        len(text) <= LARGEST_FILE_BYTES,
        f"The model is over the limit of {LARGEST_FILE_BYTES:,} bytes. Fit fewer or smaller trees.",
    )
    return text


def loads(text: str | bytes, origin: str = "This text") -> Model:
    require(len(text) <= LARGEST_FILE_BYTES, f"{origin} is over the limit of {LARGEST_FILE_BYTES:,} bytes.")
    remedy = "Use a fresh copy, or make it again with `xlcalc fit`."
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{origin} is not a model file, or it is cut short. {remedy}") from error
    require(isinstance(content, dict) and "xlmodel" in content, f"{origin} is not a model file. {remedy}")
    version, stated = content.pop("xlmodel"), content.pop("sha256", None)
    require(
        type(version) is int and version == FORMAT,
        f"{origin} is not in model format {FORMAT}. A newer xlcalc may read it.",
    )
    try:
        model = _model(content)
        require(stated == checksum(content), "it was changed after it was made")
    except ModelError as error:
        raise ModelError(f"{origin} is a damaged model file: {error}. {remedy}") from error
    return model


def _exactly(entry: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    require(isinstance(entry, dict) and set(entry) == set(keys), f"the entries must be {', '.join(keys)}")
    return entry


def _each(entries: Any, what: str, read: Callable[[Any], Any]) -> list[Any]:
    require(isinstance(entries, list), f"the {what}s must be a list")
    require(len(entries) <= MOST_PARTS, f"there are more than {MOST_PARTS:,} {what}s")
    items = []
    for number, entry in enumerate(entries, start=1):
        try:
            items.append(read(entry))
        except ModelError as error:
            raise ModelError(f"in {what} {number}, {error}") from error
    return items


def _model(content: dict[str, Any]) -> Model:
    entries = dict(_exactly(content, keys_of(Model)))
    entries["parts"] = _each(content["parts"], "part", _part)
    entries["inputs"] = _each(content["inputs"], "input", _input)
    entries["ranges"] = _each(
        content["ranges"], "range", lambda span: Range(**_exactly(span, keys_of(Range)))
    )
    return Model(**entries)


def _part(entry: Any) -> Part:
    kind = KINDS[validity.one_of(validity.mapping(entry, "a part").get("kind"), "its kind", KINDS)]
    _exactly(entry, ("kind", *keys_of(kind)))
    return kind(**{key: entry[key] for key in keys_of(kind)})


def _input(entry: Any) -> Input:
    entries = dict(_exactly(entry, INPUT_KEYS))
    entries["blank"] = _BLANKS[validity.one_of(entry["blank"], "blank", _BLANKS)]
    if entry["unit"] is not None:
        entries["unit"] = _unit(validity.texts(entry["unit"], "its unit", validity.NAME_CHARACTERS))
    if entry["limits"] is not None:
        entries["limits"] = tuple(validity.numbers(entry["limits"], "its limits", 2).tolist())
    if entry["choices"] is not None:
        choices = validity.mapping(entry["choices"], "its choices", MOST_CHOICES)
        entries["choices"] = {
            choice: validity.texts(others, "spellings") for choice, others in choices.items()
        }
    return Input(**entries)


def _unit(words: tuple[str, ...]) -> Unit:
    require(len(words) == 2, "its unit must be a family and a symbol")
    for unit in UNITS:
        if (unit.family, unit.symbol) == words:
            return unit
    # Otherwise it would convert to the known units of that family by a factor that nobody gave.
    require(all(unit.family != words[1] for unit in UNITS), "its unit is unknown")
    return plain_unit(words[1])
