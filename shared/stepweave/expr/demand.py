"""What an expression reads, found by passing a demand backwards through its tree.

`need(node, wanted)` is what must be kept of a node's input for it to give the same errors and the same outputs,
as far as `wanted` looks into them. A variable collects the demands of its uses and passes them to its source.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from stepweave.expr.calls import is_state_call
from stepweave.expr.pruning import Reads, merge
from stepweave.expr.syntax import Tree, operands, parse

# Functions are followed into each call, and `(.a, .b) | (.a, .b)` doubles a demand: both could be exponential.
_STEPS = 50_000
_DEPTH = 64

_NO_KEYS: Reads = {}

# Builtins that see their input only through their arguments.
BLIND = {"empty/0", "now/0", "env/0", "nan/0", "infinite/0", "builtins/0", "error/1", "add/1", "pow/2"}
BLIND |= {"range/1", "range/2", "range/3", "fmin/2", "fmax/2", "isempty/1", "IN/2"}
# Builtins that give some of the outputs of their last argument.
PICKING = {"first/1", "last/1", "limit/2", "nth/2", "skip/2"}
# Builtins that give their input or nothing, by its type.
_FILTERS = {"values/0", "nulls/0", "objects/0", "arrays/0", "strings/0", "numbers/0", "booleans/0", "debug/0"}
# Builtins that run their argument as a path.
PATHS = {"path/1", "del/1", "pick/1", "_assign/2", "_modify/2"}


class _Unsure(Exception):
    """The expression is taken to read everything."""


@dataclass
class _Variable:
    wanted: Reads = field(default_factory=dict)


@dataclass(frozen=True)
class _Scope:
    variables: Mapping[str, _Variable]
    functions: Mapping[str, "_Function"]


@dataclass
class _Function:
    """A `def`, or an argument of one."""

    parameters: list[str]
    body: Tree
    scope: _Scope
    active: bool = False
    read_wholly: bool = False


@dataclass(frozen=True)
class Demand:
    input: Reads
    variables: Mapping[str, Reads]


def reads(text: str) -> Reads:
    """What `prune` must keep of the input for the text to behave the same. Shared between callers: do not change it."""
    found = reads_with(text, ())
    return found.input if found else None


@lru_cache(maxsize=4096)
def reads_with(text: str, names: tuple[str, ...]) -> Demand | None:
    """Returns what the text reads of its input and of the named variables, or None if that cannot be told."""
    tree = parse(text)
    if tree is None:
        return None
    variables = {name: _Variable() for name in names}
    try:
        needed = _Analysis().need(tree, None, _Scope(variables, {}))
    except (_Unsure, RecursionError):
        return None
    return Demand(needed, {name: variable.wanted for name, variable in variables.items()})


def is_operator(name: str) -> bool:
    """Tells whether jq's own syntax may call a function: `+` is `_plus`, and an interpolation is `format`."""
    return name.startswith("_") or name == "format"


