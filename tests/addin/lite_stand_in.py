"""Runs main.py as xlwings Lite would, and prints the results of the calls in calls.json.

Lite's own decorators need a licence key outside Lite, so these stand in for them.
"""

import json
import runpy
import sys
import types
from pathlib import Path

declared = {}


def func(function):
    return function


def arg(name, **options):
    def declare(function):
        assert options["ndim"] == 2 and options["err_to_str"] and not function.__annotations__
        declared.setdefault(function.__name__, set()).add(name)
        return function

    return declare


def ret(convert):
    def declare(function):
        function.convert = convert
        return function

    return declare


def called(name, arguments, runtime="1.4"):
    return main[name].convert.write_value(main[name](*arguments), {"runtime": runtime})


sys.modules["xlwings"] = types.SimpleNamespace(func=func, arg=arg, ret=ret)
sys.modules["xlwings.conversion"] = types.SimpleNamespace(Converter=object)
runpy.run_path("main.py")
main = runpy.run_path("main.py")  # as after an edit
for name, arguments in declared.items():
    assert arguments == set(main[name].__code__.co_varnames)
results = [called(*call) for call in json.loads(Path("calls.json").read_text())]
print(json.dumps({"platform": sys.platform, "source": sys.modules["xlcalc"].__file__, "results": results}))
