"""The parser against CPython's: the same tree, or a refusal at the line that is the cause."""

import sys

import pytest
from compare_stdlib import GOOD, Verdict, compare, compiles, emit_syntax, python_files

VALID = [
    # The grammar by itself gives these a wrong tree.
    "a ^ b & c", "a & b ^ c", "a ^ b & c ^ d & e | f", "a & b ^ c & d & e", "(a ^ b) & c",
    "a ^ b ^ c & d", "a & b ^ c ^ d", "[*a ^ b & c]", "(x := a ^ b & c)", "a ^ b << 1 & c + 2",
    "type[i] = x", "type(x).y = 1", "print >> B[i]", "print >> f, x", "exec = match = type = print",
    "(x := a if b else c)", "f(x := a or b)", "[*f(x)]", "[*a.b[c], *d + e]",
    "f(*a or b, **c or d)",
    "(a) = 1", "(a), [b, *c] = d", "() = []", "for (a) in b: pass", "x = 1 # comment\ry = 2\r",
    "-a ** -b ** c", "not a == b", "a if b else c if d else e", "x = *a, *b", "a[*b]", "a[*b, c]",
    "async def f():\n await a ** b\n -await a.b(c)\n await a ** await b ** c",
    "def f(): return *'ab', c", "del a[[*b]]", "x = *[1, 2], 3", "*'ab' * 2, c",
    "x = *f(a) ^ b & c, d", "*a, b = *c, d",
    "lambda: a if b else c", "a if b else lambda: c", "x = a, b", "x = (a, b)[0]", "a, = b", "a,",
    # It gives these an error node.
    "if a:\n    x = (1 +\n2)", "if a:\n    x = (1 +\n# comment\n      2)", "if a:\n    (b.\nc)",
    "x: _[:N]", "x: _[r[i]:r[i+1]-1] = 0", "def f(a: float64[:, :], *b: *c) -> int32[::2]: pass",
    # Shapes.
    "x = [ # one\n 1, # two\n # three\n]", "x = 1 + \\\n 2", "if a and \\\n b: pass",
    "def f(a: View1D[float], b: pk.View1D[float]): pass",
    "A[:n], A[n:], A[::n], A[:], A[a:b:c, ...], A[n,]",
    "a < b <= c is not d not in e in f is g", "(a < b) < c", "a is (not b)",
    # Literals.
    "0, 00, 0_0, 0x_fF, 0o17, 0B1, 1_000, 1., .5, 1e3, 1_0.0_1E-0_3, 09.5, 2J, 1..real, 1 .real",
    "1if a else 2", "[0x1for x in y]", "10 .real, 1.5.real, 1e1.real, 0xf.real, 1j.imag",
    r"'\x41\101\u00e9\U0001F600\q\0', r'\n\'', b'\xff', '\N{EM DASH}'",
    "'a' \"b\" '''c\n'd''' 'e\\\nf'", "'' '', ''''''",
    "f'{a}{{}}{b!r:>{w}.{p}f}' 'c' f'{d = }{e=:5}{f!=g}{(lambda: 1)()}{h,}{i[1:2]}{j:=3}'",
    "\ufb01 = \u00b5 + \u53d8\u91cf",
    # Statements.
    "a; b;", "if a: b; c\nelif d: e\nelse:\n if f: g", "a = b = c, d = e", "del a, (b, c), d[0]",
    "import a.b as c, d\nfrom . import e\nfrom ...f.g import (h as i, j,)\nfrom k import *",
    "from __future__ import annotations", "raise a from b", "assert a, b",
    "def f(a, /, b=1, *, c, d=lambda x=1, y=2: x, **e): yield a, b; x = yield from c; return *a, b",
    "@a.b(c)\n@d\nclass E(F, *g, h=1): pass", "for a, *b in c, *d: pass\nelse: pass",
    "with a as b, c: pass\nwith (a as b, c as d,): pass\nwith (a, b) as c: pass\nwith (a): pass",
    "try: a\nexcept (B, C) as d: e\nexcept: f\nelse: g\nfinally: h", "try: a\nexcept* B: c",
    "match a, b:\n case [1, *c] | {'d': -1.5} if e: f\n case G(h=_) as i: j",
    "match(a)\nmatch[a]: b",
    "{a: b, **c}, {a, *b}, {a: b for c in d if e if f for g in h}, f(a for a in b)",
    "if a:\n\tb\n\tif c:\n\t\td\n\n  # comment\n\te", "\fif a:\n\f    b", "", "# comment",
]  # fmt: skip

