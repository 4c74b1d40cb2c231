"""Programs in the pixel language (.ksn) and the array language (.m)."""

from __future__ import annotations

import difflib
import operator
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _channels, _core, _gpu, _program_tasks
from ._arrays import ELEMENTS, SAMPLES, Path, Stack
from ._gpu import GpuImage, Operand
from ._keywords import EmitOptions, ProgramOptions
from ._options import TABLES, documented, only
from ._plans import Out, Plan, kind_of, plain_kinds, rerun_plan, run_plan
from ._tasks import Client

_KEPT_PLANS = 8
_SETTINGS = frozenset(row.keyword for row in TABLES["program"] + TABLES["run"] + TABLES["context"])


class Parameter(NamedTuple):
    name: str
    value: float
    minimum: float
    maximum: float
    integer: bool


class Code(NamedTuple):
    text: str
    header: str | None  # for C


class Program:
    """A loaded program. It is compiled for each shape of input when it first meets it.

    Threads may call it at once, and it may be pickled. `name`, `inputs`, `outputs` and `parameters`
    describe it.
    """

    def __init__(
        self, path: bytes, text: bytes | None, values: dict[str, float], options: Mapping[str, Any]
    ) -> None:
        handle = _core.new_program(path, text, values, None, options)
        described = _core.describe_program(handle)
        self.name, inputs, outputs, parameters, self._text, _, images = described[:7]
        self._remembers, self._names_bands = described[7:]
        self._takes_image = dict(zip(inputs, map(bool, images), strict=True))
        self.inputs = tuple(inputs)
        self.outputs = tuple(outputs)
        self.parameters = {row[0]: Parameter(*row[:5]) for row in parameters}
        self._path = path
        self._options = options
        self._values = {name: parameter.value for name, parameter in self.parameters.items()}
        self._takes_arrays = not path.lower().endswith(b".ksn")
        self._fixed = frozenset[str]()  # the parameters that have turned out to be compiled in
        self._idle: dict[Hashable, list[Plan]] = {}
        self._usual: tuple[object, list[Plan]] = None, []  # the last plain call, and its idle plans

    def __reduce__(self) -> tuple[object, ...]:
        return Program, (self._path, self._text, self._values, self._options)

    def __repr__(self) -> str:
        values = (f"{name}={value:g}" for name, value in self._values.items())
        signature = ", ".join((*self.inputs, *values))
        return f"<kasane.Program {self.name}({signature}) -> {', '.join(self.outputs)}>"

    def _array(self, value: ArrayLike, name: str) -> Operand:
        if type(value) is GpuImage:
            return value
        array = np.asarray(value)
        dtype = array.dtype
        if dtype not in SAMPLES:
            dtype = dtype.newbyteorder("=")
            if not (self._takes_arrays and dtype in ELEMENTS):
                dtype = _arrays.sample_type(array, name)
        if array.ndim > 3 or array.size == 0:
            raise ValueError(f"{name} is empty or has over 3 axes: its shape is {array.shape}")
        return _arrays.packed(array, dtype)

    def _arrays(
        self,
        inputs: Sequence[ArrayLike],
        values: Mapping[str, float],
        options: Mapping[str, object],
    ) -> list[Operand]:
        names = [name for name in self.inputs if name not in values] if values else self.inputs
        if len(inputs) != len(names):
            expected = f"{len(names)} input(s) ({', '.join(names)})"
            raise TypeError(f"{self.name} takes {expected}, not {len(inputs)}")
        said = {**self._options, **options} if options else self._options
        return [
            _channels.declared(self._array(value, name), value, said)
            for value, name in zip(inputs, names, strict=True)
        ]

    def _sort(self, keywords: Mapping[str, Any]) -> tuple[dict[str, float], dict[str, Any]]:
        """Into the values of all parameters, and options."""
        values, options = self._values.copy(), {}
        for name, value in keywords.items():
            if name in values or name in self.inputs:
                if not isinstance(value, int | float) and np.ndim(value) > 0:
                    raise TypeError(f"{name} as a keyword must be a number; arrays go by position")
                if value is not None:
                    values[name] = float(value)
            elif name in _SETTINGS:
                options[name] = value
            else:
                close = difflib.get_close_matches(name, [*values, "out", *_SETTINGS], 1)
                hint = f"did you mean {close[0]!r}?" if close else f"it has {list(values)}"
                raise TypeError(f"{self.name} has no parameter {name!r}; {hint}")
        return values, options

    def _handle(self) -> _core.Handle:
        return _core.new_program(self._path, self._text, self._values, None, self._options)

    def _plan(
        self, arrays: list[Operand], values: dict[str, float], options: Mapping[str, Any]
    ) -> Plan:
        beside = _gpu.first(*arrays)
        options = {**self._options, **options}
        options.pop("missing", None)
        options = options if beside is None else _gpu.settings(beside, options)
        handle = _core.new_program(self._path, self._text, values, beside, options)
        types = _core.plan_program(handle, arrays)
        outputs = [(shape, ELEMENTS[kind]) for shape, kind, _ in types]
        self._fixed |= {row[0] for row in _core.describe_program(handle)[3] if row[5]}
        return Plan(handle, outputs, [found for *_, found in types], only("context", options))

    def _key(
        self, arrays: list[Operand], values: Mapping[str, float], options: Mapping[str, Any]
    ) -> Hashable:
        return (
            _core.generation(),
            *map(kind_of, arrays),
            *[(name, values.get(name)) for name in self._fixed],
            *options.items(),
        )

    def _keep(self, key: Hashable, plan: Plan) -> list[Plan]:
        """Each step on the dictionary is atomic, and losing a race only loses a plan."""
        plans = self._idle.pop(key, [])
        plans.append(plan)
        self._idle[key] = plans
        if len(self._idle) > _KEPT_PLANS:
            for oldest in list(self._idle)[:-_KEPT_PLANS]:
                self._idle.pop(oldest, None)
        return plans

    def __call__(
        self,
        /,
        *inputs: Stack,
        out: Out = None,
        client: Client | None = None,
        **keywords: Any,
    ) -> Any:
        """Runs the program, and returns its output or a tuple of them.

        A keyword sets a parameter, or any option of load(), for this call. Calls are independent:
        a program that remembers earlier frames takes a stack, or is run by stream().
        `missing` says what a masked pixel reads as: "nearest" or "stored".
        """
        kinds, plans = self._usual
        if not keywords and client is None and plain_kinds(inputs, out) == kinds:
            result = rerun_plan(plans, inputs, self._values, out)
            if result is not None:
                return result
        values, options = self._sort(keywords) if keywords else (self._values, keywords)
        said = {**self._options, **options} if options else self._options
        if (
            self._remembers
            and client is None
            and not (said.get("axes") or any(map(_program_tasks.has_frames, inputs)))
        ):
            raise TypeError(
                f"{self.name} uses previous(), but a call has no earlier frames: give the frames "
                'to its stream(), or call it on a stack of them with axes="TYX"'
            )
        if client is None and not self._needs_runner(inputs, out, values, said):
            try:
                return self._call_whole(inputs, out, values, options)
            except MemoryError:
                if not said.get("max_memory") or _gpu.first(*inputs):
                    raise
        return _program_tasks.run(self, inputs, out, values, said, client)

    def _needs_runner(
        self, inputs: Sequence[Any], out: Any, values: Mapping[str, float], said: Mapping[str, Any]
    ) -> bool:
        """Whole arrays have a plan that is kept, which saves far more than the call takes."""
        if said and (said.get("axes") or said.get("missing")):
            return True
        if out is not None and type(out) is not np.ndarray:
            outs = out if isinstance(out, tuple | list) else [out]
            if any(_arrays.is_path(each) or _arrays.is_lazy(each) for each in outs):
                return True
        for index, value in enumerate(inputs):
            if type(value) is not np.ndarray or value.shape[2:] > (_core.MAX_CHANNELS,):
                names = [name for name in self.inputs if name not in values]
                takes_image = index < len(names) and self._takes_image[names[index]]
                is_masked = _arrays.is_masked(value) and value.ndim > 1
                if is_masked or _program_tasks.is_stack(value, takes_image):
                    return True
        return False

    def _call_whole(
        self, inputs: Sequence[Any], out: Out, values: dict[str, float], options: Mapping[str, Any]
    ) -> Any:
        arrays = self._arrays(inputs, values, options)
        key = self._key(arrays, values, options)
        try:
            plan = self._idle[key].pop()
        except (KeyError, IndexError):
            plan = self._plan(arrays, values, options)
            key = self._key(arrays, values, options)
        result = run_plan(plan, arrays, values, out, inputs, True)
        plans, kinds = self._keep(key, plan), plain_kinds(inputs, out)
        is_plain = type(result) is np.ndarray and all(map(operator.is_, arrays, inputs))
        if is_plain and kinds and values is self._values and not plan.channels[0][1]:
            self._usual = kinds, plans
        return result

    def stream(self, /, *streams: Iterable[ArrayLike], **keywords: Any) -> Iterator[Any]:
        """The result for each frame, given an iterable of frames for each input.

        The shortest ends the run. A frame of another shape or type starts the program afresh.
        """
        values, options = self._sort(keywords)
        if options.get("missing") or options.get("axes"):
            raise TypeError("stream() takes neither missing nor axes: call the program on a stack")
        planned = None
        for inputs in zip(*streams, strict=False):
            if any(map(_program_tasks.has_other_axes, inputs)):
                raise TypeError("stream() takes frames of YX or YXC: call the program on the stack")
            arrays = self._arrays(inputs, values, options)
            types = list(map(kind_of, arrays))
            if types != planned:
                plan = self._plan(arrays, values, options)
                planned = types
            yield run_plan(plan, arrays, values, None, inputs, False)

    def explain(self, /, *inputs: ArrayLike, **keywords: Any) -> str:
        """Runs the program, and says what the compiler chose and why."""
        values, options = self._sort(keywords)
        arrays = self._arrays(inputs, values, options)
        plan = self._plan(arrays, values, options)
        run_plan(plan, arrays, values, None, (), True)
        return _core.describe_program(plan.handle)[5]

    @documented("emit")
    def compile(
        self, *samples: ArrayLike, name: str = "program", **options: Unpack[EmitOptions]
    ) -> Code:
        """Stand-alone C, GLSL or MEX source, for inputs like the samples if there are any.

        The C includes its header as "`name`.h".
        """
        arrays = self._arrays(samples, {}, options) if samples else []
        return Code(*_core.emit_program(self._handle(), name, arrays, options))

    def tune(self, *samples: ArrayLike) -> None:
        """Times schedules for well under a minute, and saves the fastest for this machine."""
        arrays = (
            self._arrays([s.numpy() if type(s) is GpuImage else s for s in samples], {}, {})
            if samples
            else []
        )
        _core.tune_program(self._handle(), arrays)
        self._idle.clear()
        self._usual = None, []


@documented("program")
def load(
    path: Path,
    *,
    text: str | None = None,
    set: Mapping[str, float] | None = None,
    **options: Unpack[ProgramOptions],
) -> Program:
    """Loads a program: .ksn is the pixel language, and .m the array language.

    With `text`, that is the source and `path` only names it. `set` gives parameters new defaults.
    On the CPU, programs need a C compiler ($CC, else cc) unless `interpret` is set.
    """
    source = None if text is None else text.encode()
    return Program(os.fsencode(path), source, dict(set or {}), options)
