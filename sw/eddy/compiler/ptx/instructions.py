"""What PTX's instructions and special registers are in C++."""

import re
from collections.abc import Iterator, Sequence


class Unknown(Exception):
    """The text is not PTX, or not the part of it that these tables hold."""


_TYPES = {
    **{f"{kind}{n}": f"uint{n}_t" for kind in "bu" for n in (8, 16, 32, 64)},
    **{f"s{n}": f"int{n}_t" for n in (8, 16, 32, 64)},
    **{"f16": "__half", "bf16": "__nv_bfloat16", "f32": "float", "f64": "double", "pred": "bool"},
}
_LANE = "__eddy_read_LANE_ID()"
_IDS = {"tid": "threadIdx", "ntid": "blockDim", "ctaid": "blockIdx", "nctaid": "gridDim"}
_REGISTERS = {
    "laneid": _LANE,
    "lanemask_eq": f"1u << {_LANE}",
    "lanemask_lt": f"(1u << {_LANE}) - 1",
    "lanemask_le": f"(2u << {_LANE}) - 1",
    "lanemask_gt": f"~1u << {_LANE} & __eddy::all_lanes",
    "lanemask_ge": f"~0u << {_LANE} & __eddy::all_lanes",
    "warpid": "__eddy::read_csr<EDDY_CSR_WARP_ID>()",
    "nwarpid": "__eddy::read_csr<EDDY_CSR_WARPS>()",
    "smid": "__eddy::read_csr<EDDY_CSR_CORE_ID>()",
    "nsmid": "__eddy::read_csr<EDDY_CSR_CORES>()",
    "clock": "__eddy::read_csr<EDDY_CSR_MCYCLE>()",
    "clock64": "::clock64()",
    "globaltimer": "::clock64()",
    **{f"{name}.{axis}": f"::{ids}.{axis}" for name, ids in _IDS.items() for axis in "xyz"},
}

_INT, _REAL = r"(?P<T>[bus](16|32|64))", r"(\.ftz)?\.(?P<T>f32|f64)"
_ANY = r"(?P<T>[bus](8|16|32|64)|f32|f64|pred)"
_ROUGH = r"\.(approx|full|rn)(\.ftz)?\.(?P<T>f32)"
_ORDER = r"(\.(volatile|relaxed|acquire|release|acq_rel|weak|cta|gpu|sys))*"
_SPACE = r"(\.(global|shared(::cta)?|local|const))?"
_HINTS = r"(\.(nc|ca|cg|cs|cv|lu|wb|wt|L[12]::(?!cache_hint)\w+))*"
_COMPARISONS = {"eq": "==", "lt|lo": "<", "le|ls": "<=", "gt|hi": ">", "ge|hs": ">="}
_OPERATORS = {"add": "+", "sub": "-", r"mul\.lo": "*", "div": "/", "rem": "%"}
_FUNCTIONS = {"ex2": "exp2", "lg2": "log2", "sin": "sin", "cos": "cos", "tanh": "tanh"}
_ATOMICS = {"add": "Add", "exch": "Exch", "min": "Min", "max": "Max", "and": "And", "or": "Or"}
_ATOMICS |= {"xor": "Xor", "inc": "Inc", "dec": "Dec"}