INVALID = [
    ("if a:\nb", 2), ("if a:", 1), ("def f():\n    # comment\nb", 3), ("a\n  b", 2), (" a", 1),
    ("if a:\n    b\n  c", 3), ("if a:\n    b\n  else:\n    c", 3), ("if a:\n b\n else:\n c", 3),
    ("if a:\n\tb\n        c", 3), ("x = 1 +\n2", 1), ("x = \u200b1", 1), ("x = \u00a01", 1),
    ("x = 1\n\ufeffy = 2", 2), ("print x", 1), ("exec 'a'", 1), ("a <> b", 1), ("10L", 1),
    ("0777", 1), ("1_", 1), ("1__0", 1), ("0x", 1), ("0b2", 1), ("1e", 1), ("`a`", 1), ("ur'a'", 1),
    ("a = b += 1", 1), ("a += b = 1", 1), ("a, b += 1", 1), ("a = b: int", 1), ("a: b: c", 1),
    ("f(a=1, b)", 1), ("f(a=1, a=2)", 1), ("f(**a, *b)", 1), ("f(,)", 1), ("f(a for a in b, c)", 1),
    ("def f(a, a): pass", 1), ("def f(a=1, b): pass", 1), ("def f((a, b)): pass", 1),
    ("def f(*): pass", 1), ("def f(*, **a): pass", 1), ("def f(*a=1): pass", 1),
    ("break", 1), ("for a in b:\n def f():\n  continue", 3), ("while a: pass\nelse: break", 2),
    ("return", 1), ("a\nif b\n c", 2), ("a = (1,\n2", 1), ("a)", 1), ("(a]", 1), ("'a\nb'", 1),
    ("f() = 1", 1), ("1 = a", 1), ("None = 1", 1), ("del f()", 1), ("del *a, b", 1), ("a.if", 1),
    ("a := 1", 1), ("x = y := 1", 1), ("*a", 1), ("x = *a", 1), ("a + *b", 1),
    ("[*a for a in b]", 1),
    ("a as b", 1), ("a + not b", 1), ("a == not b", 1), ("-not a", 1), ("a or lambda: b", 1),
    ("a if lambda: b else c", 1), ("[yield]", 1), ("{a: *b}", 1), ("[,]", 1), ("{,}", 1),
    ("f(a=*b)", 1), ("f(a=b:=1)", 1), ("(a.b := 1)", 1), ("a[b:=1:2]", 1), ("a b", 1), ("a;;", 1),
    ("'a' b'b'", 1), ("f'{}'", 1), ("f'{a'", 1), ("f'}'", 1), ("f'{a!x}'", 1), (r"'\x1'", 1),
    ("try: a", 1), ("try: a\nexcept B, c: d", 2), ("else: a", 1), ("@a\nb = 1", 1), ("async", 1),
    ("raise a, b", 1), ("raise from a", 1), ("import a,", 1), ("from a import b.c", 1),
    ("if a: if b: c", 1), ("if a: pass; def f(): pass", 1), ("a = $", 1), ("a \\ b", 1),
    ("[*a or b]", 1), ("{**a < b}", 1),
    ("case a:\n b", 1), ("x = 1\nx = \u20ac", 2), ("if *a: b", 1), ("with a as 1: b", 1),
]  # fmt: skip

PLAIN = "def f(a):\n    if a:  # caf\u00e9\n        return '''\u00e9\n'''\n"
SAVED = {
    "crlf": PLAIN.replace("\n", "\r\n").encode(),
    "cr": PLAIN.replace("\n", "\r").encode(),
    "byte-order-mark": PLAIN.encode("utf-8-sig"),
    "tabs": PLAIN.replace("    ", "\t").encode(),
    "no-final-newline": PLAIN.rstrip().encode(),
    "latin-1": ("# -*- coding: latin-1 -*-\n" + PLAIN).encode("latin-1"),
    "second-line": ("#!/bin/python\n# vim: fileencoding=cp1252\n" + PLAIN).encode("cp1252"),
}