class _Analysis:
    def __init__(self) -> None:
        self._steps = 0
        self._wholly = False

    def need(self, node: Tree, wanted: Reads, scope: _Scope) -> Reads:
        needed = self._need(node, wanted, scope)
        self._charge(needed)
        return needed

    def _need(self, node: Tree, wanted: Reads, scope: _Scope) -> Reads:
        match node:
            case ("identity",):
                return wanted
            case ("const" | "emptyarray" | "loc" | "break", *_):
                return {}
            case ("var", name):
                self._charge(wanted)
                if variable := scope.variables.get(name):
                    variable.wanted = None if self._wholly else merge(variable.wanted, wanted)
                return {}
            case ("field", base, name) | ("index", base, ("const", str(name))):
                return self.need(base, {name: wanted}, scope)
            case ("pipe", _, _):
                for stage in reversed(operands(node, "pipe")):
                    wanted = self.need(stage, wanted, scope)
                return wanted
            case ("comma" | "alt" as tag, _, _):
                return self._each(operands(node, tag), wanted, scope)
            case ("and" | "or" as tag, _, _):
                return self._each(operands(node, tag), _NO_KEYS, scope)
            case ("index" | "slice" | "iterate" | "collect" | "neg", *parts) | ("binop", _, *parts):
                return self._each(parts, None, scope)
            case ("str", _, parts):
                return self._each((part for part in parts if not isinstance(part, str)), None, scope)
            case ("format", _):
                return None
            case ("object", entries):
                return merge(*(self._entry(key, value, wanted, scope) for key, value in entries))
            case ("opt", body) | ("label", _, body):
                return self.need(body, wanted, scope)
            case ("try", body, handler):
                # The handler's input is the error, and whatever can raise one demands all that it shows.
                self._each([handler], wanted, scope)
                return self.need(body, wanted, scope)
            case ("if", branches, otherwise):
                conditions, results = zip(*branches, strict=True)
                results += (otherwise or ("identity",),)
                return merge(self._each(conditions, _NO_KEYS, scope), self._each(results, wanted, scope))
            case ("as", source, patterns, body):
                inner = _bind(patterns, scope)
                return merge(self.need(body, wanted, inner), self._source(source, patterns, inner, scope))
            case ("reduce" | "foreach", source, patterns, start, *steps):
                inner = _bind(patterns, scope)
                self._each(steps, None, inner)
                return merge(self.need(start, None, scope), self._source(source, patterns, inner, scope))
            case ("assign", _, target, value):
                self._whole([target], scope)
                self.need(value, None, scope)
                return None
            case ("funcdef", name, parameters, body, rest):
                return self.need(rest, wanted, _define(name, parameters, body, scope))
            case ("call", name, arguments):
                signature = f"{name}/{len(arguments)}"
                if function := scope.functions.get(signature):
                    return self._call(function, arguments, wanted, scope)
                return self._builtin(signature, arguments, wanted, scope)
        raise _Unsure

    def _each(self, nodes: Iterable[Tree | None], wanted: Reads, scope: _Scope) -> Reads:
        return merge(*(self.need(node, wanted, scope) for node in nodes if node is not None))

    def _whole(self, nodes: Iterable[Tree], scope: _Scope) -> None:
        """Demand all of each variable that the nodes use: the error for an invalid path quotes the value."""
        before, self._wholly = self._wholly, True
        self._each(nodes, None, scope)
        self._wholly = before

    def _entry(self, key: Tree, value: Tree, wanted: Reads, scope: _Scope) -> Reads:
        if wanted is not None and key[0] == "const":
            return self.need(value, wanted.get(key[1], _NO_KEYS), scope)
        return self._each([key, value], None, scope)

    def _source(self, source: Tree, patterns: list[Tree], inner: _Scope, scope: _Scope) -> Reads:
        wanted = merge(*(_matched(pattern, inner) for pattern in patterns))
        self._charge(wanted)
        return self.need(source, wanted, scope)

    def _call(self, function: _Function, arguments: list[Tree], wanted: Reads, scope: _Scope) -> Reads:
        if function.active or self._wholly:
            self._whole(arguments, scope)
            if not function.read_wholly:
                function.read_wholly = True
                self._whole([function.body], _enter(function, arguments, scope))
            return None
        inner = _enter(function, arguments, scope)
        function.active = True
        needed = self.need(function.body, wanted, inner)
        function.active = False
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            if parameter.startswith("$"):
                needed = merge(needed, self.need(argument, inner.variables[parameter[1:]].wanted, scope))
        return needed

    def _builtin(self, signature: str, arguments: list[Tree], wanted: Reads, scope: _Scope) -> Reads:
        match signature, arguments:
            case "not/0" | "type/0", _:
                return {}
            case "select/1", [condition]:
                return merge(wanted, self.need(condition, _NO_KEYS, scope))
            case "has/1", [("const", str(name))]:
                return {name: {}}
            case "getpath/1", [("collect", path)] if all(step[0] == "const" for step in operands(path, "comma")):
                for _, step in reversed(operands(path, "comma")):
                    wanted = {step: wanted} if isinstance(step, str) else None
                return wanted
            case "any/2" | "all/2", [source, condition]:
                return self.need(source, self.need(condition, _NO_KEYS, scope), scope)
        if signature in _FILTERS:
            return wanted
        if signature in PICKING:
            return merge(self._each(arguments[:-1], None, scope), self.need(arguments[-1], wanted, scope))
        if signature in PATHS:
            self._whole(arguments, scope)
            return None
        needed = self._each(arguments, None, scope)
        return needed if signature in BLIND or is_state_call(signature) else None

    def _charge(self, demand: Reads, depth: int = 0) -> None:
        self._steps += 1
        if self._steps > _STEPS or depth > _DEPTH:
            raise _Unsure
        for below in (demand or {}).values():
            self._charge(below, depth + 1)


def _define(name: str, parameters: list[str], body: Tree, scope: _Scope) -> _Scope:
    if any(is_operator(word.lstrip("$")) for word in (name, *parameters)):
        raise _Unsure
    if len({parameter.lstrip("$") for parameter in parameters}) < len(parameters):
        raise _Unsure
    function = _Function(parameters, body, scope)
    function.scope = replace(scope, functions={**scope.functions, f"{name}/{len(parameters)}": function})
    return function.scope


def _enter(function: _Function, arguments: list[Tree], caller: _Scope) -> _Scope:
    variables, functions = dict(function.scope.variables), dict(function.scope.functions)
    for parameter, argument in zip(function.parameters, arguments, strict=True):
        functions[f"{parameter.lstrip('$')}/0"] = _Function([], argument, caller)
        if parameter.startswith("$"):
            variables[parameter[1:]] = _Variable()
    return _Scope(variables, functions)


def _bind(patterns: list[Tree], scope: _Scope) -> _Scope:
    variables, pending = dict(scope.variables), list(patterns)
    while pending:
        match pending.pop():
            case ("pvar", name):
                variables[name] = _Variable()
            case ("parray", items):
                pending += items
            case ("pobject", entries):
                for key, pattern, name in entries:
                    if key[0] != "const":
                        raise _Unsure
                    pending += [pattern] if name is None else [pattern, ("pvar", name)]
    return replace(scope, variables=variables)


def _matched(pattern: Tree, scope: _Scope) -> Reads:
    """What a pattern needs of its source, once the uses of its variables are known."""
    match pattern:
        case ("pvar", name):
            return scope.variables[name].wanted
        case ("pobject", entries) if all(isinstance(key[1], str) for key, _, _ in entries):
            return merge(
                *({key[1]: _matched(below, scope)} for key, below, _ in entries),
                *({name: scope.variables[name].wanted} for _, _, name in entries if name is not None),
            )
    return None