# In these rows T is the instruction's type and $ is the namespace of `eddy/ptx.h`. {a}, {b} and {c}
# are its first sources as T, {0} to {3} their bits, and other names the opcode's groups.
_RESULTS = {
    rf"mov\.{_ANY}": "{a}",
    rf"cvta(\.to)?{_SPACE}\.{_INT}": "{a}",
    **{rf"{name}\.{_INT}": f"T({{a}} {sign} {{b}})" for name, sign in _OPERATORS.items()},
    rf"mad\.lo\.{_INT}": "T({a} * {b} + {c})",
    rf"mul\.hi\.{_INT}": "$high({a}, {b})",
    rf"mad\.hi\.{_INT}": "T($high({a}, {b}) + {c})",
    r"mul\.wide\.(?P<T>[us](16|32))": "1ll * {a} * {b}",
    r"mad\.wide\.(?P<T>[us](16|32))": "1ll * {a} * {b} + {2}",
    rf"neg(\.ftz)?\.{_ANY}": "T(-{a})",
    rf"abs\.{_INT}": "T({a} < 0 ? -{a} : {a})",
    rf"abs{_REAL}": "::fabs({a})",
    rf"(?P<f>min|max)(\.ftz)?\.{_ANY}": "T(::{f}({a}, {b}))",
    rf"and\.{_ANY}": "T({a} & {b})",
    rf"or\.{_ANY}": "T({a} | {b})",
    rf"xor\.{_ANY}": "T({a} ^ {b})",
    rf"not\.{_INT}": "T(~{a})",
    r"not\.(?P<T>pred)": "!{a}",
    rf"shl\.{_INT}": "T({a} << unsigned({1}))",
    rf"shr\.{_INT}": "T({a} >> unsigned({1}))",
    r"shf\.(?P<way>[lr])\.wrap\.(?P<T>b32)": "__funnelshift_{way}({0}, {1}, {2})",
    r"shf\.(?P<way>[lr])\.clamp\.(?P<T>b32)": "__funnelshift_{way}c({0}, {1}, {2})",
    rf"popc\.{_INT}": "__builtin_popcountg({a})",
    rf"clz\.{_INT}": "__builtin_clzg({a}, int(8 * sizeof(T)))",
    rf"brev\.{_INT}": "__builtin_elementwise_bitreverse({a})",
    rf"bfind\.{_INT}": "$highest_bit({a})",
    rf"bfe\.{_INT}": "$extract({a}, {1}, {2})",
    rf"bfi\.{_INT}": "$insert({a}, {b}, {2}, {3})",
    r"prmt\.(?P<T>b32)": "$permute({0}, {1}, {2})",
    r"lop3\.(?P<T>b32)": "$look_up({0}, {1}, {2}, {3})",
    r"vabsdiff4\.(?P<T>u32)\.u32\.u32\.add": "__vsadu4({a}, {b}) + {c}",
    r"dp4a\.(?P<T>[us]32)\.(?P=T)": "__dp4a({a}, {b}, {c})",
    **{rf"setp\.({n})(\.ftz)?\.{_ANY}": f"{{a}} {x} {{b}}" for n, x in _COMPARISONS.items()},
    rf"setp\.ne(\.ftz)?\.{_ANY}": "{a} < {b} || {a} > {b}",
    rf"selp\.{_ANY}": "{2} ? {a} : {b}",
    rf"add(\.rn)?{_REAL}": "$unfused({a}) + $unfused({b})",
    rf"sub(\.rn)?{_REAL}": "$unfused({a}) - $unfused({b})",
    rf"mul(\.rn)?{_REAL}": "$unfused({a} * {b})",
    rf"(fma|mad)\.rn{_REAL}": "::fma({a}, {b}, {c})",
    # These stay exact under `--use_fast_math`.
    r"div\.rn(\.ftz)?\.(?P<T>f32)": "__fdiv_rn({a}, {b})",
    r"rcp\.rn(\.ftz)?\.(?P<T>f32)": "__frcp_rn({a})",
    r"sqrt\.rn(\.ftz)?\.(?P<T>f32)": "__fsqrt_rn({a})",
    rf"div\.(approx|full|rn){_REAL}": "{a} / {b}",
    rf"rcp\.(approx|rn){_REAL}": "1 / {a}",
    rf"(?P<f>r?sqrt)\.(approx|rn){_REAL}": "::{f}({a})",
    **{rf"{name}{_ROUGH}": f"::{f}f({{a}})" for name, f in _FUNCTIONS.items()},
    r"cvt\.(?P<To>[us]\d+)\.(?P<T>[us]\d+)": "{To}({a})",
    r"cvt(\.rn)?(\.ftz)?\.(?P<To>b?f\d+)\.(?P<T>(?!(?P=To))(b?f|[us])\d+)": "{To}({a})",
    r"cvt\.rni(\.sat)?\.(?P<To>[us]\d+)\.(?P<T>f32|f64)": "$whole<{To}, __eddy::Round::rn>({a})",
    r"cvt\.rzi(\.sat)?\.(?P<To>[us]\d+)\.(?P<T>f32|f64)": "$whole<{To}, __eddy::Round::rz>({a})",
    r"cvt\.rmi(\.sat)?\.(?P<To>[us]\d+)\.(?P<T>f32|f64)": "$whole<{To}, __eddy::Round::rd>({a})",
    r"cvt\.rpi(\.sat)?\.(?P<To>[us]\d+)\.(?P<T>f32|f64)": "$whole<{To}, __eddy::Round::ru>({a})",
    r"cvt\.rna\.tf32\.(?P<T>f32)": "__eddy::to_tf32({a})",
    r"activemask\.b32": "__activemask()",
    r"vote\.sync\.ballot\.b32": "__ballot_sync({1}, {0})",
    r"vote\.sync\.(?P<f>any|all|uni)\.pred": "__{f}_sync({1}, {0})",
    r"shfl\.sync\.(?P<f>up|down|bfly|idx)\.b32": "$shuffle<$Shuffle::{f}>({0}, {1}, {2}, {3})",
    rf"ldu?{_ORDER}{_SPACE}{_HINTS}\.{_ANY}": "*({volatile} T*){0}",
    rf"atom{_ORDER}{_SPACE}{_ORDER}\.cas\.{_ANY}": "::atomicCAS($atomic<T>({0}), {b}, {c})",
    **{
        rf"atom{_ORDER}{_SPACE}{_ORDER}\.{name}\.{_ANY}": f"::atomic{f}($atomic<T>({{0}}), {{b}})"
        for name, f in _ATOMICS.items()
    },
}
_EFFECTS = {
    rf"st{_ORDER}{_SPACE}{_HINTS}\.{_ANY}": "*({volatile} T*){0} = {b}",
    **{
        rf"red{_ORDER}{_SPACE}{_ORDER}\.{name}\.{_ANY}": f"::atomic{f}($atomic<T>({{0}}), {{b}})"
        for name, f in _ATOMICS.items()
    },
    r"bar\.warp\.sync": "__syncwarp({0})",
    r"membar\.(cta|gl|sys)|fence(\.(sc|acq_rel))?\.(cta|gpu|sys)": "__threadfence()",
    r"nanosleep\.u32": "__nanosleep({0})",
    r"prefetchu?(\.global|\.local)?\.L[12](::\w+)?": "(void){0}",
    rf"cp\.async\.c[ag]\.shared(::cta)?\.global{_HINTS}": "$copy({all})",
    r"cp\.async\.wait_group": "(void){0}",
    r"cp\.async\.(commit_group|wait_all)": "",
    r"trap": "__trap()",
    r"exit": "$exit()",
}
"""Instructions with no destination."""
_BLOCK_BARRIER = r"bar(rier)?(\.cta)?\.sync(\.aligned)?\s+0"