BADLY_ENCODED = {
    "undeclared": (PLAIN.encode("latin-1"), 2),
    "unknown": (b"# coding: none-such\n", 1),
    "utf-16": (PLAIN.encode("utf-16"), 1),
    "contradiction": ("# coding: latin-1\n".encode("utf-8-sig"), 1),
    "null": (b"a\nb\0\n", 2),
}

DEEP = 20_000
PAST_A_LIMIT = {
    "parentheses": "(" * DEEP + "1" + ")" * DEEP,
    "f-strings": "f'{" * DEEP + "1" + "}'" * DEEP,
    "signs": "-" * DEEP + "1",
    "sum": "1+" * DEEP + "1",
    "powers": "1**" * DEEP + "1",
    "attributes": "a" + ".b" * DEEP,
    "lambdas": "lambda:" * DEEP + "1",
    "conditionals": "a if b else " * DEEP + "c",
    "blocks": "".join(" " * level + "if a:\n" for level in range(500)) + " " * 500 + "b",
}

WITHIN_THE_LIMITS = {
    "parentheses": "(" * 200 + "1" + ")" * 200,
    "sum": "1+" * 990 + "1",
    "blocks": "".join(" " * level + "if a:\n" for level in range(99)) + " " * 99 + "b",
    "branches": "if a: b\n" + "elif a: b\n" * DEEP,
    "items": "x = [" + "1.5, " * DEEP + "]",
    "targets": "a = " * DEEP + "1",
    "comments": ("#" + "." * 99 + "\n") * 170_000,
}


@pytest.fixture
def save(tmp_path):
    def write(source):
        path = tmp_path / "it's a caf\u00e9.py"
        path.write_bytes(source.encode() if isinstance(source, str) else source)
        return path

    return write


def assert_refused(path, *expected):
    result = emit_syntax(path)
    assert (result.returncode, result.stdout) == (1, "")
    for text in expected:
        assert text in result.stderr.splitlines()[0]


@pytest.mark.parametrize("source", VALID)
def test_valid_source_gives_cpythons_tree(save, source):
    if sys.version_info < (3, 11) and not compiles(source.encode()):
        pytest.skip("this syntax is newer than this Python")
    assert compare(save(source)) == (Verdict.AGREES, "")


@pytest.mark.parametrize(("source", "line"), INVALID)
def test_invalid_source_is_refused_at_its_line(save, source, line):
    assert not compiles(source.encode())
    assert_refused(save(source), f".py:{line}:", ": error: ")


def test_errors_in_separate_statements_are_all_reported(save):
    errors = emit_syntax(save("a = = 1\nb = 2\nif c\n    d = 1 +\n")).stderr
    assert [line for line in range(1, 5) if f".py:{line}:" in errors] == [1, 3, 4]


@pytest.mark.parametrize("name", SAVED)
def test_the_way_a_file_is_saved_leaves_its_tree_alone(save, name):
    expected = emit_syntax(save(PLAIN)).stdout
    assert "%C3%A9%0A" in expected
    assert emit_syntax(save(SAVED[name])).stdout == expected


@pytest.mark.parametrize("name", BADLY_ENCODED)
def test_bad_encoding_is_refused(save, name):
    source, line = BADLY_ENCODED[name]
    assert_refused(save(source), f".py:{line}:", "[encoding]")


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_nesting_past_a_limit_is_refused(save, name):
    assert_refused(save(PAST_A_LIMIT[name]), "[limit]")


def test_a_file_past_the_size_limit_is_refused(save):
    assert_refused(save(b"\n" * ((64 << 20) + 1)), "64 MB", "[limit]")


@pytest.mark.parametrize("name", WITHIN_THE_LIMITS)
def test_source_within_the_limits_is_parsed(save, name):
    result = emit_syntax(save(WITHIN_THE_LIMITS[name]))
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("path", python_files()[::40], ids=lambda path: path.name)
def test_a_sample_of_the_standard_library(path):
    verdict, detail = compare(path)
    assert verdict in GOOD, detail
