"""Runs the few PTX instructions that the scrub's kernels use, one thread after another, on a dict of 64-bit words."""

import operator
import re

ARITHMETIC = {
    "mov": lambda value: value,
    "add": operator.add,
    "mul": operator.mul,
    "mad": lambda a, b, c: a * b + c,
    "and": operator.and_,
    "xor": operator.xor,
}
COMPARISONS = {"ge": operator.ge, "eq": operator.eq}


def _execute(opcode, operands, registers, memory):
    def value(operand):
        return int(operand, 0) if operand[0].isdigit() else registers[operand]

    name, *modifiers = opcode.split(".")
    target, *sources = operands
    if name in ARITHMETIC:
        bits = 64 if "wide" in modifiers else int(modifiers[-1][1:])
        registers[target] = ARITHMETIC[name](*map(value, sources)) % (1 << bits)
    elif name == "setp":
        holds = COMPARISONS[modifiers[0]](*map(value, sources[:2]))
        registers[target] = holds and (value(sources[2]) if modifiers[1] == "and" else True)
    elif opcode == "ld.param.u64":
        registers[target] = value(sources[0])
    elif opcode == "ld.global.cg.v2.u64":
        registers[target], registers[sources[0]] = memory[value(sources[1])], memory[value(sources[1]) + 8]
    elif opcode == "st.global.v2.u64":
        memory[value(target)], memory[value(target) + 8] = map(value, sources)
    else:
        assert opcode == "red.global.add.u64"
        memory[value(target)] += value(sources[0])


def _run_thread(lines, registers, memory):
    at = 0
    while lines[at] != ["ret"]:
        words, at = lines[at], at + 1
        if words[0].startswith("@"):
            if not registers[words[0][1:]]:
                continue
            words = words[1:]
        if words[0] == "bra":
            at = lines.index([f"{words[1]}:"])
        elif words[0] != ".reg" and not words[0].endswith(":"):
            _execute(words[0], words[1:], registers, memory)


def launch(ptx, kernel, groups, threads, arguments, memory):
    signature, body = re.search(rf"(?s)\.entry {kernel}\((.*?)\)\n\{{(.*?)\n\}}", ptx).groups()
    lines = [re.findall(r"[^\s,;{}\[\]]+", line) for line in body.splitlines() if line.strip()]
    parameters = dict(zip(re.findall(r"\.u64 (\w+)", signature), arguments))  # noqa: B905 (Python 3.9)
    for group in range(groups):
        for thread in range(threads):
            place = {"%ctaid.x": group, "%nctaid.x": groups, "%tid.x": thread, "%ntid.x": threads}
            _run_thread(lines, parameters | place, memory)