_OPERAND = re.compile(r"\{[^}]*\}|[^,\s][^,]*")
_STATEMENT = re.compile(r"([{}\s]*)(?:@(!?)(\S+)\s+)?(\S*)\s*(.*?)\s*", re.DOTALL)


def to_cpp(template: str, operands: Sequence[str], volatile: bool) -> str:
    """`operands` names the variables that stand for %0, %1 and so on."""
    translator = _Translator(operands, volatile)
    statements = re.sub(r"//[^\n]*", "", template).split(";")
    if not any(each.strip() for each in statements):
        raise Unknown
    return " ".join(map(translator.statement, statements))


class _Translator:
    def __init__(self, operands: Sequence[str], volatile: bool) -> None:
        self._variables = {f"%{number}": name for number, name in enumerate(operands)}
        self._volatile = volatile

    def statement(self, text: str) -> str:
        found = _STATEMENT.fullmatch(text.replace("%%", "%"))
        assert found
        braces, negated, guard, opcode, rest = found.groups()
        if opcode.startswith(".reg"):
            code = self._declaration(opcode.removeprefix(".reg") + " " + rest)
        elif re.fullmatch(_BLOCK_BARRIER, f"{opcode} {rest}"):
            code = "__syncthreads();"
        else:
            parts = self._unpacked(opcode, _OPERAND.findall(rest)) if opcode else ()
            code = "{ " + " ".join(self._instruction(*each) for each in parts) + " }"
        condition = f"if ({negated}{self._variable(guard)}) " if guard else ""
        return "".join(braces.split()) + condition + code

    def _declaration(self, text: str) -> str:
        kind, _, names = text.strip().partition(" ")
        if kind[1:] not in _TYPES:
            raise Unknown
        declared = {n.strip(): "__ptx_own_" + re.sub(r"\W", "", n) for n in names.split(",")}
        self._variables |= declared
        return f"{_TYPES[kind[1:]]} {', '.join(f'{each}{{}}' for each in declared.values())};"

    def _unpacked(self, opcode: str, operands: list[str]) -> Iterator[tuple[str, list[str]]]:
        """An instruction with an operand in braces, as several without."""
        vector = next((each for each in operands if each.startswith("{")), None)
        if vector is None:
            yield opcode, operands
            return
        parts = _OPERAND.findall(vector[1:-1])
        if len(operands) != 2 or not (size := re.search(r"\d+$", opcode)):
            raise Unknown
        bits, other = int(size[0]), operands[operands[0] == vector].strip()
        for index, part in enumerate(parts):
            if opcode.startswith(("ld", "st")):
                place = f"{other[:-1]}+{index * bits // 8}]"
                pair = [place, part] if opcode.startswith("st") else [part, place]
                yield re.sub(r"\.v[24]", "", opcode), pair
                continue
            field = [str(index * bits // len(parts)), str(bits // len(parts))]
            if not opcode.startswith("mov.b"):
                raise Unknown
            if operands[0] != vector:
                yield f"bfi.b{bits}", [other, part, other, *field]
            elif part.strip() != "_":
                yield f"bfe.u{bits}", [part, other, *field]

    def _instruction(self, opcode: str, operands: list[str]) -> str:
        rows = ((re.fullmatch(x, opcode), x, code) for x, code in (_RESULTS | _EFFECTS).items())
        found, row, code = next((each for each in rows if each[0]), (None, "", ""))
        if not found or (row in _RESULTS and not operands):
            raise Unknown
        groups = {name: _TYPES.get(text, text) for name, text in found.groupdict().items()}
        kind, sources = groups.get("T", "unsigned"), operands[row in _RESULTS :]
        bits = [self._bits(each.strip(), kind) for each in sources]
        groups |= {name: f"$as<T>({each})" for name, each in zip("abc", bits, strict=False)}
        is_volatile = self._volatile or re.search(r"\.(volatile|relaxed|acq|release|cv)", opcode)
        try:
            code = code.format(
                *bits, **groups, all=", ".join(bits), volatile="volatile" if is_volatile else ""
            )
        except (IndexError, KeyError):
            raise Unknown from None
        if row in _RESULTS:
            code = f"$put({self._variable(operands[0].strip())}, {code})"
        if re.search(r"\.(acq|release)", opcode):
            code = f"__threadfence(); {code}; __threadfence()"
        return re.sub(r"\bT\b", kind, code).replace("$", "__eddy::ptx::") + ";"

    def _variable(self, name: str) -> str:
        if name not in self._variables:
            raise Unknown
        return self._variables[name]

    def _bits(self, operand: str, kind: str) -> str:
        if operand.startswith("[") and operand.endswith("]"):
            terms = (self._bits(each.strip(), kind) for each in operand[1:-1].split("+"))
            return f"({' + '.join(terms)})"
        if operand.startswith("!"):
            return f"!{self._bits(operand[1:].strip(), kind)}"
        if operand.startswith("%") and operand[1:] in _REGISTERS:
            return f"$bits({_REGISTERS[operand[1:]]})"
        if operand == "WARP_SZ":
            return "$bits(::warpSize)"
        if re.fullmatch(r"0[fF][\da-fA-F]{8}|0[dD][\da-fA-F]{16}", operand):
            return f"$bits(0x{operand[2:]}ull)"
        if re.fullmatch(r"-?(\d+|0[xX][\da-fA-F]+|0[bB][01]+)U?", operand):
            return f"$bits({operand.removesuffix('U')}ull)"
        if re.fullmatch(r"-?\d+\.\d*([eE][-+]?\d+)?", operand):
            return f"$bits({kind}({operand}))"
        return f"$bits({self._variable(operand)})"
