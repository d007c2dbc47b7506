"""Checks the working that a reply shows: "(44.1 - 56.7) / 56.7 = -22.2%"."""

import ast
import operator
import re
from collections.abc import Callable

from flask_output_quality.scoring.text.values import Value
from flask_output_quality.scoring.text.values.units import PERCENT

_EQUALS = re.compile(r"(?:[=≈]|equals|is)[ *]{0,9}(?:about |approximately )?\Z")
_OPERATORS = {
    **dict.fromkeys(["×", "x", "times", "*"], "*"),
    **dict.fromkeys(["÷", "/"], "/"),
    **dict.fromkeys(["−", "–", "-", "minus"], "-"),
    **dict.fromkeys(["+", "plus"], "+"),
    **dict.fromkeys("([{", "("),
    **dict.fromkeys(")]}", ")"),
    "}{": ")/(",  # between the halves of a fraction in LaTeX
}
_WORD_OR_SIGN = re.compile(r"[a-z]+(?:-[a-z]+)*|\}\{|\S", re.I)
_OPERATIONS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_MOST_PIECES = 40


def shown_result(text: str, values: list[Value], result: Value) -> tuple[float, list[Value]] | None:
    """What the expression before `result` comes to, and its operands."""
    equals = _EQUALS.search(text, max(0, result.start - 30), result.start)
    if not equals:
        return None
    pieces: list[str | Value] = []
    position = max(text.rfind(mark, 0, equals.start()) for mark in "=≈") + 1
    for value in values:
        if position <= value.start < equals.start() and value.amount is not None:
            pieces += [*_signs(text[position : value.start]), value]
            position = value.end
    pieces = [*pieces, *_signs(text[position : equals.start()])][-_MOST_PIECES:]
    # The words before the expression may hold a year or a bracket of their own.
    for first in range(len(pieces) - 2):
        operands = [piece for piece in pieces[first:] if isinstance(piece, Value)]
        has_amounts = any(operand.unit != PERCENT for operand in operands)
        source = " ".join([_written(piece, has_amounts) for piece in pieces[first:]])
        try:
            amount = _evaluate(ast.parse(source, mode="eval").body)
        except (SyntaxError, ValueError, ZeroDivisionError):
            continue
        return (amount, operands) if len(operands) > 1 else None
    return None


def _signs(between: str) -> list[str]:
    signs = "".join(_OPERATORS.get(word, "") for word in _WORD_OR_SIGN.findall(between))
    return list(signs.replace("()", ""))


def _written(piece: str | Value, has_amounts: bool) -> str:
    if isinstance(piece, str):
        return piece
    is_fraction = has_amounts and piece.unit == PERCENT and piece.amount != 100
    return repr((piece.amount or 0.0) / (100 if is_fraction else 1))


def _evaluate(node: ast.expr) -> float:
    if isinstance(node, ast.Constant) and isinstance(node.value, float):
        return node.value
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -_evaluate(node.operand)
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATIONS:
        return _OPERATIONS[type(node.op)](_evaluate(node.left), _evaluate(node.right))
    raise ValueError("not arithmetic")
